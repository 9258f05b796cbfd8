"""The state of the service, for a person at a terminal."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from rich.console import Console
from rich.table import Table

from bot.dates import day
from bot.report.terminal import plain
from bot.service.status import FailedChange, Model, Status
from models.numbers import counted, percent

_SUBJECTS = {"upload": "on upload", "comment": "under comments", "request": "on request"}
_NAMES_SHOWN = 3


def show_status(status: Status) -> None:
    console = Console(markup=False, highlight=False)
    for line in _overview(status):
        console.print(plain(line), soft_wrap=True)
    sections = {
        "Failures": [_failure(f) for f in status.failures],
        "Unreadable projects": [f"{project}: {problem}" for project, problem in status.unreadable.items()],
        "Models": [_model(model) for model in status.models],
        "Training": [f"{name}: {note}" for name, note in status.trainings.items()],
        "Stopped until the next training": [
            f"{s.project}: {s.kind} {_SUBJECTS[s.trigger]}: {s.reason}." for s in status.stopped
        ],
    }
    for title, lines in sections.items():
        if lines:
            console.print(f"\n{title}", style="bold")
            console.print("\n".join(f"  {plain(line)}" for line in lines), soft_wrap=True)
    if status.outcomes:
        console.print("\nLive precision (suggestions that were made, estimates that came true)", style="bold")
        console.print(_outcomes(status))


def _overview(status: Status) -> Iterator[str]:
    polled = status.last_poll and f"{datetime.fromtimestamp(status.last_poll, UTC):%Y-%m-%d %H:%M:%S} UTC"
    yield f"The bot is {'running' if status.running else 'not running'}. Last poll: {polled or 'never'}."
    if status.problem:
        yield f"The last poll failed. {status.problem}"
    where = f" in {_names(list(status.queue))}" if status.queue else ""
    parked = sum(failure.parked for failure in status.failures)
    retry = " `roundzero status --retry` queues them again." if parked else ""
    yield f"Queue: {counted(sum(status.queue.values()), 'change')}{where}. Parked: {parked}.{retry}"
    yield f"History: {status.projects_read:,} of {counted(status.projects, 'project')} read."


def _failure(failure: FailedChange) -> str:
    state = "parked" if failure.parked else "backing off"
    return f"{failure.change}: {state} after {counted(failure.attempts, 'attempt')}. {failure.error}"


def _model(model: Model) -> str:
    if not model.folder or not model.created:
        return f"{_names(model.projects)}: no bundle yet, so reviews wait."
    silent = " or ".join(_SUBJECTS[trigger] for trigger in model.silent)
    note = f" No suggestions {silent}: history cannot show the precision that is set." if silent else ""
    return f"{_names(model.projects)}: {model.folder}, trained on {day(model.created)}.{note}"


def _outcomes(status: Status) -> Table:
    table = Table("Project", "What", box=None, padding=(0, 0, 0, 2))
    for heading in ("Posted", "Decided", "Right", "Share"):
        table.add_column(heading, justify="right")
    for tally in status.outcomes:
        subject = f"suggestions {_SUBJECTS[tally.subject]}" if tally.subject in _SUBJECTS else "estimates"
        counts = (f"{count:,}" for count in (tally.posted, tally.decided, tally.right))
        share = percent(tally.right / tally.decided) if tally.decided else ""
        table.add_row(plain(tally.project), subject + " (shadow)" * tally.shadow, *counts, share)
    return table


def _names(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
