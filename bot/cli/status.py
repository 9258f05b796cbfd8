"""`roundzero status`"""

from pathlib import Path

import click
lazy import msgspec

from bot.cli.options import config_option
lazy from bot.config import load_config
lazy from bot.service.ledger import Ledger
lazy from bot.service.queue import Queue
lazy from bot.service.status import read_status
lazy from bot.service.status_text import show_status


@click.command()
@config_option()
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--retry", is_flag=True, help="Queue the failed and parked changes again.")
def status(config_path: Path, form: str, retry: bool) -> None:
    """Show the bot's queue, failures, models and live precision.

    It reads only the state on disk, so it works while Gerrit or the bot is down.

    \b
    Examples:
      roundzero status --config roundzero.ini
      roundzero status --config roundzero.ini --retry  after mending what made changes fail
    """
    config = load_config(config_path)
    with Ledger(config.bot.state_dir) as ledger:
        if retry:
            click.echo(f"Changes queued again: {Queue(ledger).retry_now(parked=True)}.", err=True)
        report = read_status(config, ledger)
    if form == "json":
        click.echo(msgspec.json.format(msgspec.json.encode(report)))
    else:
        show_status(report)
