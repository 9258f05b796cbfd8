"""A change as Gerrit shows it now: who said what, and what the bot has answered."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from bot.gerrit.client import Gerrit
from bot.gerrit.entities import AccountInfo, ChangeInfo, CommentInfo, MessageInfo, seconds
from bot.gerrit.posted import is_answer, is_review, parse_estimate, posted_suggestion
from bot.policy import Shown
from models.history import BOT_TAG, is_automated

_OPTIONS = ("CURRENT_REVISION", "MESSAGES", "DETAILED_ACCOUNTS", "SKIP_DIFFSTAT")
_COMMAND = re.compile(r"^ {0,3}/roundzero\b[ \t]*([\w-]*)", re.MULTILINE | re.IGNORECASE)
_CODE_BLOCK = re.compile(r"^ {0,3}```.*?(^ {0,3}```|\Z)", re.MULTILINE | re.DOTALL)
_OPENED = ("setReadyForReview", "unsetPrivate", "restore")


class Command(NamedTuple):
    position: int  # among the change's messages, since times are whole seconds
    time: int
    id: str
    word: str
    author: AccountInfo
    patch_set: int


def is_listed(account: AccountInfo, names: Collection[str]) -> bool:
    """Settings name accounts by username, email or number."""
    known_as = {str(account.id), account.username.lower(), account.email.lower()}
    return any(name.lower() in known_as for name in names)


@dataclass(frozen=True)
class Conversation:
    info: ChangeInfo
    comments: list[CommentInfo]
    me: int
    bot_accounts: Collection[str] = ()

    @classmethod
    def read(cls, gerrit: Gerrit, project: str, number: int, bot_accounts: Collection[str]) -> Self:
        info = gerrit.change(project, number, _OPTIONS)
        comments = [] if info.is_private else gerrit.comments(project, number)
        return cls(info, comments, gerrit.me().id, bot_accounts)

    @property
    def patch_set(self) -> int:
        return self.info.revisions[self.info.current_revision or ""].number

    @property
    def opened(self) -> int:
        """When the current patch set was last put up for review."""
        uploaded = self.info.revisions[self.info.current_revision or ""].created
        marks = (
            message.date
            for message in self.info.messages
            if (message.tag or "").endswith(_OPENED) or "This change is ready for review." in message.message
        )
        return seconds(max(uploaded, *marks, ""))

    def is_bot(self, account: AccountInfo) -> bool:
        return account.id == self.me or account.is_service or is_listed(account, self.bot_accounts)

    def by_person(self, said: MessageInfo | CommentInfo) -> bool:
        return bool(said.author.id) and not self.is_bot(said.author) and not is_automated(said.tag)

    @cached_property
    def posts(self) -> dict[int, MessageInfo]:
        """The bot's own messages, by position."""
        return {n: m for n, m in enumerate(self.info.messages) if m.author.id == self.me and m.tag == BOT_TAG}

    @property
    def has_estimate(self) -> bool:
        return any(parse_estimate(post.message) for post in self.posts.values())

    @property
    def reviewed(self) -> set[int]:
        """The patch sets with an unasked review."""
        return {post.revision_number for post in self.posts.values() if is_review(post.message)}

    @property
    def answers(self) -> dict[int, MessageInfo]:
        return {position: post for position, post in self.posts.items() if is_answer(post.message)}

    @property
    def shown(self) -> list[Shown]:
        own = (comment for comment in self.comments if comment.author.id == self.me)
        return [Shown(c.patch_set, suggestion) for c in own if (suggestion := posted_suggestion(c))]

    @cached_property
    def commands(self) -> list[Command]:
        """What people typed, oldest first. The web UI sends a reply's text as a comment."""
        messages = self.info.messages
        said: list[tuple[int, str, MessageInfo | CommentInfo]] = [
            (n, m.date, m) for n, m in enumerate(messages)
        ]
        positions = {(message.author.id, message.date): n for n, message in enumerate(messages)}
        for comment in self.comments:
            earlier = sum(message.date <= comment.updated for message in messages) - 1
            said.append(
                (positions.get((comment.author.id, comment.updated), earlier), comment.updated, comment)
            )
        return sorted(
            (
                Command(
                    position,
                    seconds(date),
                    text.id,
                    word.lower(),
                    text.author,
                    text.patch_set if isinstance(text, CommentInfo) else text.revision_number,
                )
                for position, date, text in said
                if self.by_person(text)
                for word in _COMMAND.findall(_CODE_BLOCK.sub("", text.message))
            ),
            key=lambda command: command.position,
        )

    def is_answered(self, command: Command) -> bool:
        return any(
            n > command.position and a.revision_number >= command.patch_set for n, a in self.answers.items()
        )

    @property
    def open_threads(self) -> list[CommentInfo]:
        """The last comment of each unresolved thread in which the bot has not spoken."""
        parents = {comment.id: comment.in_reply_to for comment in self.comments}
        threads: dict[str, list[CommentInfo]] = {}
        for comment in self.comments:
            first, visited = comment.id, set()
            while (parent := parents.get(first)) and parent not in visited:
                visited.add(first := parent)
            threads.setdefault(first, []).append(comment)
        replied_to = set(parents.values())
        ends = (
            max(thread, key=lambda comment: (comment.id not in replied_to, comment.updated))
            for thread in threads.values()
            if all(comment.author.id != self.me for comment in thread)
        )
        return [comment for comment in ends if comment.unresolved]
