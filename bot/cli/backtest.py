"""`roundzero backtest`"""

from pathlib import Path
lazy from dataclasses import replace

import click

from bot.cli.options import FOLDER, cluster_option, config_option, date_option, model_option
lazy from bot.bots import without_bots
lazy from bot.config import load_config
lazy from bot.learn import replay
lazy from bot.learn.cluster import working_on
lazy from bot.local.settings import bundle_folder, clone_of
lazy from bot.locate import open_source
lazy from bot.report.backtest import write_backtest
lazy from bot.settings import ProjectSettings
lazy from bot.source import require_reviews
lazy from models.bundle import Bundle


@click.command()
@click.argument("name", metavar="SOURCE")
@model_option
@date_option("--since", "Replay changes created from this day on.", required=True)
@date_option("--until", "Replay changes created before this day.")
@click.option("--out", type=FOLDER, required=True, help="The folder for report.html and the JSON files.")
@config_option(required=False)
@cluster_option
def backtest(
    name: str,
    model: Path | None,
    since: int,
    until: int | None,
    out: Path,
    config_path: Path | None,
    cluster: str | None,
) -> None:
    """Show what the bot would have posted on past changes.

    The bundle must know nothing of them. With --config, the project's settings apply, but no opt-outs.

    \b
    Example:
      roundzero train shop.git --model model --until 2024-01-01
      roundzero backtest shop.git --model model --since 2024-01-01 --out report
    """
    config = load_config(config_path) if config_path else None
    bundle = Bundle.load(model or bundle_folder(clone_of(name)))
    [source] = without_bots([open_source(name, config)], config)
    require_reviews([source])
    settings = config.project(source.project) if config else ProjectSettings()
    source = replace(
        source, project=bundle.project(source.repository.roots(), source.project) or source.project
    )
    out.mkdir(parents=True, exist_ok=True)
    with working_on(cluster):
        results = replay.backtest(source, bundle, settings, since, until)
    click.echo(write_backtest(results, out))
    click.echo(f"The report is {out / 'report.html'}.")
