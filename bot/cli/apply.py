"""`roundzero apply`."""

import sys
from pathlib import Path

import click

from bot.cli.options import config_option
from bot.cli.visit_options import bot_option, url_option
lazy from bot.gerrit.fixes import posted_fixes
lazy from bot.git.repository import Repository
lazy from bot.local.apply import apply_suggestions
lazy from bot.local.checked_out import local_commit
lazy from bot.local.visit import visit
lazy from models.numbers import counted


@click.command()
@click.argument("name", metavar="CHANGE")
@config_option(required=False)
@url_option
@bot_option
@click.option("--reviewers", is_flag=True, help="Take people's suggested edits too, not only the bot's.")
@click.option("--answered", is_flag=True, help="Take those too that the owner answered with more than Done.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask for each fix on a terminal.")
def apply(
    name: str,
    config_path: Path | None,
    url: str | None,
    bot: str | None,
    reviewers: bool,
    answered: bool,
    yes: bool,
) -> None:
    """Bring the fixes posted on a change into your working tree.

    CHANGE is a number, URL or Change-Id, and must be checked out, alone or in a stack. Lines that differ from
    the ones reviewed are never overwritten, and nothing is staged or committed.

    \b
    Examples:
      roundzero apply 1234
      roundzero apply 1234 --reviewers --yes
    """
    clone = Repository.find(Path.cwd())
    here = visit(config_path, url, clone, bot)
    change = here.gerrit.find_change(name, ["ALL_REVISIONS"])
    commit = local_commit(clone, change)
    fixes = [*posted_fixes(here.gerrit, here.trust, change, reviewers=reviewers, answered=answered)]
    ask = sys.stdin.isatty() and not yes
    applied = sum(len(apply_suggestions(clone, [fix], {fix.path: reviewed}, ask)) for fix, reviewed in fixes)
    if not fixes:
        click.echo(f"No suggestion to apply on change {change.number}.")
        return
    click.echo(f"Applied {applied} of {counted(len(fixes), 'suggestion')} on change {change.number}.")
    if applied and commit == clone.resolve("HEAD"):
        click.echo("Look with `git diff`, then add them to the change with `git commit --amend`.")
    elif applied:
        click.echo(
            f"Look with `git diff`, then add them to the change with `git commit --fixup={commit[:12]}` and "
            f"`git rebase -i --autosquash {commit[:12]}^`."
        )
