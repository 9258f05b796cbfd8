"""Which of the reviewers' comments get a fix."""

import re
from dataclasses import replace

from models.history import BOT_TAG, Change, Comment, is_automated
from models.patch import Upload

_OWN_FIX = re.compile(r"^\s*`{3,}suggestion\b", re.MULTILINE)


def is_request(change: Change, comment: Comment) -> bool:
    """Judged as of when it was written: unresolved, on the current patch set of an open change,
    and in a thread with no fix yet.
    """
    if not (
        comment.unresolved and is_about_code(change, comment) and (then := change.before(comment.written + 1))
    ):
        return False
    if then.status != "new" or comment.patch_set != then.patch_sets[-1].number:
        return False
    threads = _threads(change)
    thread = threads.get(comment.id, comment.id)
    return not any(
        c.written < comment.written and threads[c.id] == thread and (c.tag == BOT_TAG or has_fix(c))
        for c in change.comments
    )


def is_about_code(change: Change, comment: Comment) -> bool:
    """Whether a reviewer wrote it on a line of Java. Training reads these too: old ones are never open."""
    return (
        comment.author != change.owner
        and not is_automated(comment.tag)
        and comment.path.endswith(".java")
        and comment.line > 0
        and not comment.on_base
        and not has_fix(comment)
        and not comment.message.lstrip().startswith("/roundzero")
    )


def has_fix(comment: Comment) -> bool:
    return bool(_OWN_FIX.search(comment.message))


def as_of_comment(upload: Upload, change: Change, comment: Comment) -> Upload:
    """The upload with all that had been said by then, since "same here" points to another comment."""
    return replace(upload, change=change.before(max(comment.written, change.created) + 1))


def _threads(change: Change) -> dict[str, str]:
    """The first comment of each comment's thread."""
    firsts: dict[str, str] = {}
    for comment in change.comments:
        firsts[comment.id] = firsts.get(comment.parent, comment.parent) if comment.parent else comment.id
    return firsts
