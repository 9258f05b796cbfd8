"""History less what the config's bot accounts said."""

import logging
from collections.abc import Sequence
from functools import cache

from bot.source import Source
lazy from bot.config import Config
lazy from bot.gerrit.client import Gerrit
lazy from bot.settings import GerritSettings

log = logging.getLogger(__name__)


def without_bots(sources: Sequence[Source], config: Config | None) -> list[Source]:
    numbers = _account_numbers(config.gerrit, config.bot.bot_accounts) if config and config.has_bot else ()
    return [source.without(numbers) for source in sources]


@cache
def _account_numbers(settings: GerritSettings, names: tuple[str, ...]) -> frozenset[int]:
    numbers = {int(name) for name in names if name.isdecimal()}
    for name in (name for name in names if not name.isdecimal()):
        if account := Gerrit(settings).account(name):
            numbers.add(account.id)
        else:
            log.warning("[bot] bot_accounts names %s, and Gerrit shows no such account.", name)
    return frozenset(numbers)
