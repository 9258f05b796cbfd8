"""Writes generated reviews into a repository, as Gerrit would have stored them."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.demo.code import Slip
from bot.git.history import change_ref
from bot.git.repository import Repository

SERVER_ID = "00000000-0000-4000-8000-000000000000"
BRANCH = "refs/heads/main"
_SERVER = (
    "Gerrit Code Review <gerrit@example.com>"  # An update whose author committed it is the server's own.
)


@dataclass
class Round:
    """A patch set, and what the reviewer said of it."""

    uploaded: int
    reviewed: int
    files: dict[str, str]
    remarks: list[tuple[str, Slip]] = field(default_factory=list)  # with their paths


@dataclass
class Story:
    number: int
    owner: int
    reviewer: int
    message: str
    rounds: list[Round]
    merged: bool

    @property
    def change_id(self) -> str:
        return "I" + hashlib.sha1(f"{self.number} {self.message}".encode(), usedforsecurity=False).hexdigest()


def write_history(repository: Repository, stories: Sequence[Story]) -> None:
    """Each change starts from the one merged before it, and the first from the main branch."""
    with TemporaryDirectory() as scratch:
        marks = Path(scratch) / "marks"
        code = "".join(_code(stories, repository.resolve(BRANCH)))
        repository.run("fast-import", f"--export-marks={marks}", stdin=code.encode())
        numbered = (line[1:].split() for line in marks.read_text().splitlines())
        commits = iter([commit for _, commit in sorted(numbered, key=lambda entry: int(entry[0]))])
    records = (_record(story, [next(commits) for _ in story.rounds]) for story in stories)
    repository.run("fast-import", stdin="".join(update for record in records for update in record).encode())
    repository.run("pack-refs", "--all")


def write_commit(
    repository: Repository, ref: str, owner: int, time: int, message: str, files: Mapping[str, str]
) -> None:
    """A commit that is not uploaded, on top of the main branch once there is one."""
    stream = _commit(
        ref, _developer(owner), time, message, files, parent=repository.refs(BRANCH).get(BRANCH, "")
    )
    repository.run("fast-import", stdin=stream.encode())


def _code(stories: Sequence[Story], tip: str) -> Iterator[str]:
    mark = 0
    for story in stories:
        message = f"{story.message}\n\nChange-Id: {story.change_id}\n"
        for number, round_ in enumerate(story.rounds, 1):
            mark += 1
            ref, author = change_ref(story.number, number), _developer(story.owner)
            yield _commit(ref, author, round_.uploaded, message, round_.files, parent=tip, mark=mark)
        if story.merged:
            tip = f":{mark}"
    yield f"reset {BRANCH}\nfrom {tip}\n\n"


def _record(story: Story, commits: list[str]) -> Iterator[str]:
    def update(account: int, time: int, patch_set: int, footers: list[str], notes: Mapping[str, str]) -> str:
        message = "\n".join([f"Update patch set {patch_set}", "", f"Patch-set: {patch_set}", *footers, ""])
        return _commit(change_ref(story.number), _account(account), time, message, notes, _SERVER)

    opening = [f"Change-id: {story.change_id}", f"Branch: {BRANCH}", "Status: new"]
    for number, (round_, commit) in enumerate(zip(story.rounds, commits, strict=True), 1):
        upload = [f"Subject: {story.message.splitlines()[0]}", f"Commit: {commit}", f"Groups: {commits[0]}"]
        yield update(story.owner, round_.uploaded, number, [*(opening if number == 1 else ()), *upload], {})
        vote = "+2" if story.merged and number == len(commits) else "-1"
        footers = [f"Reviewer: {_account(story.reviewer)}", f"Label: Code-Review={vote}"]
        notes = {commit: _note(story, number, commit)} if round_.remarks else {}
        yield update(story.reviewer, round_.reviewed, number, footers, notes)
    status = "merged" if story.merged else "abandoned"
    yield update(story.owner, story.rounds[-1].reviewed + 1, len(commits), [f"Status: {status}"], {})


def _note(story: Story, patch_set: int, commit: str) -> str:
    round_ = story.rounds[patch_set - 1]
    comments = [
        {
            "key": {
                "uuid": f"{story.number:08x}_{patch_set:04x}{i:04x}",
                "filename": path,
                "patchSetId": patch_set,
            },
            "lineNbr": line,
            "range": {"startLine": line, "startChar": start, "endLine": line, "endChar": end},
            "author": {"id": story.reviewer},
            "writtenOn": f"{datetime.fromtimestamp(round_.reviewed, UTC):%Y-%m-%dT%H:%M:%SZ}",
            "side": 1,
            "message": remark,
            "unresolved": True,
            "revId": commit,
            "serverId": SERVER_ID,
        }
        for i, (path, (line, start, end, remark)) in enumerate(round_.remarks)
    ]
    return json.dumps({"comments": comments})


def _account(number: int) -> str:
    return f"Gerrit User {number} <{number}@{SERVER_ID}>"


def _developer(number: int) -> str:
    return f"Account {number} <account{number}@example.com>"


def _commit(
    ref: str,
    author: str,
    time: int,
    message: str,
    files: Mapping[str, str],
    committer: str = "",
    parent: str = "",
    mark: int = 0,
) -> str:
    """In the language of `git fast-import`."""
    parts = [f"commit {ref}\n", f"mark :{mark}\n" if mark else ""]
    parts += [f"author {author} {time} +0000\n", f"committer {committer or author} {time} +0000\n"]
    parts += [_data(message), f"from {parent}\n" if parent else ""]
    parts += [f"M 100644 inline {path}\n{_data(content)}" for path, content in files.items()]
    return "".join([*parts, "\n"])


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"
