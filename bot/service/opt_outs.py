"""Owners who want no reviews."""

from collections.abc import Collection
from dataclasses import dataclass

from bot.gerrit.conversation import Conversation, is_listed
from bot.gerrit.entities import AccountInfo
from bot.service.ledger import Ledger

# Finds the commands again when the ledger is new.
QUERY = 'comment:"roundzero optout" OR comment:"roundzero optin"'


@dataclass(frozen=True)
class OptOuts:
    ledger: Ledger
    listed: Collection[str]

    def __contains__(self, owner: AccountInfo) -> bool:
        said = self.ledger.run("SELECT 1 FROM opt_outs WHERE account = ? AND out", owner.id)
        return bool(said) or is_listed(owner, self.listed)

    def note(self, conversation: Conversation) -> None:
        """People speak for themselves, on any change, and their latest word holds."""
        self.ledger.run_each(
            """INSERT INTO opt_outs VALUES (?, ?, ?) ON CONFLICT
            DO UPDATE SET out = excluded.out, at = excluded.at WHERE excluded.at >= at""",
            [
                (command.author.id, command.word == "optout", command.time)
                for command in conversation.commands
                if command.word in ("optout", "optin")
            ],
        )
