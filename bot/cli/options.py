"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from bot.dates import parse_time

FOLDER = click.Path(file_okay=False, path_type=Path)


def _date(text: str) -> int:
    try:
        return parse_time(text)
    except ValueError:
        raise ValueError(f"{text!r} is no date. Write it as 2024-01-31.") from None


def date_option[F: Callable[..., Any]](name: str, help: str, *, required: bool = False) -> Callable[[F], F]:
    """Gives seconds since the epoch."""
    return click.option(
        name, type=_date, metavar="DATE", required=required, help=f"{help} UTC, as 2024-01-31."
    )


def config_option[F: Callable[..., Any]](*, required: bool = True) -> Callable[[F], F]:
    """Gives `config_path`."""
    return click.option(
        "--config",
        "config_path",
        type=click.Path(dir_okay=False, path_type=Path),
        envvar="ROUNDZERO_CONFIG",
        required=required,
        help="The INI file with Gerrit's URL and credentials.",
    )


model_option = click.option(
    "--model",
    type=FOLDER,
    envvar="ROUNDZERO_MODEL",
    help="The bundle's folder. Default: `git config roundzero.model`, or what `train .` wrote.",
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="A Dask scheduler to work on. Its workers must see the same paths."
)
