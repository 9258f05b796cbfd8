"""One poll and all the work that it finds, for cron jobs, trials and tests."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from bot.config import Config
from bot.gerrit.errors import Unauthorized
from bot.service import upkeep
from bot.service.ledger import sole_server
from bot.service.metrics import Metrics
from bot.service.poller import poll
from bot.service.schedule import Schedule
from bot.service.worker import Worker
from bot.service.workspace import Workspace
from models.errors import UserError
lazy from bot.service.retraining import retrain

_ATTEMPTS = 3  # A change that fails more often waits for the next run.


def serve_once(config: Config, shadow: bool = False) -> None:
    with sole_server(config.bot.state_dir), Workspace(config) as workspace:
        visible = upkeep.check_setup(workspace)
        worker = Worker(workspace, Metrics(workspace), shadow)
        workspace.queue.retry_now(parked=False)
        poll(workspace)
        # Every run sweeps the project that has waited longest, even if its hour is not up.
        upkeep.read_project(workspace, workspace.projects.all()[0].name)
        _drain(worker)
        upkeep.keep_history(workspace)
        if not workspace.projects.ready():
            first = workspace.projects.all()[0]
            raise UserError(f"The history of {first.name} cannot be read. {first.problem}")
        _drain(worker)
        tried: set[str] = set()
        while name := next((name for name in Schedule(workspace).due() if name not in tried), None):
            tried.add(name)
            retrain(name, workspace)
            _drain(worker)
        if tried and not any(workspace.bundles.in_use(workspace.bundles.name(p)) for p in visible):
            note = workspace.projects.trainings()[min(tried)].note
            raise UserError(
                f"No bundle is in {config.bot.model}, and none came of the site's history. {note}"
            )


def _drain(worker: Worker) -> None:
    while True:
        if job := worker.next_job():
            with _sigterm_deferred():
                error = worker.work(job)
            if isinstance(error, Unauthorized):
                raise error
            time.sleep(min(getattr(error, "retry_after", None) or 0, 60))
        elif soon := worker.workspace.queue.soonest(worker.ready_projects(), _ATTEMPTS):
            time.sleep(max(soon - time.time(), 0))
        else:
            return


@contextmanager
def _sigterm_deferred() -> Iterator[None]:
    received = []
    usual = signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)
        for number in received:
            signal.raise_signal(number)
