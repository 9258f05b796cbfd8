"""A post, and how it is sent."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import replace

from bot.gerrit.client import Gerrit, change_path
from bot.gerrit.entities import ChangeInfo
from bot.gerrit.errors import Forbidden, Rejected
from models.findings import Estimate, Rounds, Suggestion
from models.history import BOT_TAG
from models.java.file import JavaFile
from models.numbers import counted

log = logging.getLogger(__name__)
HASHTAGS: frozendict[Rounds, str] = frozendict(
    {"1": "rounds-1", "2-6": "rounds-2-to-6", ">6": "rounds-over-6"}
)


class Fix(NamedTuple):
    suggestion: Suggestion  # as it is posted
    text: str
    in_reply_to: str | None = None


@dataclass(frozen=True)
class Post:
    commit: str  # `current` could move
    words: Callable[[int], str]  # the message, given how many fixes go with it
    fixes: tuple[Fix, ...] = ()
    estimate: Estimate | None = None  # if the message holds one

    @property
    def message(self) -> str:
        return self.words(len(self.fixes))

    @property
    def summary(self) -> str:
        return f"{'the estimate and ' if self.estimate else ''}{counted(len(self.fixes), 'suggestion')}"

    def without_longest(self) -> Post:
        longest = max(self.fixes, key=lambda fix: len(fix.text))
        return Post(self.commit, self.words, tuple(f for f in self.fixes if f is not longest), self.estimate)


def with_neighbour(suggestion: Suggestion, file: JavaFile) -> Suggestion:
    """Gerrit misreads an empty block, so a deletion takes in lines until one of them holds code."""
    first, last, replacement = suggestion.start_line, suggestion.end_line, suggestion.replacement
    while not replacement.strip() and last - first + 1 < len(file.line_starts):
        below = file.lines(last + 1, last + 1)
        above = file.lines(first - 1, first - 1) if first > 1 else ""
        if below.strip() or not above:
            last, replacement = last + 1, replacement + below
        else:
            first, replacement = first - 1, above + replacement
    return replace(
        suggestion, start_line=first, end_line=last, replacement=replacement, original=file.lines(first, last)
    )


def review_input(post: Post) -> dict[str, Any]:
    comments: dict[str, list[dict[str, Any]]] = {}
    for fix in post.fixes:
        comments.setdefault(fix.suggestion.path, []).append(_comment_input(fix))
    return {
        "tag": BOT_TAG,
        "message": post.message,
        "comments": comments,
        "notify": "OWNER" if post.fixes else "NONE",
        "omit_duplicate_comments": True,
        "ignore_automatic_attention_set_rules": True,
    }


def send(gerrit: Gerrit, change: ChangeInfo, post: Post) -> None:
    gerrit.post(
        f"{change_path(change.project, change.number)}/revisions/{post.commit}/review", review_input(post)
    )


def set_hashtag(gerrit: Gerrit, change: ChangeInfo, rounds: Rounds) -> None:
    """Safe to repeat."""
    others = [hashtag for hashtag in HASHTAGS.values() if hashtag != HASHTAGS[rounds]]
    try:
        gerrit.post(
            f"{change_path(change.project, change.number)}/hashtags",
            {"add": [HASHTAGS[rounds]], "remove": others},
        )
    except Forbidden, Rejected:
        log.warning(
            "%s: Gerrit refused the hashtag. Grant Edit Hashtags, or turn hashtags off.", change.project
        )


def _comment_input(fix: Fix) -> dict[str, Any]:
    suggestion = fix.suggestion
    last_line = suggestion.original.removesuffix("\n").rpartition("\n")[2]
    comment: dict[str, Any] = {"message": fix.text, "line": suggestion.end_line}
    if suggestion.start_line < suggestion.end_line:
        comment["range"] = {
            "start_line": suggestion.start_line,
            "start_character": 0,
            "end_line": suggestion.end_line,
            "end_character": len(last_line.encode("utf-16-le")) // 2,
        }
    # With no `unresolved`, a new thread blocks nothing and a reviewer's thread stays open.
    return comment | {"in_reply_to": fix.in_reply_to} if fix.in_reply_to else comment
