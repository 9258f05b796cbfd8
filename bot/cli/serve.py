"""`roundzero serve`"""

from pathlib import Path

import click

from bot.cli.options import config_option
lazy from bot.config import load_config
lazy from bot.service.daemon import serve_forever
lazy from bot.service.logs import configure
lazy from bot.service.once import serve_once


@click.command()
@config_option()
@click.option("--once", is_flag=True, help="Poll once, finish that work and exit.")
@click.option("--shadow", is_flag=True, help="Post nothing, and record what would have been posted.")
def serve(config_path: Path, once: bool, shadow: bool) -> None:
    """Run the bot.

    It reviews what is uploaded from its first start on. Set [bot] backlog_days to reach further back.
    With no bundle at [bot] model, it trains one for each project from the site.

    \b
    Examples:
      roundzero serve --config roundzero.ini --shadow  try it in silence, then read `roundzero status`
      roundzero serve --config roundzero.ini           run until SIGTERM or Ctrl-C
      roundzero serve --config roundzero.ini --once    for cron
    """
    config = load_config(config_path)
    configure(config.log)
    (serve_once if once else serve_forever)(config, shadow)
