"""Times the commands on two generated histories, one ten times the other."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.commands import Cost, run_roundzero
from bot.dates import day
from bot.demo.history import generate
from bot.git.history import change_ref
from bot.git.repository import Repository
from models.bundle import Bundle

_REPLAYED_SHARE = 0.02


def measure(changes: int, folder: Path) -> dict[str, Cost]:
    kept = folder.parent / f"history-{changes}"
    repository = Repository(kept) if kept.exists() else generate(kept, changes)
    first_replayed = repository.resolve(change_ref(round(changes * (1 - _REPLAYED_SHARE)), 1))
    cut_off = day(repository.commits([first_replayed])[first_replayed].committed)
    model = ("--model", folder / "model")
    commands = {
        "`history`": ("history", "."),
        "`history` again": ("history", "."),
        "`train --minutes 0.1`": ("train", ".", *model, "--until", cut_off, "--minutes", 0.1),
        "`backtest`, the last 2%": ("backtest", ".", *model, "--since", cut_off, "--out", folder / "out"),
        "`check`": ("check", *model),
    }
    costs = {
        name: run_roundzero(*words, cache=folder, cwd=repository.path) for name, words in commands.items()
    }
    [project] = Bundle.load(folder / "model").manifest.projects
    if project.changes < changes * (1 - 2 * _REPLAYED_SHARE):
        raise click.ClickException(f"`train` learned from only {project.changes:,} changes of {kept}.")
    return costs


@click.command(help=__doc__)
@click.option("--changes", default=12_000, show_default=True, help="The size of the smaller.")
@click.option(
    "--folder", type=Path, required=True, help="Keeps the histories, which take minutes to generate."
)
def main(changes: int, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    costs = []
    for size in (changes, changes * 10):
        with TemporaryDirectory(dir=folder.absolute()) as scratch:
            costs.append(measure(size, Path(scratch)))
    small, large = costs
    click.echo(f"| Command | {changes:,} changes | {changes * 10:,} changes | Ratio |\n|---|---|---|---|")
    for name in small:
        cells = (str(cost) for cost in (small[name], large[name]))
        click.echo(f"| {name} | {' | '.join(cells)} | {large[name].seconds / small[name].seconds:.1f} |")


if __name__ == "__main__":
    main()
