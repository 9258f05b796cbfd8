"""The earlier changes that bear on one upload. Features are computed from these, and reasons cite them."""

from collections.abc import Iterable
from functools import cached_property

from models.history import Person
from models.rounds.episode import Episode, Merge
from models.rounds.past import PROJECT, Past

_MAX_DEPTH = 20
_FRESH_SECONDS = 86_400  # The clock stops this long after a summary ends, lest the project look dormant.
NEWCOMER = 5  # An owner with fewer merged changes is one.


class Surroundings:
    """As of the episode's upload. Nothing that happened to it later is read."""

    def __init__(self, episode: Episode, past: Past) -> None:
        self.episode = episode
        self.facts = episode.facts
        self.now = past.at(int(min(episode.time, past.ends + _FRESH_SECONDS)), episode.number)

    def is_open(self, other: Episode) -> bool:
        return other.status_before(self.now.time) == "new"

    def rounds_so_far(self, other: Episode) -> int:
        return other.rounds_at(self.now.time)

    @property
    def newcomer(self) -> bool:
        return len(self.now.merges(("owner", self.episode.owner), NEWCOMER)) < NEWCOMER

    @cached_property
    def recent(self) -> list[Merge]:
        return self.now.merges(PROJECT, 200)

    @cached_property
    def parent(self) -> Episode | None:
        return self.now.holder(self.facts.parent)

    @cached_property
    def below(self) -> list[Episode]:
        """The open changes that it is stacked on, nearest first."""
        found: dict[int, Episode] = {}
        parent = self.parent
        while parent and self.is_open(parent) and parent.number not in found and len(found) < _MAX_DEPTH:
            found[parent.number] = parent
            parent = self.now.holder(parent.facts.parent)
        return list(found.values())

    @cached_property
    def original(self) -> Episode | None:
        """The same change on another branch."""
        return next(iter(self.now.uploads(("id", self.episode.change_id), 1)), None)

    @cached_property
    def file_histories(self) -> list[list[Merge]]:
        return [self.now.merges(("file", file), 10) for file in self.facts.files]

    @cached_property
    def on_files(self) -> list[Merge]:
        return distinct(self.file_histories)

    @cached_property
    def latest_on_files(self) -> list[Episode]:
        return [*{e.number: e for f in self.facts.files for e in self.now.uploads(("file", f), 3)}.values()]

    @cached_property
    def rivals(self) -> list[Episode]:
        """Open changes to the same files."""
        return list(filter(self.is_open, self.latest_on_files))

    @cached_property
    def stand_ins(self) -> list[Person]:
        """Reviewers are rarely named at upload, so those who reviewed these files stand in for them."""
        return self.now.reviewers_of(self.facts.files, self.episode.owner)


def distinct(histories: Iterable[list[Merge]]) -> list[Merge]:
    return list({merge.number: merge for history in histories for merge in history}.values())
