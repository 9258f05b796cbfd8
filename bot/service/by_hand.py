"""One change reviewed because the admin asks, whatever its age and whether or not it is work in progress."""

import time

from bot.gerrit.posting import Post
from bot.report.terminal import plain
from bot.service import tasks
from bot.service.queue import ChangeKey
from bot.service.tasks import Task
from bot.service.visit import Visit
from bot.service.workspace import Workspace
from models.errors import UserError


def review_by_hand(workspace: Workspace, change: str, *, suggest: bool, post: bool) -> list[Post]:
    info = workspace.gerrit.find_change(change)
    key = ChangeKey(info.project, info.number)
    if info.is_private:
        raise UserError(f"{key} is private, and private changes are never reviewed. Unmark it first.")
    if not workspace.config.watches(key.project):
        raise UserError(
            f"{key.project} is not among [bot] projects in {workspace.config.path}. Add it there."
        )
    if post and (info.status != "NEW" or not workspace.config.project(key.project).wants_branch(info.branch)):
        raise UserError(f"{key} is closed, or on an excluded branch. Leave out --post to read the review.")
    workspace.bundle(key.project)  # A missing one is reported before the wait for history.
    workspace.mirror(key.project).sync()
    if post:
        workspace.queue.add([(key, "by hand")])
        time.sleep(max(workspace.queue.settled_at(key) - time.time(), 0))
    visit = Visit(workspace, key, shadow=False)
    scope = visit.scope()._replace(since=0, handled=())
    if post and tasks.is_silenced(visit.conversation, scope):
        raise UserError(f"{key} was silenced, or its owner opted out. Leave out --post to read the review.")
    posts = []
    for task in [Task("suggest", ())] if suggest else tasks.unasked_tasks(visit.conversation, scope):
        if draft := visit.draft(task, scope):
            posts.append(draft)
            if post:
                if not visit.deliver(task, draft):
                    raise UserError(f"{key} changed during the review. Run this again.")
                workspace.queue.set_handled(key, task.items or ["by hand"])
                visit = Visit(workspace, key, shadow=False)
    return posts


def as_text(post: Post) -> str:
    parts = [post.message] if post.message else []
    for suggestion, text, in_reply_to in post.fixes:
        lines = "-".join(map(str, sorted({suggestion.start_line, suggestion.end_line})))
        parts.append(f"--- {suggestion.path}:{lines}{', under a comment' * bool(in_reply_to)}\n{text}")
    return "\n".join(map(plain, "\n\n".join(parts).split("\n")))
