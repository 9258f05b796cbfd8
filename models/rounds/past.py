"""One project's history, indexed to answer as of any upload."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter
from typing import Self

from models.history import Person
from models.rounds.episode import Episode, Merge
from models.rounds.facts import MAX_FILES, Mark, mark

type Key = tuple[str | Mark | None, ...]  # what changes have in common, such as ("file", its mark)
type Index[T] = dict[Key, list[T]]  # in time order

# Only this many uploads back count. That bounds the bundle's summary, which so answers as the whole does.
WINDOW = 4000
PROJECT: Key = ("project",)
_REVIEWS_PER_FILE = 10
_ORDER = attrgetter("time", "number")


@dataclass(frozen=True, repr=False)
class Past:
    """Never altered, so threads can share it."""

    ends: float = math.inf  # A summary knows nothing after this.
    episodes: dict[int, Episode] = field(default_factory=dict)
    _uploads: Index[Episode] = field(default_factory=dict)
    _merges: Index[Merge] = field(default_factory=dict)

    def updated(self, episodes: Collection[Episode], gone: Collection[int] = ()) -> Self:
        """With new and altered episodes, and without some. Only their keys are indexed again."""
        numbers = {*gone, *(episode.number for episode in episodes)}
        old = [self.episodes[number] for number in numbers if number in self.episodes]
        kept = {number: episode for number, episode in self.episodes.items() if number not in numbers}
        return type(self)(
            self.ends,
            kept | {episode.number: episode for episode in episodes},
            _reindex(self._uploads, old, episodes, _upload_entries),
            _reindex(self._merges, old, episodes, _merge_entries),
        )

    def at(self, time: int, number: int = 0) -> Moment:
        """Changes of one push share a time, and those with a lower `number` came first."""
        uploads = self._uploads.get(PROJECT, [])
        earlier = bisect_left(uploads, (time, number), key=_ORDER)
        return Moment(self, time, number, uploads[earlier - WINDOW].time if earlier > WINDOW else 0)

    def merged(self) -> list[tuple[Episode, Merge]]:
        """In the order of upload."""
        return [(episode, episode.merge) for episode in self._uploads.get(PROJECT, []) if episode.merge]

    def summary(self, time: int) -> list[Episode]:
        """All that an upload from `time` on can see."""
        horizon = self.at(time).horizon
        return sorted((e for e in self.episodes.values() if (e.merge or e).time >= horizon), key=_ORDER)

    def reviewers_of(
        self, paths: Iterable[str], before: int, *, but: Person | None = None, limit: int = 3
    ) -> list[Person]:
        """Who reviewed these files most in their latest merged changes."""
        return self.at(before).reviewers_of(map(mark, islice(paths, MAX_FILES)), but, limit)


@dataclass(frozen=True)
class Moment:
    """It shows no change that was uploaded later, and no outcome before its merge."""

    past: Past
    time: int
    number: int
    horizon: int

    def uploads(self, key: Key, limit: int = WINDOW) -> list[Episode]:
        """The latest, oldest first. Ask them only about times up to this one."""
        return self._latest(self.past._uploads.get(key, []), (self.time, self.number), limit)

    def merges(self, key: Key, limit: int = WINDOW) -> list[Merge]:
        return self._latest(self.past._merges.get(key, []), (self.time,), limit)

    def episode(self, merge: Merge) -> Episode:
        return self.past.episodes[merge.number]

    def holder(self, commit: Mark) -> Episode | None:
        """The change that this commit is a patch set of."""
        for episode in reversed(self.past._uploads.get(("commit", commit), [])):
            uploaded = any(at <= self.time and held == commit for at, held in episode.commits)
            if uploaded and episode.time >= self.horizon and episode.number != self.number:
                return episode
        return None

    def reviewers_of(self, files: Iterable[Mark], but: Person | None, limit: int = 3) -> list[Person]:
        merges = {m.number: m for file in files for m in self.merges(("file", file), _REVIEWS_PER_FILE)}
        reviews = Counter(person for merge in merges.values() for person in merge.reviewers if person != but)
        return [person for person, _ in reviews.most_common(limit)]

    def _latest[T: (Episode, Merge)](self, line: list[T], now: tuple[int, ...], limit: int) -> list[T]:
        end = bisect_left(line, now, key=_ORDER)
        start = max(0, end - limit)
        if start < end and line[start].time < self.horizon:
            start = bisect_left(line, (self.horizon, 0), start, end, key=_ORDER)
        return line[start:end]


def _shared_keys(episode: Episode) -> list[Key]:
    keys: list[Key] = [PROJECT, *(("file", file) for file in episode.facts.files)]
    return [*keys, ("owner", episode.owner)] if episode.owner else keys


def _upload_entries(episode: Episode) -> Iterator[tuple[Key, Episode]]:
    keys = _shared_keys(episode)
    keys += {("commit", commit) for _, commit in episode.commits}
    keys += [("id", episode.change_id)] if episode.change_id else []
    return ((key, episode) for key in keys)


def _merge_entries(episode: Episode) -> Iterator[tuple[Key, Merge]]:
    if merge := episode.merge:
        keys = _shared_keys(episode)
        keys += (("folder", folder) for folder in episode.facts.folders)
        keys += (("word", word) for word in episode.facts.words)
        keys += (("reviewer", person) for person in merge.reviewers)
        keys += (("owner's file", episode.owner, file) for file in episode.facts.files if episode.owner)
        yield from ((key, merge) for key in keys)


def _reindex[T: (Episode, Merge)](
    index: Index[T],
    old: Collection[Episode],
    new: Collection[Episode],
    entries: Callable[[Episode], Iterable[tuple[Key, T]]],
) -> Index[T]:
    arrivals: Index[T] = defaultdict(list, {key: [] for episode in old for key, _ in entries(episode)})
    for episode in new:
        for key, entry in entries(episode):
            arrivals[key].append(entry)
    stale, merged = {episode.number for episode in old}, index.copy()
    for key, line in arrivals.items():
        if earlier := merged.pop(key, None):
            line += (entry for entry in earlier if entry.number not in stale)
        if line:
            line.sort(key=_ORDER)
            merged[key] = line
    return merged
