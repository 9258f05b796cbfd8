"""Estimates made here, from a bundle, for the changes on which the bot has posted none."""

import logging
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from bot.gerrit.client import Gerrit
from bot.gerrit.entities import ChangeInfo
from bot.gerrit.posted import PostedEstimate
from models.errors import UserError
from models.history import account
from models.numbers import counted
lazy from bot.cache import cache_dir
lazy from bot.git.mirror import Mirror
lazy from bot.learn.mining import load_code
lazy from bot.progress import progress
lazy from models.bundle import Bundle

log = logging.getLogger(__name__)


def estimate_here(
    gerrit: Gerrit, model: Path | None, changes: Sequence[ChangeInfo]
) -> dict[int, PostedEstimate]:
    """By change number. A project that cannot be fetched is left without."""
    if not changes:
        return {}
    if model is None:
        log.warning("No estimate for %s. Pass --model DIR to estimate here.", counted(len(changes), "change"))
        return {}
    bundle, estimates = Bundle.load(model), dict[int, PostedEstimate]()
    by_project = groupby(sorted(changes, key=lambda change: change.project), lambda change: change.project)
    with progress("Estimating", len(changes)) as report:
        for project, group in by_project:
            try:
                mirror = Mirror(gerrit, project, cache_dir())
                for number, estimate in _estimates(bundle, mirror, {change.number for change in group}):
                    estimates[number] = estimate
                    report(len(estimates))
            except UserError as error:
                log.warning("No estimates in %s. %s", project, error)
    return estimates


def _estimates(bundle: Bundle, mirror: Mirror, numbers: set[int]) -> Iterator[tuple[int, PostedEstimate]]:
    mirror.fetch_changes(numbers)
    source = mirror.source()
    project = bundle.project(source.repository.roots(), source.project) or source.project
    past = bundle.estimator.past(project)
    changes = [change for change in source.changes if change.number in numbers]
    for code in load_code(project, source.repository, changes, view="first"):
        if code.patches:
            first = code.change.patch_sets[0]
            upload = code.upload(first)
            paths = [file.old_path for file in upload.patch.files]
            people = map(account, past.reviewers_of(paths, upload.created, but=upload.owner))
            estimate = bundle.estimator.estimate(upload)
            yield code.change.number, PostedEstimate(estimate, first.number, tuple(filter(None, people)))
