"""The bot's loop. Polls and reviews take turns in one thread; history and training run beside them."""

import logging
import signal
import threading
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from apscheduler.schedulers.background import BackgroundScheduler

from bot.config import Config
from bot.gerrit.errors import GerritError, Unauthorized, Unavailable
from bot.service import upkeep
from bot.service.background import Background
from bot.service.endpoints import endpoints
from bot.service.ledger import sole_server
from bot.service.metrics import Metrics
from bot.service.poller import glance, poll
from bot.service.schedule import Schedule
from bot.service.worker import Worker
from bot.service.workspace import Workspace
from models.errors import UserError
lazy from bot.gerrit.stream import EventStream
lazy from bot.service.retraining import retrain

log = logging.getLogger(__name__)
_TICK = 0.25
_UPKEEP_SECONDS = 5
_ECHO_SECONDS = (1, 5)  # An event can come before its change is in the index.
_POLL_GAP_WHEN_BUSY = 3
_STALLED_SECONDS = 600
_TRAINING_RETRY_SECONDS = 900


class Daemon:
    def __init__(self, workspace: Workspace, shadow: bool) -> None:
        self._workspace, self._config = workspace, workspace.config
        self._worker = Worker(workspace, Metrics(workspace), shadow)
        self._history, self._training = Background(self._config), Background(self._config)
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        self._stream: EventStream | None = None
        self._wake = threading.Event()
        self._poll_is_due = self._upkeep_is_due = True
        self._glance_is_due = False
        self._problem: str | None = "Starting."  # why the last poll failed
        self._failures = 0
        self._polled = self._quiet_until = 0.0
        self._beat = time.monotonic()
        self._trained: dict[str, float] = {}
        self.stopping = False

    def run(self) -> None:
        """Until `stopping` is set. The review in hand is finished."""
        config = self._config
        with ExitStack() as stack:
            if config.health.enabled:
                port = stack.enter_context(
                    endpoints(config.health, self._worker.metrics.registry, self.health)
                )
                log.info("Health and metrics are at %s:%d.", config.health.address, port)
            self._scheduler.add_job(self._request_poll, "interval", seconds=config.bot.poll_seconds)
            self._scheduler.add_job(self._request_upkeep, "interval", seconds=_UPKEEP_SECONDS)
            self._scheduler.start()
            stack.callback(self._scheduler.shutdown)
            stack.callback(self._history.stop)
            stack.callback(self._training.stop)
            if config.stream:
                self._stream = stack.enter_context(EventStream(config.stream, self._on_event))
            while not self.stopping:
                self._wake.clear()
                if not self._step():
                    self._wake.wait(_TICK)

    def health(self) -> dict[str, Any]:
        stalled = time.monotonic() - self._beat > _STALLED_SECONDS
        problem = f"No progress for {_STALLED_SECONDS // 60} minutes." if stalled else self._problem
        return {
            "healthy": problem is None,
            "problem": problem,
            "queue": sum(self._workspace.queue.waiting().values()),
            "stream": self._stream and self._stream.connected,
            "training": self._training.busy,
        }

    def _step(self) -> bool:
        """False if there was nothing to do."""
        self._beat = now = time.monotonic()
        if now < self._quiet_until:
            return False
        job = None if self._problem else self._worker.next_job()
        rested = now >= self._polled + (_POLL_GAP_WHEN_BUSY if job else _TICK)
        if rested and (self._poll_is_due or self._glance_is_due):
            self._poll()
            return True
        if self._upkeep_is_due and not self._problem:
            self._start_upkeep()
        # A failure of the site is no fault of the changes, so they wait until a poll works again.
        if job and isinstance(error := self._worker.work(job), GerritError):
            self._quiet_until = time.monotonic() + (error.retry_after or 0)
            self._poll_is_due, self._polled = True, 0
        return job is not None

    def _poll(self) -> None:
        look = poll if self._poll_is_due else glance
        self._poll_is_due = self._glance_is_due = False
        try:
            if self._failures:
                self._workspace.gerrit.reload_credentials()
            look(self._workspace)
        except UserError as error:
            if str(error) != self._problem:
                log.error("The poll failed, and the queue is kept. %s", error)
            self._problem, self._failures, self._poll_is_due = str(error), self._failures + 1, True
            # Tries with a wrong password can lock an account, so those keep to the usual pace.
            pause = self._config.bot.poll_seconds
            if not isinstance(error, Unauthorized):
                pause = min(2 ** min(self._failures - 1, 20), pause)
            self._quiet_until = time.monotonic() + max(pause, getattr(error, "retry_after", None) or 0)
        else:
            if self._failures:
                log.info("The poll works again.")
            self._problem, self._failures = None, 0
        self._polled = time.monotonic()
        self._workspace.ledger.set_problem(self._problem)

    def _start_upkeep(self) -> None:
        self._upkeep_is_due = False
        if not self._history.busy and upkeep.is_due(self._workspace):
            self._history.start(upkeep.keep_history)
        if not self._training.busy:
            recent = {
                name for name, at in self._trained.items() if at > time.time() - _TRAINING_RETRY_SECONDS
            }
            if name := next((name for name in Schedule(self._workspace).due() if name not in recent), None):
                self._trained[name] = time.time()
                self._training.start(partial(_retrain, name))

    def _request_poll(self) -> None:
        self._poll_is_due = True
        self._wake.set()

    def _request_glance(self) -> None:
        self._glance_is_due = True
        self._wake.set()

    def _request_upkeep(self) -> None:
        self._upkeep_is_due = True

    def _on_event(self) -> None:
        self._request_glance()
        for delay in _ECHO_SECONDS:
            at = datetime.now(UTC) + timedelta(seconds=delay)
            self._scheduler.add_job(
                self._request_glance, "date", run_date=at, id=f"echo {delay}", replace_existing=True
            )


def serve_forever(config: Config, shadow: bool = False) -> None:
    """Until SIGTERM or Ctrl-C."""
    with sole_server(config.bot.state_dir), Workspace(config) as workspace:
        daemon = Daemon(workspace, shadow)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: setattr(daemon, "stopping", True))
        try:
            upkeep.check_setup(workspace)
        except Unavailable:
            if not workspace.ledger.time("since"):  # A site that has worked before may only be restarting.
                raise
        if workspace.bundles.given:
            # Built now, so that the first review is as quick as the rest.
            bundle = workspace.bundles.load(workspace.bundles.given)
            _ = bundle.estimator, bundle.reviser
        log.info("Serving %s%s.", workspace.gerrit.url, " in shadow mode" * shadow)
        daemon.run()
        log.info("Stopped.")


def _retrain(name: str, workspace: Workspace) -> None:
    """Only the process that trains imports what training needs."""
    retrain(name, workspace)
