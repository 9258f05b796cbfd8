"""`roundzero doctor`"""

from pathlib import Path

import click

from bot.cli.options import config_option
from models.errors import UserError
lazy from bot.config import load_config
lazy from bot.doctor import examine

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}


@click.command()
@config_option()
def doctor(config_path: Path) -> None:
    """Test a config against its Gerrit, and say how to mend each failure.

    It tests the URL, credentials, permissions, review refs, event stream, state folder, bundle and device,
    and changes nothing on Gerrit. Run it as the user that runs the bot.

    \b
    Example:
      roundzero doctor --config roundzero.ini
    """
    failed = []
    for check, verdict, text in examine(load_config(config_path)):
        click.echo(f"{click.style(f'{verdict:8}', fg=_COLOURS[verdict])} {check:12} {text}")
        if verdict == "failed":
            failed.append(f"{check}: {text}")
    if failed:
        raise UserError(f"Failed checks: {len(failed)}. The first is {failed[0]}")
