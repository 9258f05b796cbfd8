"""Which bundles need training, and from what."""

import time
from collections.abc import Iterator

from bot.service.bundles import SHARED, Basis
from bot.service.poller import DAY
from bot.service.workspace import Workspace


def due_trainings(workspace: Workspace) -> Iterator[str]:
    """The shared bundle first, since others may then need none, then those that work waits for."""
    bundles, learning = workspace.bundles, workspace.config.learning
    projects = {project.name: project for project in workspace.projects.all()}
    if any(learning.is_open(p.name) and not p.tried for p in projects.values()):
        return
    waiting, trainings, now = workspace.queue.waiting(), workspace.projects.trainings(), time.time()
    awaited = {bundles.name(project) for project in waiting}
    ready = (p for p in map(projects.get, [*waiting, *projects]) if p and p.ready)
    names = dict.fromkeys(bundles.name(p.name) for p in ready if p.changes or p.name in waiting)
    names |= dict.fromkeys(name for name in bundles.trained() if name == SHARED)
    for name in sorted(names, key=lambda name: name != SHARED):
        last = trainings[name].at if name in trainings else 0
        if not (folder := bundles.in_use(name)):
            due = name in awaited or last < now - DAY
        else:
            old = max(last, bundles.created(folder)) < now - learning.retrain_days * DAY
            due = (old and learning.retrain_days > 0) or reveals_too_much(workspace, name)
        if due:
            yield name


def teachers(workspace: Workspace, name: str) -> list[str]:
    """The projects that this bundle may learn from."""
    is_open = workspace.config.learning.is_open
    return sorted(p.name for p in workspace.projects.all() if p.ready and (p.name == name or is_open(p.name)))


def basis(workspace: Workspace, name: str) -> Basis:
    withdrawals = {project: workspace.mirror(project).withdrawals for project in teachers(workspace, name)}
    return Basis(withdrawals, workspace.config.learning.personal_features)


def reveals_too_much(workspace: Workspace, name: str) -> bool:
    """Whether the service trained this bundle on something that it would now leave out."""
    if not (then := workspace.bundles.basis(name)).withdrawals:
        return False
    now = basis(workspace, name)
    return not then.withdrawals.items() <= now.withdrawals.items() or then.personal > now.personal
