"""`roundzero study`"""

lazy from pathlib import Path

import click
lazy import msgspec
lazy from rich.console import Console
lazy from rich.table import Table

from bot.cli.options import config_option
from bot.cli.study_autotransform import autotransform
lazy from bot.bots import without_bots
lazy from bot.config import load_config
lazy from bot.learn.pmcost_study import Result, run_studies
lazy from bot.locate import open_sources

STUDIES = (
    "headline",
    "classifiers",
    "groups",
    "features",
    "steps",
    "newcomers",
    "regression",
    "cross-project",
)
_MOST_COLUMNS = 8


@click.group(commands=[autotransform])
def study() -> None:
    """Rerun the papers' experiments on your own history.

    \b
    Examples:
      roundzero study pmcost shop.git
      roundzero study autotransform shop.git --minutes 2
    """


@study.command()
@click.argument("names", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--only",
    type=click.Choice(STUDIES),
    multiple=True,
    default=STUDIES,
    help="Run this study. May be repeated.",
)
@click.option(
    "--also",
    metavar="SOURCE",
    multiple=True,
    help="A history that roundzero's model learns from too. May be repeated.",
)
@click.option(
    "--every-patch-set", is_flag=True, help="Count rebases and edited messages as rounds, as the paper does."
)
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text", show_default=True)
@config_option(required=False)
def pmcost(
    names: tuple[str, ...],
    only: tuple[str, ...],
    also: tuple[str, ...],
    every_patch_set: bool,
    style: str,
    config_path: Path | None,
) -> None:
    """Rerun the PMCost paper's studies of review rounds, beside roundzero's own model.

    Merged changes are cut into six equal blocks by upload. Each of the last five is tested on models fitted
    to what was merged before it starts. JSON comes as one line for each row of a table.

    \b
    Examples:
      roundzero study pmcost shop.git tools.git
      roundzero study pmcost shop.git --only headline --also tools.git
    """
    config = load_config(config_path) if config_path else None
    sources = without_bots(open_sources(names, config), config)
    others = without_bots(open_sources(also, config), config)
    for result in run_studies(sources, only, also=others, every_patch_set=every_patch_set):
        if style == "text":
            Console(markup=False, highlight=False, emoji=False).print(_table(result), "")
        else:
            for row in result.rows:
                click.echo(msgspec.json.encode({"project": result.project, "study": result.study} | row))


def _table(result: Result) -> Table:
    keys = list(dict.fromkeys(key for row in result.rows for key in row))
    cells = [keys, *([_cell(row.get(key)) for key in keys] for row in result.rows)]
    if len(keys) > _MOST_COLUMNS:
        cells = [list(column) for column in zip(*cells, strict=True)]
    table = Table(*cells[0], title=f"{result.project}: {result.study}", title_justify="left", box=None)
    for row in cells[1:]:
        table.add_row(*row)
    return table


def _cell(value: str | float | None) -> str:
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
