"""People's places in the two collaboration graphs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import networkx

from models.history import Person
from models.rounds.facts import Mark

CENTRALITIES = tuple(
    f"{graph}_{measure}"
    for graph in ("direct", "shared")
    for measure in ("degree", "closeness", "betweenness")
)
MAX_PEOPLE = 40  # the most active; betweenness is cubic in them


class Collaboration(NamedTuple):
    owner: Person
    reviewers: tuple[Person, ...]
    names: tuple[tuple[Mark, ...], ...]  # of files and folders, by level


def centralities(changes: Sequence[Collaboration]) -> dict[Person, tuple[float, ...]]:
    activity = Counter(person for change in changes for person in (change.owner, *change.reviewers))
    touched: dict[Person, set[Mark]] = {person: set() for person, _ in activity.most_common(MAX_PEOPLE)}
    direct: dict[tuple[Person, Person], int] = defaultdict(int)
    for owner, reviewers, names in changes:
        for person in (owner, *reviewers):
            if person in touched:
                touched[person].update(*names)
                if person != owner and owner in touched:
                    direct[owner, person] += 1
    shared = {(a, b): len(touched[a] & touched[b]) for a, b in combinations(touched, 2)}
    measures = [*_measures(networkx.DiGraph(), direct), *_measures(networkx.Graph(), shared)]
    return {person: tuple(measure.get(person, 0.0) for measure in measures) for person in touched}


def _measures(
    graph: networkx.Graph, ties: Mapping[tuple[Person, Person], int]
) -> Iterator[dict[Person, float]]:
    """A strong tie is a short edge."""
    graph.add_weighted_edges_from((a, b, 1 / strength) for (a, b), strength in ties.items() if strength)
    yield networkx.degree_centrality(graph)
    yield networkx.closeness_centrality(graph, distance="weight")
    yield networkx.betweenness_centrality(graph, weight="weight")
