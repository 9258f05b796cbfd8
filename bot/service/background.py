"""Long work in a process of its own, so that reviews go on and a stop need not wait for it."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess

from bot.config import Config
from bot.service import logs
from bot.service.workspace import Workspace
from models.errors import UserError

log = logging.getLogger(__name__)


class Background:
    """One task at a time. It reports through the ledger and the log."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._process: BaseProcess | None = None

    @property
    def busy(self) -> bool:
        return self._process is not None and self._process.is_alive()

    def start(self, task: Callable[[Workspace], object]) -> None:
        self._process = multiprocessing.get_context("spawn").Process(target=_run, args=(self._config, task))
        self._process.start()

    def stop(self) -> None:
        if self.busy and self._process and self._process.pid:
            self._process.terminate()
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGTERM)
            self._process.join()


def _run(config: Config, task: Callable[[Workspace], object]) -> None:
    # A process group of its own, so that git and joblib's workers end with it.
    os.setpgid(0, 0)
    os.nice(10)
    # When its workers are ended, joblib's cleaner frees their locks, and need not say so in the log.
    os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"
    threading.Thread(target=_end_with_parent, daemon=True).start()
    logs.configure(config.log)
    try:
        with Workspace(config) as workspace:
            task(workspace)
    except UserError as error:
        log.warning("%s", error)
    except Exception:
        log.exception("This is a bug. Please report it.")


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.killpg(0, signal.SIGTERM)
