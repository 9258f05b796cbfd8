"""The paper's features for a run of changes, each as of its upload."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.history import Person
from models.rounds.episode import Episode, Merge
from models.rounds.examples import Examples
from models.rounds.facts import Mark
from models.rounds.features import Features
from models.rounds.paper.graphs import CENTRALITIES, Collaboration, centralities
from models.rounds.paper.patch_facts import LEVELS, PatchFacts
from models.rounds.paper.skipgram import DIMENSIONS, Embeddings
from models.rounds.past import Past
from models.rounds.surroundings import Surroundings

GROUPS = ("code", "text", "metadata", "experience")
OWNER_CHANGES = "experience.owner_changes"
_GRAPH_SECONDS = 365 * 86_400
_NEVER = 2**62
_OF_A_PERSON = ("changes", "mean_rounds", "max_rounds", *(f"level_{n}" for n in range(LEVELS)), *CENTRALITIES)


@dataclass(frozen=True)
class Table:
    """The text group is missing until `embedded`, since word vectors are fitted on training changes alone."""

    examples: Examples
    messages: list[tuple[str, ...]]

    @classmethod
    def of(cls, project: str, past: Past, facts: Mapping[int, PatchFacts], wanted: Sequence[Episode]) -> Self:
        """`wanted` is in the order of upload. Experience counts the merged changes among `facts`."""
        described = (
            (features, e.merge.rounds if e.merge else 0, e.time, e.merge.time if e.merge else _NEVER)
            for e, features in zip(wanted, _features(past, facts, wanted), strict=True)
        )
        return cls(Examples.of(project, described), [facts[episode.number].stems for episode in wanted])

    @classmethod
    def union(cls, tables: Sequence[Self]) -> Self:
        return cls(Examples.union([t.examples for t in tables]), [m for t in tables for m in t.messages])

    def __getitem__(self, chosen: NDArray[np.bool]) -> Self:
        return type(self)(self.examples[chosen], list(compress(self.messages, chosen)))

    def embedded(self, embeddings: Embeddings) -> Examples:
        names = [*self.examples.features, *(f"text.dimension_{n}" for n in range(DIMENSIONS))]
        rows = np.hstack([self.examples.rows, embeddings.of(self.messages)])
        return replace(self.examples, features=names, rows=rows)


@dataclass
class _Experience:
    changes: int = 0
    rounds: int = 0
    max_rounds: int = 0
    names: list[set[Mark]] = field(default_factory=lambda: [set() for _ in range(LEVELS)])

    def add(self, merge: Merge, facts: PatchFacts) -> None:
        self.changes += 1
        self.rounds += merge.rounds
        self.max_rounds = max(self.max_rounds, merge.rounds)
        for known, names in zip(self.names, facts.names, strict=True):
            known.update(names)

    def numbers(self) -> tuple[float, ...]:
        return self.changes, self.rounds / max(self.changes, 1), self.max_rounds, *map(len, self.names)


def _features(past: Past, facts: Mapping[int, PatchFacts], wanted: Sequence[Episode]) -> Iterator[Features]:
    merges = (
        episode.merge for episode in past.episodes.values() if episode.merge and episode.number in facts
    )
    coming = deque(sorted(merges, key=lambda merge: (merge.time, merge.number)))
    owning: defaultdict[Person | None, _Experience] = defaultdict(_Experience)
    reviewing: defaultdict[Person | None, _Experience] = defaultdict(_Experience)
    lately: deque[tuple[int, Collaboration]] = deque()
    month, places, nowhere = None, {}, (0.0,) * len(CENTRALITIES)
    for episode in wanted:
        while coming and coming[0].time < episode.time:
            merge = coming.popleft()
            owner, patch = past.episodes[merge.number].owner or "", facts[merge.number]
            for experience in (owning[owner], *(reviewing[person] for person in merge.reviewers)):
                experience.add(merge, patch)
            lately.append((merge.time, Collaboration(owner, merge.reviewers, patch.names)))
        if month != (month := _month_start(episode.time)):
            while lately and lately[0][0] < month - _GRAPH_SECONDS:
                lately.popleft()
            places = centralities([change for time, change in lately if time < month])
        own = (*owning[episode.owner].numbers(), *places.get(episode.owner or "", nowhere))
        invited = [person for person in episode.invited if reviewing[person].changes]  # and so no bot
        reviewers = invited or Surroundings(episode, past).stand_ins
        theirs = [(*reviewing[person].numbers(), *places.get(person, nowhere)) for person in reviewers]
        mean = np.mean(theirs, 0).tolist() if theirs else [0.0] * len(own)
        yield (
            facts[episode.number].features(episode.time)
            | {f"experience.owner_{name}": value for name, value in zip(_OF_A_PERSON, own, strict=True)}
            | {f"experience.reviewer_{name}": value for name, value in zip(_OF_A_PERSON, mean, strict=True)}
        )


def _month_start(time: int) -> int:
    return int(datetime.fromtimestamp(time, UTC).replace(day=1, hour=0, minute=0, second=0).timestamp())
