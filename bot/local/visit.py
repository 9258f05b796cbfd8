"""A person's own way to their Gerrit, which needs nothing of the bot's."""

from dataclasses import dataclass
from pathlib import Path

from bot.config import Config, load_config
from bot.gerrit.client import Gerrit
from bot.gerrit.trust import Trust
from bot.git.repository import Repository
from models.errors import UserError
lazy from bot.locate import gerrit_of_clone, site_of_url


@dataclass(frozen=True)
class Visit:
    gerrit: Gerrit
    config: Config | None
    trust: Trust


def visit(config_path: Path | None, url: str | None, clone: Repository | None, bot: str | None) -> Visit:
    """The Gerrit at the URL, or else the config's, or else the clone's remote."""
    config = load_config(config_path) if config_path else None
    if url:
        gerrit, _ = site_of_url(url, config)
    elif config:
        gerrit = Gerrit(config.gerrit)
    elif clone and (found := gerrit_of_clone(clone)):
        gerrit, _ = found
    else:
        raise UserError("No Gerrit is named. Run this in a clone of one, or pass --url URL or --config FILE.")
    named = bot or (clone.config("roundzero.bot") if clone else None)
    return Visit(gerrit, config, Trust(named, config.gerrit.username if config and config.has_bot else None))
