"""`roundzero history`"""

import sys
from pathlib import Path

import click
lazy import msgspec

from bot.cli.options import config_option
lazy from bot.config import load_config
lazy from bot.locate import open_sources
lazy from bot.source import require_reviews


@click.command()
@click.argument("source")
@config_option(required=False)
def history(source: str, config_path: Path | None) -> None:
    """Print a project's changes as JSON lines.

    SOURCE is a git repository with Gerrit's review refs, a clone whose remote is a Gerrit, or a Gerrit URL.

    \b
    Examples:
      roundzero history .
      roundzero history https://gerrit.example.com/shop --config roundzero.ini
    """
    sources = open_sources([source], load_config(config_path) if config_path else None)
    require_reviews(sources)
    rows = [
        {
            "project": opened.project,
            "number": change.number,
            "status": change.status,
            "created": change.created,
            "closed": change.closed,
            "rounds": change.rounds,
            "patch_sets": [
                {"number": p.number, "commit": p.commit, "kind": p.kind} for p in change.patch_sets
            ],
        }
        for opened in sources
        for change in opened.changes
    ]
    sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(rows))
    sys.stdout.flush()
