"""`roundzero init`"""

import os
import shlex
from pathlib import Path

import click
lazy from platformdirs import user_state_path

from models.errors import UserError
lazy from bot.config import load_config, site_url
lazy from bot.ini import quoted_value
lazy from bot.settings import PASSWORD_VARIABLE

_TEMPLATE = """\
# config.example.ini and docs/configuration.md describe the other keys.
[gerrit]
url = {url}
username = {username}
{password}

[bot]
projects = {projects}
state_dir = {state_dir}
# In shadow mode the bot records its reviews and posts nothing.
shadow = {shadow}
"""


def _url(text: str) -> str:
    try:
        return site_url(text.strip())
    except UserError as error:
        raise click.BadParameter(str(error)) from None


def _new_file(context: click.Context, _: click.Parameter, path: Path) -> Path:
    if path.exists():
        raise UserError(f"{path} exists. Edit it, remove it, or name another file with --config.")
    if not path.parent.is_dir():
        raise UserError(f"{path.parent} is no folder. Make it, or name another file with --config.")
    return path


@click.command()
@click.option(
    "--config",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    default="roundzero.ini",
    envvar="ROUNDZERO_CONFIG",
    show_default=True,
    callback=_new_file,
    is_eager=True,
    help="The file to write.",
)
@click.option("--url", type=_url, metavar="URL", prompt="Gerrit's URL", help="With its sub-path, if any.")
@click.option("--username", prompt="The bot's username", default="roundzero", help="The bot's account.")
@click.option(
    "--projects", prompt="Projects to review (names or patterns, with commas)", help="Such as tools/*."
)
@click.option(
    "--state-dir",
    type=click.Path(file_okay=False, path_type=Path),
    prompt="Folder for the bot's state",
    default=lambda: user_state_path("roundzero"),
    help="For the ledger, mirrors and models.",
)
@click.option(
    "--shadow/--no-shadow",
    default=True,
    prompt="Start in shadow mode, which posts nothing?",
    help="Record reviews, and post none.",
)
@click.option(
    "--password-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Refer to this file, and do not ask.",
)
def init(
    path: Path,
    url: str,
    username: str,
    projects: str,
    state_dir: Path,
    shadow: bool,
    password_file: Path | None,
) -> None:
    """Ask a few questions, and write a config that only you can read.

    It does not ask for the password if ROUNDZERO_PASSWORD is set.

    \b
    Examples:
      roundzero init
      roundzero init --config /etc/roundzero/roundzero.ini --url https://review.example.com
    """
    password = f"# The password comes from the variable {PASSWORD_VARIABLE}."
    if password_file:
        password = f"password_file = {quoted_value(str(password_file.expanduser().absolute()))}"
    elif not os.environ.get(PASSWORD_VARIABLE):
        typed = click.prompt(f"The HTTP password or token of {username}", hide_input=True)
        password = f"password = {quoted_value(typed.strip())}"
    text = _TEMPLATE.format(
        url=url,
        username=username,
        password=password,
        projects=projects,
        state_dir=quoted_value(str(state_dir.expanduser().absolute())),
        shadow="yes" if shadow else "no",
    )
    path.touch(mode=0o600, exist_ok=False)
    try:
        path.write_text(text, encoding="utf-8")
        load_config(path)
    except BaseException:
        path.unlink()
        raise
    config = f"--config {shlex.quote(str(path))}"
    click.echo(
        f"Wrote {path}. Test it, then run the bot:\n  roundzero doctor {config}\n  roundzero serve {config}"
    )
