"""Gerrit's review record, parsed from the commits and notes of `refs/changes/*/*/meta`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.git.repository import Repository, lines
from models.history import (
    Change,
    Comment,
    PatchSet,
    Person,
    Range,
    Reviewer,
    Status,
    StatusChange,
    Vote,
    account,
)

_STATUSES: dict[str, Status] = {"new": "new", "merged": "merged", "abandoned": "abandoned"}
_IDENTITY = re.compile(r"<([^<>]*)>\s*$")
_LABEL = re.compile(r"(-?)([\w-]+)(?:=([+-]?\d+))?")
_MADE_ON_SUBMIT = re.compile(
    r"Change has been successfully (?:cherry-picked|rebased)[a-z ]* as ([0-9a-f]{40})"
)


class Parsed(NamedTuple):
    """Kinds and parents are not in NoteDb. There is no change if it is private or has no patch set."""

    change: Change | None
    private: bool
    unreadable_notes: int = 0


class _Update(NamedTuple):
    parent: str
    tree: str
    author: Person
    time: int
    message: str


class _Key(Struct, rename="camel"):
    uuid: str
    filename: str
    patch_set_id: int


class _Range(Struct, rename="camel"):
    start_line: int
    start_char: int
    end_line: int
    end_char: int


class _Author(Struct):
    id: int


class _Comment(Struct, rename="camel"):
    key: _Key
    author: _Author
    written_on: str
    server_id: str = ""
    line_nbr: int = 0
    side: int = 1
    message: str = ""
    range: _Range | None = None
    parent_uuid: str | None = None
    unresolved: bool = False
    tag: str | None = None


class _Note(Struct):
    comments: list[_Comment] = []


def parse_changes(repository: Repository, tips: Mapping[int, str]) -> dict[int, Parsed]:
    """From the tip of each change's meta ref, by change number."""
    if not tips:
        return {}
    updates = _read_updates(repository, tips)
    tips = {number: tip for number, tip in tips.items() if tip in updates}
    notes = _read_notes(repository, {updates[tip].tree for tip in tips.values()})
    parsed = {}
    for number, tip in tips.items():
        chain = [updates[tip]]
        while chain[-1].parent in updates:
            chain.append(updates[chain[-1].parent])
        parsed[number] = _replay(number, chain[::-1], notes[chain[0].tree])
    return parsed


def _read_updates(repository: Repository, tips: Mapping[int, str]) -> dict[str, _Update]:
    log = repository.run(
        *("rev-list", "--ignore-missing", "--no-commit-header", "--encoding=UTF-8"),
        *("--format=%x00%H%n%P%n%T%n%ae%n%ct%n%B", "--stdin"),
        stdin=lines(tips.values()),
    )
    records = (record.split("\n", 5) for record in log.decode(errors="replace").split("\0")[1:])
    return {
        name: _Update(parent, tree, who, int(time), text) for name, parent, tree, who, time, text in records
    }


def _read_notes(repository: Repository, trees: set[str]) -> defaultdict[str, list[bytes]]:
    """The blobs under each tree, however their names fan out."""
    blobs: list[tuple[str, str]] = []
    level = [(tree, tree) for tree in trees]
    while level:
        contents = dict(repository.objects({tree for _, tree in level}))
        entries = [(top, *entry) for top, tree in level for entry in _entries(tree, contents.get(tree, b""))]
        blobs += [(top, name) for top, is_tree, name in entries if not is_tree]
        level = [(top, name) for top, is_tree, name in entries if is_tree]
    contents = dict(repository.objects({name for _, name in blobs}))
    notes = defaultdict(list)
    for top, name in blobs:
        notes[top].append(contents.get(name, b""))
    return notes


def _entries(tree: str, content: bytes) -> Iterator[tuple[bool, str]]:
    for mode, name in re.findall(rb"(?s)(\d+) [^\0]*\0(.{%d})" % (len(tree) // 2), content):
        yield mode == b"40000", name.hex()


def _footers(message: str) -> dict[str, list[str]]:
    footers: dict[str, list[str]] = {}
    for line in message.rstrip("\n").rpartition("\n\n")[2].split("\n"):
        key, _, value = line.partition(":")
        footers.setdefault(key.lower(), []).append(value.strip())
    return footers


def _replay(number: int, updates: list[_Update], notes: list[bytes]) -> Parsed:
    state: dict[str, str] = {}
    patch_sets: dict[int, PatchSet] = {}
    reviewers: dict[Person, Reviewer] = {}
    statuses: list[StatusChange] = []
    votes: list[Vote] = []
    marked_ready: list[int] = []
    made_on_submit: set[str] = set()
    for update in updates:
        footers = _footers(update.message)
        latest = {key: values[-1] for key, values in footers.items()}
        if state.get("work-in-progress") == "true" and latest.get("work-in-progress") == "false":
            marked_ready.append(update.time)
        state |= latest
        current = _number(state.get("patch-set", "")) or 0
        status = _STATUSES.get(latest.get("status", "").lower())
        if commit := latest.get("commit"):
            if status == "merged":
                made_on_submit.add(commit)
            patch_sets[current] = PatchSet(
                current,
                commit,
                update.author,
                update.time,
                state.get("branch", "").removeprefix("refs/heads/"),
                work_in_progress=state.get("work-in-progress") == "true",
                cherry_pick_of=_number(state.get("cherry-pick-of", "")),
            )
        if latest.get("patch-set", "").lower().endswith("(deleted)"):
            patch_sets.pop(current, None)
        if status and status != (statuses[-1].status if statuses else "new"):
            statuses.append(StatusChange(status, update.time))
        if "successfully" in update.message and (match := _MADE_ON_SUBMIT.search(update.message)):
            made_on_submit.add(match[1])  # History from before NoteDb says so only in words.
        for person in filter(None, map(_person, footers.get("reviewer", ()))):
            reviewers.setdefault(person, Reviewer(person, update.time))
        for footer in footers.get("label", ()):
            if label := _LABEL.match(footer):
                value = 0 if label[1] else int(label[3] or 1)
                voter = _person(footer) or update.author
                votes.append(Vote(current, voter, update.time, label[2], value, latest.get("tag")))

    private = state.get("private", "").lower() == "true"
    if private or not patch_sets:
        return Parsed(None, private)
    comments, unreadable = _comments(notes)
    change = Change(
        number,
        state.get("change-id", ""),
        next((u.author for u in updates if account(u.author) is not None), updates[0].author),
        tuple(
            replace(p, kind="submit") if p.commit in made_on_submit else p
            for _, p in sorted(patch_sets.items())
        ),
        tuple(statuses),
        tuple(comment for comment in comments if comment.patch_set in patch_sets),
        tuple(vote for vote in votes if vote.patch_set in patch_sets),
        tuple(reviewers.values()),
        _number(state.get("revert-of", "")),
        tuple(marked_ready),
    )
    return Parsed(change, private, unreadable)


def _number(footer: str) -> int | None:
    return int(match[0]) if (match := re.match(r"\d+", footer)) else None


def _person(footer: str) -> Person | None:
    return match[1] if (match := _IDENTITY.search(footer)) else None


def _comments(notes: list[bytes]) -> tuple[list[Comment], int]:
    comments, unreadable = [], 0
    for note in notes:
        try:
            comments += [
                _comment(c) for c in msgspec.json.decode(note.decode(errors="replace"), type=_Note).comments
            ]
        except ValueError:  # The text format from before Gerrit 2.16, or a blob that is missing.
            unreadable += 1
    return sorted(comments, key=lambda comment: (comment.written, comment.id)), unreadable


def _comment(stored: _Comment) -> Comment:
    return Comment(
        id=stored.key.uuid,
        patch_set=stored.key.patch_set_id,
        path=stored.key.filename,
        line=stored.line_nbr,
        author=f"{stored.author.id}@{stored.server_id}",
        written=_timestamp(stored.written_on),
        message=stored.message,
        range=Range(*msgspec.structs.astuple(stored.range)) if stored.range else None,
        parent=stored.parent_uuid,
        unresolved=stored.unresolved,
        on_base=stored.side <= 0,
        tag=stored.tag,
    )


def _timestamp(text: str) -> int:
    if text[:1].isdigit():
        return int(datetime.fromisoformat(text).timestamp())
    plain = " ".join(text.replace(",", "").split())
    return int(datetime.strptime(plain, "%b %d %Y %I:%M:%S %p").replace(tzinfo=UTC).timestamp())
