"""Options of the commands that read Gerrit on the user's own account."""

import click

url_option = click.option(
    "--url",
    metavar="URL",
    envvar="ROUNDZERO_URL",
    help="The Gerrit. Default: the config's, else this clone's.",
)
bot_option = click.option(
    "--bot",
    metavar="ACCOUNT",
    help="The bot's username, email or number. Default: `git config roundzero.bot`, else any service user.",
)
