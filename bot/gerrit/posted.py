"""The bot's posts, read back from Gerrit alone. `wording.py` writes them."""

import re
from typing import NamedTuple

from bot.gerrit.entities import ChangeInfo, CommentInfo
from bot.gerrit.wording import ANSWER, ONE_CLICK, REVIEWED_BY
from models.findings import Estimate, Reason, Rounds, Suggestion
from models.history import BOT_TAG

_ESTIMATE = re.compile(
    r"^\*\*(?P<headline>.+)\*\*\n\nChances: 1 round (\d+)%, 2 to 6 rounds (\d+)%, more than 6 rounds (\d+)%$",
    re.MULTILINE,
)
_REASON = re.compile(r"^\* (More|Fewer) rounds: (.*?)\.(?: \*(.+)\*)?$", re.MULTILINE)
_REVIEWERS = re.compile(rf"^{REVIEWED_BY}(.*)", re.MULTILINE)
_SUGGESTION = re.compile(
    r"(?P<why>[^\n]*)\n\n```suggestion\n(?P<replacement>.*?\n)```\n\n"
    r"Confidence (?:under 1|(?P<percent>\d+))%",
    re.DOTALL,
)
_CODE_OR_ESCAPE = re.compile(r"\\(.)|`[^`]+`")


class PostedEstimate(NamedTuple):
    estimate: Estimate
    patch_set: int
    reviewers: tuple[int, ...]  # the accounts that reviewed these files before


def parse_estimate(text: str) -> Estimate | None:
    """Reasons keep their words and direction, but not their feature or weight."""
    if not (found := _ESTIMATE.search(text)):
        return None
    one, few, many = (int(percent) / 100 for percent in found.groups()[1:])
    headline = found["headline"]
    rounds: Rounds = "1" if headline.startswith("One round") else ">6" if "long review" in headline else "2-6"
    reasons = tuple(
        Reason("", _unescape(words), 1 if direction == "More" else -1, _unescape(advice) or None)
        for direction, words, advice in _REASON.findall(text)
    )
    return Estimate(rounds, (one, few, many), reasons)


def is_answer(text: str) -> bool:
    """Whether one of the bot's messages answers a command."""
    return f"\n{ANSWER}" in f"\n{text}"


def is_review(text: str) -> bool:
    """Whether one of the bot's messages is an unasked review of its patch set."""
    return not is_answer(text) and (ONE_CLICK in text or bool(_ESTIMATE.search(text)))


def posted_estimate(change: ChangeInfo) -> PostedEstimate | None:
    """From a change with its messages."""
    for message in change.messages:
        if message.tag == BOT_TAG and (estimate := parse_estimate(message.message)):
            people = re.findall(r"\d+", "".join(_REVIEWERS.findall(message.message)))
            return PostedEstimate(estimate, message.revision_number, tuple(map(int, people)))
    return None


def posted_suggestion(comment: CommentInfo) -> Suggestion | None:
    """Its lines are those of the comment's patch set."""
    if comment.tag != BOT_TAG or not comment.line or not (found := _SUGGESTION.match(comment.message)):
        return None
    first, last = (comment.range.start_line, comment.range.end_line) if comment.range else (comment.line,) * 2
    confidence = int(found["percent"] or 0) / 100
    return Suggestion(
        comment.path, first, last, found["replacement"], confidence, "", why=_unescape(found["why"])
    )


def _unescape(text: str) -> str:
    return _CODE_OR_ESCAPE.sub(lambda found: found[1] or found[0], text)
