"""Keeps the copies of history whole, and free of what the bot may no longer read."""

import logging
import time

from bot.gerrit.errors import NotFound, Unauthorized
from bot.git.history import meta_tips
from bot.git.mirror import Mirror
from bot.service.queue import ChangeKey
from bot.service.workspace import Workspace
from models.errors import UserError
from models.numbers import counted
lazy from bot.learn.rounds import recall

log = logging.getLogger(__name__)
# No poll shows a deletion or a lost permission, so each project is read again this often.
SWEEP_SECONDS = 3600
_RETRY_SECONDS = 15
_GIT_REQUESTS = 3  # in one fetch


def check_setup(workspace: Workspace) -> list[str]:
    """Fails at once on what the admin must mend. Gives the projects to serve."""
    if workspace.bundles.given:
        workspace.bundles.load(workspace.bundles.given)
    workspace.gerrit.me()
    if not (visible := list_projects(workspace)):
        raise UserError(
            f"No project that the bot can see at {workspace.gerrit.url} matches [bot] projects. "
            "Check the names and the account's Read permission."
        )
    return visible


def is_due(workspace: Workspace) -> bool:
    return _list_is_due(workspace) or bool(due_projects(workspace))


def due_projects(workspace: Workspace, early: float = 0) -> list[str]:
    """Those that work waits for come first. `early` takes in sweeps that are that many seconds off."""
    waiting, now = workspace.queue.waiting(), time.time()
    projects = workspace.projects.all()
    awaited = [
        p.name for p in projects if not p.ready and p.name in waiting and p.tried < now - _RETRY_SECONDS
    ]
    return [*dict.fromkeys([*awaited, *(p.name for p in projects if p.tried < now + early - SWEEP_SECONDS)])]


def keep_history(workspace: Workspace) -> None:
    """One project at a time, each noted in the ledger, so that a restart goes on where this stopped."""
    if _list_is_due(workspace):
        list_projects(workspace)
    while due := due_projects(workspace, early=SWEEP_SECONDS / 10):
        before, started = workspace.gerrit.requests, time.monotonic()
        read_project(workspace, due[0], left=len(due) - 1)
        allowed = (
            workspace.gerrit.requests - before + _GIT_REQUESTS
        ) / workspace.config.bot.requests_per_second
        time.sleep(max(started + allowed - time.monotonic(), 0) if due[1:] else 0)


def list_projects(workspace: Workspace) -> list[str]:
    """The watched projects that the bot can see. All others leave the state."""
    config = workspace.config
    stored = {mirror.project for mirror in Mirror.stored(workspace.gerrit, config.bot.state_dir)}
    known = stored | {project.name for project in workspace.projects.all()}
    visible = [project for project in workspace.gerrit.projects() if config.watches(project)]
    for project in sorted(known.difference(visible)):
        # Gerrit's list can lag behind a new project.
        if not (config.watches(project) and workspace.gerrit.can_read(project)):
            _drop(workspace, project)
    workspace.projects.add(visible)
    workspace.ledger.set_time("listed", time.time())
    return visible


def read_project(workspace: Workspace, project: str, left: int = 0) -> None:
    first = project not in workspace.projects.ready()
    try:
        mirror = workspace.mirror(project)
        remembered = workspace.queue.numbers(project)
        mirror.sync()
        present = meta_tips(mirror.repository)
        for number in set(remembered).difference(present):
            workspace.queue.erase(ChangeKey(project, number))
        if present:
            # Fills the caches, so that no review has to.
            source = workspace.source(project)
            if folder := workspace.bundles.in_use(workspace.bundles.name(project)):
                recall(source, workspace.bundles.load(folder))
    except Unauthorized:
        raise
    except Exception as error:  # Not even a bug in one project's history may hold up the others.
        if isinstance(error, NotFound):
            _drop(workspace, project)
            workspace.projects.add([project])
        log.warning(
            "%s: its history cannot be read. %s", project, error, exc_info=not isinstance(error, UserError)
        )
        workspace.projects.set_failed(project, str(error))
    else:
        workspace.projects.set_read(project, len(present))
        if first:
            log.info(
                "%s: read %s; %s to go.", project, counted(len(present), "change"), counted(left, "project")
            )


def _list_is_due(workspace: Workspace) -> bool:
    return (workspace.ledger.time("listed") or 0) < time.time() - SWEEP_SECONDS


def _drop(workspace: Workspace, project: str) -> None:
    workspace.mirror(project).remove()
    workspace.mirror.cache_clear()
    workspace.bundles.remove(project)
    workspace.projects.remove(project)
