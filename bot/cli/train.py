"""`roundzero train`"""

from pathlib import Path

import click

from bot.cli.options import FOLDER, cluster_option, config_option, date_option
lazy from bot.bots import without_bots
lazy from bot.config import load_config
lazy from bot.dates import day
lazy from bot.learn import training
lazy from bot.learn.cluster import working_on
lazy from bot.learn.workers import training_group
lazy from bot.local.settings import bundle_folder, clone_of, own_folder
lazy from bot.locate import open_sources
lazy from bot.source import require_reviews
lazy from models.bundle import Bundle, prepare_folder


@click.command()
@click.argument("names", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--model", type=FOLDER, help="Where to write the bundle. Default: .git/roundzero in the clone.")
@date_option("--until", "Learn only what was known before this day.")
@click.option(
    "--minutes",
    type=click.FloatRange(0, 100_000),
    default=10,
    show_default=True,
    help="About how long the Transformer trains.",
)
@click.option("--from", "parent", metavar="BUNDLE", type=Path, help="Continue from this bundle.")
@click.option("--no-personal-features", is_flag=True, help="Learn and keep nothing about people.")
@config_option(required=False)
@cluster_option
def train(
    names: tuple[str, ...],
    model: Path | None,
    until: int | None,
    minutes: float,
    parent: Path | None,
    no_personal_features: bool,
    config_path: Path | None,
    cluster: str | None,
) -> None:
    """Learn from review history, and write a bundle.

    SOURCE is a git repository with Gerrit's review refs, a clone whose remote is a Gerrit, or a Gerrit URL.
    Repositories without reviews may be added, for their commits.

    \b
    Examples:
      roundzero train .
      roundzero train shop.git tools.git --model model --until 2024-01-01
      roundzero train small.git --from model --model small-model --minutes 2
    """
    with training_group() as leads:
        if not leads:
            return
        config = load_config(config_path) if config_path else None
        personal = not no_personal_features and (config is None or config.learning.personal_features)
        folder = model or own_folder(clone_of(names[0]))
        earlier = Bundle.load(parent) if parent else None
        sources = without_bots(open_sources(names, config), config)
        require_reviews(sources)
        prepare_folder(folder)
        with working_on(cluster):
            bundle = training.train(sources, until=until, minutes=minutes, parent=earlier, personal=personal)
        bundle.save(folder)
    click.echo(f"Wrote {folder}, from history up to {day(bundle.manifest.until)}.")
    click.echo("\n".join(bundle.manifest.summary))
    if not model and (used := bundle_folder(clone_of(names[0]))) != folder:
        click.echo(f"`check` still uses {used}, until you run `git config --unset roundzero.model`.")
    projects = ", ".join(project.name for project in bundle.manifest.projects)
    click.echo(f"The bundle can reveal code and comments of {projects}. Share it only with their readers.")
