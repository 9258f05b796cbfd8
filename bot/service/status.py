"""The state of the service, as `status` shows it."""

from msgspec import Struct

from bot.config import Config
from bot.service.bundles import Bundles, label
from bot.service.ledger import Ledger, is_served
from bot.service.outcomes import Outcomes, Stop, Tally
from bot.service.projects import IN_TRAINING, Projects
from bot.service.queue import Queue
from models.findings import DEFAULT_PRECISION, Trigger


class FailedChange(Struct):
    change: str
    attempts: int
    parked: bool
    error: str


class Model(Struct):
    projects: list[str]
    folder: str | None  # None while there is no bundle
    created: int | None = None
    # Triggers on which nothing is posted unasked, since history cannot show the precision that is set.
    silent: list[Trigger] = []


class Status(Struct):
    running: bool
    last_poll: float | None
    problem: str | None
    queue: dict[str, int]  # by project
    failures: list[FailedChange]
    projects: int
    projects_read: int
    unreadable: dict[str, str]
    models: list[Model]
    trainings: dict[str, str]
    outcomes: list[Tally]
    stopped: list[Stop]


def read_status(config: Config, ledger: Ledger) -> Status:
    queue, outcomes, projects = Queue(ledger), Outcomes(ledger), Projects(ledger).all()
    running = is_served(config.bot.state_dir)
    notes = {label(name): training.note for name, training in Projects(ledger).trainings().items()}
    if not running:
        notes |= {name: "Interrupted." for name, note in notes.items() if note.startswith(IN_TRAINING)}
    return Status(
        running=running,
        last_poll=ledger.time("polled"),
        problem=ledger.problem(),
        queue=queue.waiting(),
        failures=[FailedChange(str(f.key), f.attempts, f.due is None, f.error) for f in queue.failures()],
        projects=len(projects),
        projects_read=sum(project.ready for project in projects),
        unreadable={project.name: project.problem for project in projects if project.problem},
        models=_models(config, sorted(project.name for project in projects if project.ready)),
        trainings=notes,
        outcomes=outcomes.tallies(),
        stopped=outcomes.stops(),
    )


def _models(config: Config, projects: list[str]) -> list[Model]:
    bundles = Bundles(config)
    models: dict[tuple[object, ...], Model] = {}
    for project in projects:
        model = Model([], None)
        if folder := bundles.in_use(bundles.name(project)):
            bundle, settings = bundles.load(folder), config.project(project)
            silent = [
                t for t in DEFAULT_PRECISION if bundle.reviser.threshold(t, settings.precision(t)) is None
            ]
            model = Model([], str(folder), bundle.manifest.created, silent)
        models.setdefault((model.folder, *model.silent), model).projects.append(project)
    return list(models.values())
