"""Which bundles need training, and from what."""

import time
from collections.abc import Iterator
from functools import cache

from bot.service.bundles import SHARED, Basis
from bot.service.poller import DAY
from bot.service.workspace import Workspace


class Schedule:
    """As things stand when it is made."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._learning = workspace, workspace.config.learning
        self._projects = {project.name: project for project in workspace.projects.all()}
        self._open = [project for project in self._projects.values() if self._learning.is_open(project.name)]
        self._withdrawals = cache(lambda project: workspace.mirror(project).withdrawals)

    def due(self) -> Iterator[str]:
        """The shared bundle first, since others may then need none, then those that work waits for."""
        if not all(project.tried for project in self._open):
            return
        workspace, bundles, now = self._workspace, self._workspace.bundles, time.time()
        waiting, trainings = workspace.queue.waiting(), workspace.projects.trainings()
        awaited = {bundles.name(project) for project in waiting}
        ready = (p for p in map(self._projects.get, [*waiting, *self._projects]) if p and p.ready)
        names = dict.fromkeys(bundles.name(p.name) for p in ready if p.changes or p.name in waiting)
        names |= dict.fromkeys([SHARED] if bundles.folder(SHARED).exists() else [])
        for name in sorted(names, key=lambda name: name != SHARED):
            last = trainings[name].at if name in trainings else 0
            if not (folder := bundles.in_use(name)):
                due = name in awaited or last < now - DAY
            else:
                old = max(last, bundles.created(folder)) < now - self._learning.retrain_days * DAY
                due = (old and self._learning.retrain_days > 0) or self.reveals_too_much(name)
            if due:
                yield name

    def basis(self, name: str) -> Basis:
        """A bundle learns from its own project and from those that are open to all."""
        teachers = {p.name for p in (self._projects.get(name), *self._open) if p and p.ready}
        return Basis({p: self._withdrawals(p) for p in sorted(teachers)}, self._learning.personal_features)

    def reveals_too_much(self, name: str) -> bool:
        """Whether the service trained this bundle on something that it would now leave out."""
        if not (then := self._workspace.bundles.basis(name)).withdrawals:
            return False
        now = self.basis(name)
        return not then.withdrawals.items() <= now.withdrawals.items() or then.personal > now.personal
