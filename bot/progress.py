"""Progress on standard error: a bar on a terminal, and lines for a log that asks for them."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
lazy from rich.progress import Progress, TimeElapsedColumn

log = logging.getLogger(__name__)
stderr = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes how much is done so far."""
    logged = time.monotonic()
    log.info("%s", description)
    columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
    with Progress(
        *columns, console=stderr, transient=True, disable=not stderr.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task(description.replace("[", r"\["), total=total)

        def report(done: float) -> None:
            nonlocal logged
            bar.update(task, completed=done)
            if total and time.monotonic() - logged > _SECONDS_BETWEEN_LINES:
                logged = time.monotonic()
                log.info("%s: %.0f%%", description, 100 * done / total)

        yield report
