"""Trains a bundle from the site, and puts it to use if it is no worse than the one in use."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from bot import progress
from bot.learn.replay import replay_suggestions
from bot.learn.rounds import held_out_loss
from bot.learn.training import train
from bot.service.bundles import SHARED, label
from bot.service.projects import IN_TRAINING
from bot.service.schedule import Schedule
from bot.service.workspace import Workspace
from bot.source import Source
from models.bundle import Bundle
from models.errors import UserError

log = logging.getLogger(__name__)
MIN_HELD_OUT, MAX_HELD_OUT = 20, 200  # merged changes


class Score(NamedTuple):
    loss: float  # of the estimates
    gain: float  # suggestions made, less what the precision setting asks of that many

    def __str__(self) -> str:
        return f"estimate loss {self.loss:.3f}, suggestion gain {self.gain:.1f}"


class _Notes(logging.Handler):
    """Shows `status` how far the training is."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__()
        self._workspace, self._name = workspace, name

    def emit(self, record: logging.LogRecord) -> None:
        self._workspace.projects.note_training(self._name, f"{IN_TRAINING} {record.getMessage()}")


def retrain(name: str, workspace: Workspace) -> None:
    log.info("%s: training.", label(name))
    progress.log.addHandler(notes := _Notes(workspace, name))
    try:
        note = _retrain(workspace, name)
    except UserError as error:
        note = f"Not trained. {error}"
        if Schedule(workspace).reveals_too_much(name):
            workspace.bundles.remove(name)
    finally:
        progress.log.removeHandler(notes)
    log.info("%s: %s", label(name), note)
    workspace.projects.note_training(name, note, ended=True)


def _retrain(workspace: Workspace, name: str) -> str:
    bundles, learning = workspace.bundles, workspace.config.learning
    # Noted first: what is withdrawn during the training then brings on the next one.
    schedule = Schedule(workspace)
    basis = schedule.basis(name)
    if not (sources := [workspace.source(project) for project in basis.withdrawals]):
        raise UserError("No project is left to learn from. Check [learning] open_projects.")
    # Never the service's own bundle, which would pass on what was withdrawn.
    parent = bundles.load(bundles.given) if bundles.given else None
    if parent and any(basis.withdrawals.get(project.name) for project in parent.manifest.projects):
        parent = None
    folder = bundles.in_use(name)
    forced = schedule.reveals_too_much(name) or (folder == bundles.given and not parent)
    current = bundles.load(folder) if folder and not forced else None

    judged = [source for source in sources if name in (SHARED, source.project)]
    until = _start_of_held_out(judged, current) if current else None
    if current and not until:
        return f"Kept the bundle in use: under {2 * MIN_HELD_OUT} changes were merged since its cut-off."
    new = train(sources, until=until, minutes=learning.minutes, parent=parent, personal=basis.personal)
    verdict = "The new bundle is in use."
    if current and until:
        ours, theirs = (_score(workspace, judged, bundle, until) for bundle in (new, current))
        if ours.loss > theirs.loss or ours.gain < theirs.gain:
            return f"Kept the bundle in use ({theirs}): the new one is worse ({ours})."
        verdict = f"The new bundle is in use ({ours}; before: {theirs})."
    manifest = msgspec.structs.replace(
        new.manifest, settings=new.manifest.settings | msgspec.to_builtins(basis)
    )
    Bundle(manifest, new.files).save(bundles.folder(name))
    return " ".join([verdict, *manifest.summary])


def _start_of_held_out(sources: Sequence[Source], current: Bundle) -> int | None:
    """The later half of the merged changes that the current bundle never saw is kept from both."""
    changes = (change for source in sources for change in source.changes if change.status == "merged")
    unseen = sorted(change.created for change in changes if change.created >= current.manifest.until)
    count = min(len(unseen) // 2, MAX_HELD_OUT)
    return unseen[-count] if count >= MIN_HELD_OUT else None


def _score(workspace: Workspace, sources: Sequence[Source], bundle: Bundle, since: int) -> Score:
    loss = gain = count = 0.0
    for source in sources:
        if changes := [c for c in source.changes if c.created >= since and c.status == "merged"]:
            settings = workspace.config.project(source.project)
            rows = (
                row for r in replay_suggestions(source, bundle, changes, settings) for row in r.suggestions
            )
            gain += sum(bool(row.made) - settings.precision(row.trigger) for row in rows if row.posted)
            loss += held_out_loss(source, bundle, changes) * len(changes)
            count += len(changes)
    return Score(loss / count, gain)
