"""Which posts are the bot's. Anyone can set its tag, so the author decides."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field

from bot.gerrit.entities import AccountInfo, CommentInfo, MessageInfo
from models.history import BOT_TAG

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trust:
    """With `bot` named, that account alone is the bot. Otherwise `usual` is, and any service user."""

    bot: str | None = None
    usual: str | None = None
    _doubted: set[int] = field(default_factory=set)

    def bots_posts[T: (CommentInfo, MessageInfo)](self, posts: Iterable[T]) -> tuple[T, ...]:
        return tuple(post for post in posts if post.tag == BOT_TAG and self._believes(post.author))

    def _believes(self, author: AccountInfo) -> bool:
        if (self.bot or self.usual) in (author.username, author.email, str(author.id)):
            return True
        if author.is_service and not self.bot:
            return True
        if author.id not in self._doubted:
            self._doubted.add(author.id)
            log.warning(
                "Ignored posts that account %d tagged as roundzero's. If that is the bot, pass --bot %d.",
                *(author.id,) * 2,
            )
        return False
