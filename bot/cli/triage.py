"""`roundzero triage`."""

import logging
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import click
lazy from rich.console import Console

from bot.cli.options import config_option, model_option
from bot.cli.visit_options import bot_option, url_option
from models.errors import UserError
lazy from bot.gerrit.errors import Rejected
lazy from bot.git.repository import Repository
lazy from bot.local.settings import bundle_folder
lazy from bot.local.visit import Visit, visit
lazy from bot.report.triage import as_csv, as_html, as_json, show_table
lazy from bot.triage.estimates import estimate_here
lazy from bot.triage.listing import WAITING_FOR_ME, as_rows, open_changes
lazy from bot.triage.order import in_order
lazy from models.bundle import MANIFEST

log = logging.getLogger(__name__)


# A term can start with a minus, as -is:wip and -hashtag:x do.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("terms", metavar="[QUERY]...", nargs=-1)
@config_option(required=False)
@url_option
@bot_option
@model_option
@click.option(
    "--format",
    "output",
    type=click.Choice(["table", "json", "csv", "html"]),
    default="table",
    show_default=True,
)
@click.option(
    "--limit", type=click.IntRange(1), default=1000, show_default=True, help="The most changes to list."
)
def triage(
    terms: tuple[str, ...],
    config_path: Path | None,
    url: str | None,
    bot: str | None,
    model: Path | None,
    output: str,
    limit: int,
) -> None:
    """List open changes, with the quick wins and long waits first.

    By default, those that wait for you. QUERY is in Gerrit's search syntax. Estimates are read from the
    bot's posts; a bundle, if there is one, estimates the rest.

    \b
    Examples:
      roundzero triage
      roundzero triage project:tools branch:main
      roundzero triage --url https://review.example.com --format html > today.html
    """
    _refuse_options(terms)
    clone = None
    with suppress(UserError):
        clone = Repository.find(Path.cwd())
    here, now = visit(config_path, url, clone, bot), int(time.time())
    query, wanted = (" ".join(terms), _any_project) if any(terms) else _default_search(here)
    try:
        changes = open_changes(here.gerrit, query, limit, wanted)
    except Rejected as error:
        raise UserError(f"{error} Try the query in Gerrit's search box.") from None
    estimate = partial(estimate_here, here.gerrit, model or _own_bundle(here, clone))
    rows = in_order(as_rows(here.gerrit, here.trust, changes, estimate, now))
    if not rows:
        log.warning("No open change matches %s. For others, give a query such as project:NAME.", query)
    if output == "table":
        show_table(Console(highlight=False), rows)
    else:
        text = (
            as_json(rows)
            if output == "json"
            else as_csv(rows)
            if output == "csv"
            else as_html(rows, query, now)
        )
        sys.stdout.buffer.write(text.encode())


def _refuse_options(terms: tuple[str, ...]) -> None:
    ctx = click.get_current_context()
    if "-h" in terms:
        click.echo(ctx.get_help())
        ctx.exit()
    if option := next((term for term in terms if term.startswith("--")), None):
        raise click.NoSuchOption(option, ctx=ctx)


def _any_project(project: str) -> bool:
    return True


def _default_search(here: Visit) -> tuple[str, Callable[[str], bool]]:
    if not here.gerrit.credentials:
        raise UserError(
            f"To see what waits for you at {here.gerrit.url}, give git's credential helper or ~/.netrc your "
            "HTTP password. Or give a query, such as project:NAME."
        )
    if here.config and here.config.has_bot and here.gerrit.me().is_service:  # Nothing waits for the bot.
        return "-is:wip", here.config.watches
    return WAITING_FOR_ME, _any_project


def _own_bundle(here: Visit, clone: Repository | None) -> Path | None:
    folders = [here.config.bot.model] if here.config and here.config.has_bot else []
    folders += [bundle_folder(clone)] if clone else []
    return next((folder for folder in folders if (folder / MANIFEST).is_file()), None)
