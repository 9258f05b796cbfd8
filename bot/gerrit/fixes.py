"""The fixes that are posted on a change, with the files that they were written for."""

import logging
import re
from collections.abc import Iterator, Sequence
from functools import cache
from urllib.parse import quote

from msgspec.structs import replace

from bot.gerrit.client import Gerrit, change_path
from bot.gerrit.entities import ChangeInfo, CommentInfo
from bot.gerrit.posted import posted_suggestion
from bot.gerrit.trust import Trust
from models.findings import Suggestion
from models.history import is_automated
from models.java.file import JavaFile
from models.numbers import counted

log = logging.getLogger(__name__)
_BLOCK = re.compile(r"^```suggestion\n((?:.*\n)*?)```", re.MULTILINE)
# What Gerrit's own buttons write.
_TAKEN = re.compile(r"(?i)\s*(done|fix applied)\W*")


def posted_fixes(
    gerrit: Gerrit, trust: Trust, change: ChangeInfo, *, reviewers: bool, answered: bool
) -> Iterator[tuple[Suggestion, bytes]]:
    """Those on the newest patch set first. The bot repeats none, so the older ones count too."""

    @cache
    def read(patch_set: int, path: str) -> bytes:
        revision = f"{change_path(change.project, change.number)}/revisions/{patch_set}"
        return gerrit.get(f"{revision}/files/{quote(path, safe='')}/content", str).encode()

    comments = gerrit.comments(change.project, change.number)
    fixes = {comment: posted_suggestion(comment) for comment in trust.bots_posts(comments)}
    if reviewers:
        fixes |= {comment: _reviewers_fix(comment) for comment in comments if not is_automated(comment.tag)}
    declined = 0
    for comment, fix in sorted(
        fixes.items(), key=lambda item: (-item[0].patch_set, item[0].path, item[0].line)
    ):
        if fix is None or comment.side != "REVISION" or comment.path.startswith("/"):
            continue
        if not answered and _owner_objects(comment, comments, change.owner.id):
            declined += 1
            continue
        reviewed = read(comment.patch_set, comment.path)
        yield replace(fix, original=JavaFile(reviewed).lines(fix.start_line, fix.end_line)), reviewed
    if declined:
        log.warning(
            "Left %s that the owner answered. --answered takes those too.", counted(declined, "suggestion")
        )


def _reviewers_fix(comment: CommentInfo) -> Suggestion | None:
    if not comment.line or not (block := _BLOCK.search(comment.message)):
        return None
    first, last = (comment.range.start_line, comment.range.end_line) if comment.range else (comment.line,) * 2
    why = f"{comment.author.name or 'A reviewer'} suggests this. {comment.message[: block.start()]}"
    return Suggestion(comment.path, first, last, block[1], 1, "reviewer", why=" ".join(why.split()))


def _owner_objects(fix: CommentInfo, comments: Sequence[CommentInfo], owner: int) -> bool:
    """Whether the owner's last word under the fix is anything but that it was taken."""
    thread, last_word = {fix.id}, None
    for comment in comments:
        if comment.in_reply_to in thread:
            thread.add(comment.id)
            last_word = comment.message if comment.author.id == owner else last_word
    return last_word is not None and not _TAKEN.fullmatch(last_word)
