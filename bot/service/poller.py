"""Finds the changes that moved, on the server's clock, in one request when few did."""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct, field

from bot.gerrit.client import after, quoted
from bot.gerrit.entities import seconds
from bot.gerrit.errors import NotFound
from bot.service import opt_outs
from bot.service.queue import PRIVATE, ChangeKey
from bot.service.workspace import Workspace
from models.history import BOT_TAG

log = logging.getLogger(__name__)
DAY = 86400
_OVERLAP = 600  # Gerrit can index an update after later ones.
_GLANCE_OVERLAP = 5
_WIDE_POLL_INTERVAL, _WIDE_OVERLAP = 3600, 6 * 3600
_PROJECTS_IN_QUERY = 20
_CHANGES_RECALLED = 500


class _Listed(Struct):
    """Nothing that a private change should keep to itself."""

    number: int = field(name="_number")
    project: str
    updated: str
    meta_rev_id: str = ""  # tells apart updates within one second
    current_revision: str = ""
    is_private: bool = False

    @property
    def stamp(self) -> str:
        return PRIVATE if self.is_private else f"{self.updated} {self.meta_rev_id} {self.current_revision}"


def poll(workspace: Workspace) -> None:
    ledger, now = workspace.ledger, time.time()
    if ledger.time("since") is None:
        _first_start(workspace)
    # The server's clock has run on since the cursor moved, which uses up the overlap.
    quiet = (ledger.time("polled") or now) - (ledger.time("cursor moved") or now)
    wide = now - (ledger.time("polled widely") or 0) > _WIDE_POLL_INTERVAL
    _queue_updates(workspace, _WIDE_OVERLAP if wide else min(max(_OVERLAP - quiet, 0), _OVERLAP))
    ledger.set_time("polled", now)
    if wide:
        ledger.set_time("polled widely", now)


def glance(workspace: Workspace) -> None:
    """For events, which a busy site sends all the time. The next poll finds what this misses."""
    _queue_updates(workspace, _GLANCE_OVERLAP)


def _queue_updates(workspace: Workspace, overlap: float) -> None:
    ledger, now = workspace.ledger, time.time()
    since = ledger.time("since") or 0
    cursor = ledger.time("cursor") or since
    query = f"{after(max(cursor - overlap, since))} {_projects(workspace)}".strip()
    listed = list(workspace.gerrit.query(query, ["CURRENT_REVISION", "SKIP_DIFFSTAT"], model=_Listed))
    watched = (change for change in reversed(listed) if workspace.config.watches(change.project))
    workspace.queue.add([(ChangeKey(change.project, change.number), change.stamp) for change in watched])
    if (newest := _newest(listed)) > cursor:
        ledger.set_time("cursor moved", now)
        ledger.set_time("cursor", newest)


def _first_start(workspace: Workspace) -> None:
    """Marks where the backlog ends. After a lost ledger, Gerrit shows where the bot had got to."""
    for change in workspace.gerrit.query(f"-is:private ({opt_outs.QUERY})", ["SKIP_DIFFSTAT"], model=_Listed):
        with suppress(NotFound):
            workspace.opt_outs.note(workspace.conversation(ChangeKey(change.project, change.number)))
    # With no clock of the server's to read, its newest update stands for now.
    latest = workspace.gerrit.query("-is:private", ["SKIP_DIFFSTAT"], limit=1, model=_Listed)
    since: float = _newest(latest) + 1
    if backlog := workspace.config.bot.backlog_days * DAY:
        since = min(since, time.time() - backlog)
    else:
        time.sleep(1)  # Gerrit counts whole seconds, and what comes from here on must not pass for backlog.
    # Posts that the ledger knows of came from `review --post`, not from an earlier run.
    if not workspace.queue.has_handled_any() and (resumed := _last_run(workspace)):
        log.info("Gerrit holds earlier reviews by this account, so the work goes on from there.")
        since = min(since, resumed - _OVERLAP)
    workspace.ledger.set_time("since", since)


def _last_run(workspace: Workspace) -> float | None:
    """The start of the oldest change that the bot reviewed, at most a day before its last post."""
    gerrit = workspace.gerrit
    query = f"commentby:self -is:private {_projects(workspace)}"
    posts = [
        (seconds(change.created), seconds(message.date))
        for change in gerrit.query(query, ["MESSAGES", "SKIP_DIFFSTAT"], limit=_CHANGES_RECALLED)
        for message in change.messages
        if workspace.config.watches(change.project)
        and message.author.id == gerrit.me().id
        and message.tag == BOT_TAG
    ]
    if not posts:
        return None
    return max(min(created for created, _ in posts), max(posted for _, posted in posts) - DAY)


def _projects(workspace: Workspace) -> str:
    """Many projects, or patterns, are picked out of the whole site's updates instead."""
    names = workspace.config.bot.projects
    if len(names) > _PROJECTS_IN_QUERY or any(set(name) & set("*?[") for name in names):
        return ""
    return f"({' OR '.join(f'project:{quoted(name)}' for name in names)})"


def _newest(changes: Iterable[_Listed]) -> int:
    return max((seconds(change.updated) for change in changes), default=0)
