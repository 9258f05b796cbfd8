"""One look at one change: what it is owed, the post that would settle that, and its safe delivery."""

import logging
import time
from functools import cached_property

from filelock import FileLock
from msgspec.structs import replace

from bot.gerrit.conversation import Conversation
from bot.gerrit.errors import GerritError, OutcomeUnknown, Rejected, Unavailable
from bot.gerrit.posting import Post, send, set_hashtag
from bot.git.history import change_ref, read_change
from bot.learn.mining import load_code
from bot.policy import Policy, Shown
from bot.service import tasks
from bot.service.drafting import Drafter
from bot.service.queue import ChangeKey
from bot.service.tasks import Scope, Task
from bot.service.workspace import Workspace
from models.change_code import ChangeCode

log = logging.getLogger(__name__)
_TRIGGERS = {"review": "upload", "replies": "comment", "suggest": "request", "help": "request"}


class Visit:
    def __init__(self, workspace: Workspace, key: ChangeKey, shadow: bool | None = None) -> None:
        """`shadow` overrides the project's setting."""
        self.workspace, self.key = workspace, key
        settings = workspace.config.project(key.project)
        self.settings = settings if shadow is None else replace(settings, shadow=shadow)
        self.conversation = workspace.conversation(key)

    def scope(self) -> Scope:
        workspace = self.workspace
        workspace.opt_outs.note(self.conversation)
        return Scope(
            self.settings,
            workspace.ledger.time("since") or 0,
            workspace.queue.handled(self.key),
            self.conversation.info.owner in workspace.opt_outs,
            workspace.config.bot.commands_per_hour,
        )

    @cached_property
    def code(self) -> ChangeCode:
        """One fetch also brings every other change that moved, which keeps history current."""
        (project, number), workspace = self.key, self.workspace
        mirror, ref = workspace.mirror(project), change_ref(number)
        wanted = [ref, change_ref(number, self.conversation.patch_set)]
        if not mirror.repository.path.is_dir():
            mirror.sync()
        tips = mirror.repository.refs(*wanted)
        if len(tips) < len(wanted) or tips[ref] != self.conversation.info.meta_rev_id:
            workspace.fetch(project, {number, *workspace.queue.unfetched(project)})
            # A replica can lag, and a comment that git lacks would pass for one that needs no reply.
            if (meta := self.conversation.info.meta_rev_id) and not mirror.repository.commits([meta]):
                raise Unavailable(f"Git does not yet offer the last update of {self.key}.")
        change = read_change(mirror.repository, number)
        code = change and next(load_code(project, mirror.repository, [change]))
        if not code or self.conversation.patch_set not in code.patches:
            raise Unavailable(f"Git does not offer the current patch set of {self.key}. Check read access.")
        return code

    def settle_outcomes(self) -> None:
        outcomes, conversation = self.workspace.outcomes, self.conversation
        if self.workspace.queue.settled_at(self.key) < time.time():
            outcomes.keep_posted(self.key, conversation.shown, conversation.has_estimate)
        if outcomes.undecided(self.key, conversation.patch_set, conversation.info.status):
            outcomes.decide(self.code)
            outcomes.stop_weak_kinds(
                self.key.project, self.settings, self.workspace.trained(self.key.project)
            )

    def draft(self, task: Task, scope: Scope) -> Post | None:
        workspace, project = self.workspace, self.key.project
        bundle = workspace.bundle(project)
        stopped = workspace.outcomes.stopped(project, workspace.trained(project))
        policy = Policy(bundle.reviser.threshold, self.settings, stopped)
        drafter = Drafter(workspace, self.conversation, self.code, bundle, policy)
        match task.kind:
            case "review":
                return drafter.review(tasks.reviewed(self.conversation, scope))
            case "replies":
                return drafter.replies(task.items)
            case "suggest":
                return drafter.suggest()
            case "help":
                return drafter.help()

    def deliver(self, task: Task, post: Post) -> bool:
        """False if the change moved while the post was drafted, so that it must be drafted again."""
        if self.settings.shadow:
            self._record(task, post)
            return True
        # `review --post` can run beside `serve`.
        with FileLock(self.workspace.config.bot.state_dir / "post.lock"):
            before, self.conversation = self.conversation, self.workspace.conversation(self.key)
            if _gist(before) != _gist(self.conversation):
                return False
            if post.estimate and self.settings.hashtags:
                set_hashtag(self.workspace.gerrit, before.info, post.estimate.rounds)
            self._record(task, post)
            self._send(post)
        return True

    def _record(self, task: Task, post: Post) -> None:
        outcomes, shadow = self.workspace.outcomes, self.settings.shadow
        shown = [Shown(self.conversation.patch_set, fix.suggestion) for fix in post.fixes]
        outcomes.add_suggestions(self.key, shown, _TRIGGERS[task.kind], shadow)
        if post.estimate:
            outcomes.add_estimate(self.key, post.estimate, shadow)

    def _send(self, post: Post) -> None:
        queue = self.workspace.queue
        queue.set_unsure(self.key, True)
        try:
            send(self.workspace.gerrit, self.conversation.info, post)
        except GerritError as error:
            # A 500 is Gerrit's last word on that request. A proxy's 502 or 504, or silence, is not.
            queue.set_unsure(self.key, isinstance(error, OutcomeUnknown) and error.status != 500)
            if not (isinstance(error, Rejected) and post.fixes):
                raise
            # One comment over this site's size limit fails the whole review.
            log.warning("%s: leaving out the longest suggestion. %s", self.key, error)
            if (shorter := post.without_longest()).message or shorter.fixes:
                self._send(shorter)
        queue.set_unsure(self.key, False)


def _gist(conversation: Conversation) -> tuple[object, ...]:
    """All that a draft rests on. Votes and build messages may come and go."""
    info = conversation.info
    state = (info.current_revision, info.status, info.is_private, info.work_in_progress)
    return *state, conversation.posts, conversation.commands, conversation.open_threads
