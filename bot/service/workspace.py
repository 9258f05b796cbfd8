"""What every part of the service works with: the site, the ledger, the copies and the models."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Self

from bot.bots import without_bots
from bot.config import Config
from bot.gerrit.client import Gerrit
from bot.gerrit.conversation import Conversation
from bot.git.mirror import Mirror
from bot.service.bundles import Bundles
from bot.service.ledger import Ledger
from bot.service.opt_outs import OptOuts
from bot.service.outcomes import Outcomes
from bot.service.projects import Projects
from bot.service.queue import ChangeKey, Queue
from bot.source import Source
from models.bundle import Bundle

_OPEN_MIRRORS = 8


class Workspace:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.gerrit = Gerrit(config.gerrit)
        self.ledger = Ledger(config.bot.state_dir)
        self.queue = Queue(self.ledger)
        self.projects = Projects(self.ledger)
        self.outcomes = Outcomes(self.ledger)
        self.opt_outs = OptOuts(self.ledger, config.bot.opt_out)
        self.bundles = Bundles(config)
        self.mirror = lru_cache(_OPEN_MIRRORS)(self._mirror)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.mirror.cache_clear()
        self.ledger.close()

    def conversation(self, key: ChangeKey) -> Conversation:
        return Conversation.read(self.gerrit, *key, self.config.bot.bot_accounts)

    def source(self, project: str) -> Source:
        return without_bots([self.mirror(project).source()], self.config)[0]

    def present(self, accounts: Iterable[int]) -> list[int]:
        """Those that can still be asked for a review."""
        if not self.config.learning.personal_features:
            return []
        found = (self.gerrit.account(number) for number in accounts)
        return [
            account.id for account in found if account and not account.inactive and not account.is_service
        ]

    def withdraw(self, key: ChangeKey) -> None:
        """For a change that turned private or is gone."""
        mirror = self.mirror(key.project)
        before = mirror.withdrawals
        mirror.forget([key.number])
        self.queue.erase(key)
        if mirror.withdrawals != before:  # Its caches went too, and are refilled in the background.
            self.projects.set_unread(key.project)

    def fetch(self, project: str, numbers: Collection[int]) -> None:
        self.mirror(project).fetch_changes(numbers)
        self.queue.set_fetched(project, numbers)

    def bundle(self, project: str) -> Bundle:
        return self.bundles.load(self.bundles.in_use(self.bundles.name(project)) or self.config.bot.model)

    def trained(self, project: str) -> float:
        """When this project's last training ended, whether or not its bundle was put to use."""
        training = self.projects.trainings().get(self.bundles.name(project))
        return max(training.at if training else 0, self.bundle(project).manifest.created)

    def _mirror(self, project: str) -> Mirror:
        return Mirror(self.gerrit, project, self.config.bot.state_dir)
