"""Works through the queue. A change that fails backs off, and the rest go on."""

import logging
import time
from dataclasses import dataclass

from bot.gerrit.errors import Conflict, Forbidden, NotFound, Rejected, Unauthorized
from bot.service import tasks
from bot.service.metrics import Metrics
from bot.service.queue import MAX_ATTEMPTS, PRIVATE, ChangeKey, Job
from bot.service.visit import Visit
from bot.service.workspace import Workspace
from models.errors import UserError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Worker:
    workspace: Workspace
    metrics: Metrics
    shadow: bool = False

    def ready_projects(self) -> list[str]:
        """Those with work that waits for neither history nor a bundle."""
        workspace, bundles = self.workspace, self.workspace.bundles
        ready = workspace.projects.ready() & workspace.queue.waiting().keys()
        return [p for p in ready if workspace.config.watches(p) and bundles.in_use(bundles.name(p))]

    def next_job(self) -> Job | None:
        return self.workspace.queue.next(self.ready_projects())

    def work(self, job: Job) -> Exception | None:
        """Gives the failure, if there was one."""
        queue = self.workspace.queue
        queue.begin(job)
        try:
            queue.finish(job.key, again_at=self._visit(job))
        except Unauthorized as error:
            queue.finish(job.key, again_at=time.time())
            return error
        except Exception as error:
            self._fail(job, error)
            return error
        return None

    def _visit(self, job: Job) -> float | None:
        """When to look again, if at all."""
        visit = None if job.stamp == PRIVATE else self._open(job.key)
        if visit is None or visit.conversation.info.is_private:
            self.workspace.withdraw(job.key)
            return None
        visit.settle_outcomes()
        if not (due := tasks.due(visit.conversation, scope := visit.scope())):
            return None
        task, started = due[0], time.time()
        if (settled := self.workspace.queue.settled_at(job.key)) > started:
            return settled
        if post := visit.draft(task, scope):
            if not visit.deliver(task, post):
                return time.time()
            verb = "held back (shadow mode)" if visit.settings.shadow else "posted"
            log.info("%s: %s %s on patch set %d.", job.key, verb, post.summary, visit.conversation.patch_set)
            self.metrics.posts.labels(task.kind, str(visit.settings.shadow).lower()).inc()
        self.metrics.review_seconds.observe(time.time() - started)
        self.workspace.queue.set_handled(job.key, task.items)
        return time.time() if due[1:] else None

    def _open(self, key: ChangeKey) -> Visit | None:
        try:
            return Visit(self.workspace, key, self.shadow or None)
        except NotFound, Conflict:
            # Raises if it is a proxy that says 404 to everything.
            self.workspace.gerrit.can_read(key.project)
            return None

    def _fail(self, job: Job, error: Exception) -> None:
        expected = isinstance(error, UserError)
        cause = str(error) if expected else f"This is a bug ({type(error).__name__}). The log has its trace."
        hopeless = isinstance(error, Rejected | Forbidden) or (
            isinstance(error, Conflict) and job.attempts > 0
        )
        park = hopeless or job.attempts + 1 >= MAX_ATTEMPTS
        self.workspace.queue.fail(job.key, cause, park=park)
        self.metrics.failures.inc()
        outcome = "parked" if park else "will be tried again"
        log.warning("%s: %s. %s", job.key, outcome, cause, exc_info=None if expected else error)
