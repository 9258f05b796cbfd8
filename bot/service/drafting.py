"""From a task to its post: the review pipeline, then the policy, then the wording."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, partial

from msgspec.structs import replace

from bot.gerrit import wording
from bot.gerrit.conversation import Conversation
from bot.gerrit.posting import Fix, Post, with_neighbour
from bot.git.history import change_ref
from bot.learn.rounds import recall
from bot.policy import Policy, Shown, skip_reason
from bot.review import review_code, review_comment, review_upload
from bot.service.queue import ChangeKey
from bot.service.workspace import Workspace
from models.bundle import Bundle
from models.change_code import ChangeCode
from models.findings import Review, Suggestion
from models.history import account
from models.java.splice import LineEdit
from models.patch import Upload
from models.revise.fingerprint import fingerprint
from models.revise.requests import as_of_comment, is_request

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Drafter:
    workspace: Workspace
    conversation: Conversation
    code: ChangeCode
    bundle: Bundle
    policy: Policy

    def review(self, reviewed: Collection[int]) -> Post | None:
        """A rebase inherits a rework that was not yet reviewed, and is otherwise nothing new."""
        rework = self.code.change.rework_behind(self._patch_set)
        if any(number >= rework for number in reviewed) or self._is_skipped():
            return None
        review, estimate = self._review(self.policy.settings.max_suggestions)
        fixes = self._fixes(self.policy.choose(self._upload, "upload", review.suggestions, self._shown))
        if not fixes and not estimate:
            return None
        words = partial(wording.review_text, estimate, review.notices, bool(review.suggestions))
        return Post(self._upload.patch.commit.id, words, fixes, review.estimate)

    def replies(self, comment_ids: Collection[str]) -> Post | None:
        if self._is_skipped():
            return None
        change, shown, fixes = self.code.change, list(self._shown), list[Fix]()
        for comment in change.comments:
            if comment.id in comment_ids and is_request(change, comment) and self._wants(comment.path):
                review = review_comment(as_of_comment(self._upload, change, comment), comment, self.bundle)
                chosen = self.policy.choose(self._upload, "comment", review.suggestions, shown)
                shown += [Shown(self._patch_set, suggestion) for suggestion in chosen]
                fixes += [fix._replace(in_reply_to=comment.id) for fix in self._fixes(chosen)]
        return Post(self._upload.patch.commit.id, lambda _: "", tuple(fixes)) if fixes else None

    def suggest(self) -> Post:
        review, estimate = self._review(self.policy.settings.max_suggestions)
        fixes = self._fixes(self.policy.answer(self._upload, review.suggestions, self._shown), others=True)
        earlier = sum(shown.patch_set == self._patch_set for shown in self._shown)
        words = partial(wording.answer_text, estimate, review.notices, earlier)
        return Post(self._upload.patch.commit.id, words, fixes, review.estimate)

    def help(self) -> Post:
        return Post(self._upload.patch.commit.id, lambda _: wording.HELP)

    @property
    def _key(self) -> ChangeKey:
        return ChangeKey(self.code.project, self.code.change.number)

    @property
    def _patch_set(self) -> int:
        return self.conversation.patch_set

    @cached_property
    def _upload(self) -> Upload:
        return self.code.upload(next(p for p in self.code.change.patch_sets if p.number == self._patch_set))

    @cached_property
    def _held_back(self) -> tuple[list[Shown], bool]:
        return self.workspace.outcomes.in_shadow(self._key) if self.policy.settings.shadow else ([], False)

    @cached_property
    def _shown(self) -> list[Shown]:
        """Fingerprints are worked out from the comments, so that they outlast the ledger."""
        shown = list(self._held_back[0])
        for patch_set, s in self.conversation.shown:
            if (patch := self.code.patches.get(patch_set)) and (file := patch.java.get(s.path)):
                edit = LineEdit(s.start_line, s.end_line, s.replacement)
                shown.append(Shown(patch_set, replace(s, fingerprint=fingerprint(file.after, s.path, edit))))
        return shown

    def _wants(self, path: str) -> bool:
        return self.policy.wants(self._upload, path)

    def _is_skipped(self) -> bool:
        if reason := skip_reason(self._upload):
            log.info("%s: skipped, as it is %s.", self._key, reason)
        return bool(reason)

    def _review(self, count: int) -> tuple[Review, str]:
        """With the estimate in words, if this is the change's first post."""
        # Enough that `count` remain when the repeats are left out.
        candidates = count + len(self._shown)
        if self.conversation.has_estimate or self._held_back[1] or not self.policy.settings.estimate:
            return review_code(self._upload, self.bundle, candidates=candidates, wanted=self._wants), ""
        past = recall(self.workspace.source(self.code.project), self.bundle)
        review = review_upload(self._upload, self.bundle, past, candidates=candidates, wanted=self._wants)
        assert review.estimate
        paths = [file.old_path for file in self._upload.patch.files]
        people = past.reviewers_of(paths, self._upload.created, but=self._upload.owner)
        accounts = [number for person in people if (number := account(person))]
        return review, wording.estimate_text(review.estimate, self.workspace.present(accounts))

    def _fixes(self, suggestions: Iterable[Suggestion], *, others: bool = False) -> tuple[Fix, ...]:
        whole = (with_neighbour(s, self._upload.patch.java[s.path].after) for s in suggestions)
        return tuple(
            Fix(s, wording.suggestion_text(s, self._link(s.precedent), others=others)) for s in whole
        )

    def _link(self, number: int | None) -> str | None:
        """Only to a change that this project shows to all."""
        project = self.code.project
        if number and self.workspace.mirror(project).repository.refs(change_ref(number)):
            return self.workspace.gerrit.change_url(project, number)
        return None
