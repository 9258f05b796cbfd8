"""Reruns the PMCost paper's studies on any histories."""

import logging
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from bot.learn.rounds import read_past
from bot.learn.rounds_paper import paper_table
from bot.progress import progress
from bot.source import Source
from models.errors import UserError
from models.rounds.examples import Examples
from models.rounds.paper import studies
from models.rounds.paper.method import LEAST_CHANGES
from models.rounds.paper.subject import BLOCKS, Row, Subject, folds_of
from models.rounds.training import examples_of

log = logging.getLogger(__name__)


class Result(NamedTuple):
    project: str
    study: str
    rows: list[Row]


def run_studies(
    sources: Sequence[Source],
    names: Collection[str],
    *,
    also: Sequence[Source] = (),
    every_patch_set: bool = False,
) -> Iterator[Result]:
    """`also` are histories that our model may learn from, and that are not studied themselves."""
    subjects = [_subject(source, every_patch_set) for source in sources]
    pool = [subject.ours for subject in subjects]
    pool += [examples for source in also if (examples := _examples(source, every_patch_set))]
    for subject in subjects:
        project = subject.ours.project
        for name, rows in _studies(subject, subjects, pool).items():
            if name not in names:
                continue
            if name == "cross-project" and len(subjects) == 1:
                log.warning("Skipped the cross-project study, which needs two sources.")
                continue
            with progress(f"Studying {project}: {name}"), warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # The perceptron's time is limited.
                result = Result(project, name, list(rows))
            yield result


def _studies(subject: Subject, subjects: list[Subject], pool: list[Examples]) -> dict[str, Iterable[Row]]:
    """Each runs only when its rows are read."""
    others = {other.ours.project: other.paper for other in subjects if other is not subject}
    return {
        "headline": studies.headline(
            subject, [examples for examples in pool if examples is not subject.ours]
        ),
        "classifiers": studies.classifiers(subject),
        "groups": studies.groups(subject),
        "features": studies.features(subject),
        "steps": studies.steps(subject),
        "newcomers": studies.newcomers(subject),
        "regression": studies.regression(subject),
        "cross-project": studies.cross_project(subject, others),
    }


def _examples(source: Source, every_patch_set: bool) -> Examples | None:
    past = read_past(source)
    examples = examples_of(source.project, past)
    if examples and every_patch_set:
        counts = [len(episode.commits) for episode, _ in past.merged()[-len(examples) :]]
        return replace(examples, rounds=np.array(counts))
    return examples


def _subject(source: Source, every_patch_set: bool) -> Subject:
    ours = _examples(source, every_patch_set)
    if not ours or len(ours) < BLOCKS or folds_of(ours)[0].train.sum() < LEAST_CHANGES:
        raise UserError(
            f"{source.project} has too little review history for five folds: the first needs {LEAST_CHANGES} "
            "changes merged before it starts. Study a longer history."
        )
    past = read_past(source)
    episodes = [episode for episode, _ in past.merged()[-len(ours) :]]
    paper = paper_table(source, past, episodes)
    paper = replace(paper, examples=replace(paper.examples, rounds=ours.rounds))
    return Subject(ours, paper, [episode.owner for episode in episodes])
