"""The `roundzero` command, and the one boundary that turns failures into messages."""

import logging
import sys
from importlib import import_module
lazy import traceback

import click

from models.errors import UserError
lazy from bot.cache import cache_dir

COMMANDS = (
    *("demo", "check", "apply", "triage"),
    *("train", "backtest", "history", "study"),
    *("init", "doctor", "review", "serve", "status"),
)
EXIT_USER_ERROR, EXIT_BUG, EXIT_INTERRUPTED = 2, 3, 130


class Commands(click.Group):
    """Each command is the function of its name in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"bot.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="roundzero")
def roundzero() -> None:
    """The review round before the first human one, learned from your Gerrit's own history.

    \b
    Examples:
      roundzero demo                 see it work on a generated history
      roundzero train .              learn from this clone's Gerrit
      roundzero check                review your last commit
      roundzero serve --config FILE  run the bot
    """


def main() -> None:
    logging.basicConfig(format="roundzero: %(message)s", level=logging.WARNING)
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    try:
        status = roundzero.main(arguments, prog_name="roundzero", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return EXIT_USER_ERROR
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "roundzero"
        return _fail(f"{error.format_message()} See `{command} --help`.", EXIT_USER_ERROR)
    except (UserError, click.ClickException) as error:
        return _fail(str(error), EXIT_USER_ERROR)
    except click.Abort:
        return _fail("Interrupted.", EXIT_INTERRUPTED)
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            return _fail(
                f"{error.strerror}: {error.filename}" if error.filename else error.strerror, EXIT_USER_ERROR
            )
        report = cache_dir() / "crash.log"
        report.write_text(traceback.format_exc())
        return _fail(f"This is a bug ({type(error).__name__}). Please report it, with {report}.", EXIT_BUG)
    return status if isinstance(status, int) else 0


def _fail(message: str, status: int) -> int:
    click.echo(f"roundzero: {' '.join(message.splitlines())}", err=True)
    return status
