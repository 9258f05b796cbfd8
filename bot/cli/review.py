"""`roundzero review`"""

from pathlib import Path

import click

from bot.cli.options import config_option
lazy from bot.config import load_config
lazy from bot.service.by_hand import as_text, review_by_hand
lazy from bot.service.workspace import Workspace


@click.command()
@click.argument("change")
@config_option()
@click.option("--post", is_flag=True, help="Post the review. What the change already holds is not repeated.")
@click.option("--suggest", is_flag=True, help="The best suggestions, whatever their confidence.")
def review(change: str, config_path: Path, post: bool, suggest: bool) -> None:
    """Review one change on Gerrit, and print what the bot would post.

    CHANGE is its number, its URL, PROJECT~NUMBER or its Change-Id.

    \b
    Examples:
      roundzero review 1234 --config roundzero.ini            see the review
      roundzero review 1234 --config roundzero.ini --suggest  as after `/roundzero suggest`
      roundzero review 1234 --config roundzero.ini --post     post it
    """
    with Workspace(load_config(config_path)) as workspace:
        posts = review_by_hand(workspace, change, suggest=suggest, post=post)
    click.echo("\n\n".join(map(as_text, posts)), nl=bool(posts))
    if not posts:
        click.echo(
            "Nothing new to post: it has its review, or is a merge, a revert or a cherry-pick.", err=True
        )
    else:
        click.echo("\nPosted." if post else "\nNot posted. Add --post to post it.", err=True)
