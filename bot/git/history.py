"""The one reader of review history, for a mirror on disk and for the cache of a live site."""

import logging
from collections.abc import Mapping
from itertools import batched
from pathlib import Path
lazy from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from bot.cache import Cache
from bot.git.kinds import with_kinds
from bot.git.notedb import parse_changes
from bot.git.repository import Repository
from bot.progress import progress
from models.history import Change, Record

log = logging.getLogger(__name__)
_CHANGES_PER_BATCH = 500
_READERS = 3  # They mostly wait for git.


class _Entry(Record, frozen=True):
    tip: str
    change: Change | None
    missing: tuple[str, ...]  # patch sets' commits
    unreadable_notes: int


def change_ref(number: int, leaf: int | str = "meta") -> str:
    return f"refs/changes/{number % 100:02}/{number}/{leaf}"


def meta_tips(repository: Repository) -> dict[int, str]:
    """The tip of each change's meta ref, by change number."""
    numbered = ((ref.split("/")[3], tip) for ref, tip in repository.refs("refs/changes/*/*/meta").items())
    return {int(number): tip for number, tip in numbered if number.isdecimal()}


def read_change(repository: Repository, number: int) -> Change | None:
    """None if it is private or absent."""
    ref = change_ref(number)
    tips = {number: tip} if (tip := repository.refs(ref).get(ref)) else {}
    return next((entry.change for entry in _read(repository, tips).values()), None)


def read_history(repository: Repository, cache_folder: Path) -> list[Change]:
    """Every change that is not private, oldest first. Only those that moved since the last call are read."""
    cache = Cache(cache_folder / "history", _Entry, ("bot/git/*.py", "models/history.py"))
    known, tips = cache.read(), meta_tips(repository)
    arrived = repository.commits(commit for entry in known.values() for commit in entry.missing)
    entries = {
        str(number): entry
        for number, tip in tips.items()
        if (entry := known.get(str(number))) and entry.tip == tip and arrived.keys().isdisjoint(entry.missing)
    }
    if stale := sorted((number, tip) for number, tip in tips.items() if str(number) not in entries):
        batches = map(dict, batched(stale, _CHANGES_PER_BATCH, strict=False))
        with progress("Reading reviews", len(tips)) as report, ThreadPoolExecutor(_READERS) as pool:
            for read in pool.map(lambda batch: _read(repository, batch), batches, buffersize=_READERS):
                entries |= read
                report(len(entries))
    if stale or len(entries) != len(known):
        cache.write(entries)

    if missing := sum(len(entry.missing) for entry in entries.values()):
        log.warning("Skipped patch sets whose commit is not in the repository: %d.", missing)
    if unreadable := sum(entry.unreadable_notes for entry in entries.values()):
        log.warning(
            "Skipped comment notes that are missing or in a format from before Gerrit 2.16: %d.", unreadable
        )
    changes = (entry.change for entry in entries.values() if entry.change)
    return sorted(changes, key=lambda change: (change.created, change.number))


def _read(repository: Repository, tips: Mapping[int, str]) -> dict[str, _Entry]:
    parsed = parse_changes(repository, tips)
    listed = {n: found.change.patch_sets if found.change else () for n, found in parsed.items()}
    commits = repository.commits(
        dict.fromkeys(p.commit for patch_sets in listed.values() for p in patch_sets)
    )
    readable = [
        replace(found.change, patch_sets=present)
        for number, found in parsed.items()
        if found.change and (present := tuple(p for p in listed[number] if p.commit in commits))
    ]
    changes = {change.number: change for change in with_kinds(repository, readable, commits)}
    return {
        str(number): _Entry(
            tips[number],
            changes.get(number),
            tuple(p.commit for p in listed[number] if p.commit not in commits),
            found.unreadable_notes,
        )
        for number, found in parsed.items()
    }
