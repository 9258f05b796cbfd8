"""`roundzero demo`"""

from pathlib import Path

import click
lazy from rich.console import Console
lazy from rich.panel import Panel
lazy from rich.text import Text

from bot.cli.options import FOLDER
lazy from bot.demo.gerrit_jars import missing_tools
lazy from bot.demo.tour import demo_repository, learn_and_replay, review_on_gerrit
lazy from bot.local.check import check_patches, load_stack
lazy from bot.progress import stderr
lazy from bot.report.terminal import show_review
lazy from bot.review import DEFAULT_CANDIDATES


@click.command()
@click.option("--out", type=FOLDER, default="roundzero-demo", show_default=True, help="Where its files go.")
@click.option("--gerrit", is_flag=True, help="Post to a real, throwaway Gerrit. Needs Java 25 and Maven.")
def demo(out: Path, gerrit: bool) -> None:
    """See it work on a generated history.

    \b
    Examples:
      roundzero demo
      roundzero demo --gerrit
    """
    if gerrit and (reason := missing_tools()):
        raise click.ClickException(reason)
    repository = demo_repository(out / "repo")
    stderr.print("Learning from generated reviews. This takes about a minute.")
    bundle = learn_and_replay(repository, out)
    if gerrit:
        for place, text in review_on_gerrit(repository, out / "model"):
            Console().print(Panel(Text(text), title=Text(place), title_align="left"))
    else:
        patches = load_stack(repository, "HEAD")
        (checked,) = check_patches(repository, patches, bundle, committed=True, candidates=DEFAULT_CANDIDATES)
        show_review(Console(soft_wrap=True), checked.title, checked.review)
    click.echo("\nThis history is generated: it shows how roundzero works, not how well.")
    click.echo(f"Open {out / 'report.html'}, or run `roundzero check --apply` in {out / 'repo'}.")
