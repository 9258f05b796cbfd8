"""What of a review is posted. Pure, so that a backtest shows what the bot would have said."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.settings import ProjectSettings
from models.findings import Suggestion, Trigger
from models.patch import Upload

# Leaves room for prose under Gerrit's default limit of 16,384 on a comment.
MAX_REPLACEMENT_BYTES = 12_000

_REVERT = re.compile(r"\ARevert\b.*^This reverts commit [0-9a-f]{7}", re.MULTILINE | re.DOTALL)
_CHERRY_PICK = re.compile(r"^\(cherry picked from commit [0-9a-f]+\)", re.MULTILINE)
_CONFLICTS = re.compile(r"^(# )?Conflicts:", re.MULTILINE)
_GENERATED_FOLDER = re.compile(r"(^|/)(generated|generated-sources|src-gen|gen-src)/")
_GENERATED_HEADER = re.compile(rb"(?i)generated (by|from|file|code)|auto-?generated|@generated|do not edit")
_GENERATED_TYPE = re.compile(rb"^@(\w+\.)*Generated\b", re.MULTILINE)
_END_OF_HEADER = re.compile(
    rb"^(import|public|final|abstract|class|interface|enum|record)\b|^package .*", re.MULTILINE
)


class Shown(NamedTuple):
    """A suggestion that a change already holds."""

    patch_set: int
    suggestion: Suggestion


def skip_reason(upload: Upload) -> str | None:
    """Why nothing is posted unasked: such code is reviewed elsewhere, and must stay as it is."""
    commit, change = upload.patch.commit, upload.change
    if len(commit.parents) > 1:
        return "a merge"
    if (change and change.revert_of) or _REVERT.search(commit.message):
        return "a revert"
    # Gerrit commits conflicts with their markers, so a pick that had any needs a rework.
    marked = _CHERRY_PICK.search(commit.message) and not _CONFLICTS.search(commit.message)
    if (not change or change.rounds == 1) and (marked or (change and change.patch_sets[0].cherry_pick_of)):
        return "a clean cherry-pick"
    return None


@dataclass(frozen=True)
class Policy:
    threshold: Callable[[Trigger, float], float | None]  # the confidence that a precision needs
    settings: ProjectSettings = field(default_factory=ProjectSettings)
    stopped: Collection[tuple[str, str]] = ()  # triggers and kinds whose live precision fell short

    def wants(self, upload: Upload, path: str) -> bool:
        file = upload.patch.java.get(path)
        if file is None or not self.settings.wants_path(path):
            return False
        return not (self.settings.skip_generated and _is_generated(path, file.after.source))

    def choose(
        self, upload: Upload, trigger: Trigger, suggestions: Iterable[Suggestion], shown: Sequence[Shown] = ()
    ) -> list[Suggestion]:
        """What is posted unasked."""
        threshold = self.threshold(trigger, self.settings.precision(trigger))
        enabled = self.settings.suggest_on_upload if trigger == "upload" else self.settings.suggest_on_comment
        if threshold is None or not enabled:
            return []
        sure = (s for s in suggestions if s.confidence >= threshold and (trigger, s.kind) not in self.stopped)
        taken = sum(
            1 for earlier in shown if upload.patch_set and earlier.patch_set == upload.patch_set.number
        )
        return self.answer(upload, sure, shown)[: max(self.settings.max_suggestions - taken, 0)]

    def answer(
        self, upload: Upload, suggestions: Iterable[Suggestion], shown: Sequence[Shown] = ()
    ) -> list[Suggestion]:
        """What is posted on request: the best that are new, whatever their confidence."""
        seen = {earlier.suggestion.fingerprint for earlier in shown} - {""}
        fresh = (s for s in suggestions if s.fingerprint not in seen and self.wants(upload, s.path))
        return [s for s in fresh if _applies_in_one_click(upload, s)][: self.settings.max_suggestions]


def _is_generated(path: str, source: bytes) -> bool:
    end = _END_OF_HEADER.search(source)
    header = source[: end.start()] if end else source
    return bool(
        _GENERATED_FOLDER.search(path) or _GENERATED_HEADER.search(header) or _GENERATED_TYPE.search(source)
    )


def _applies_in_one_click(upload: Upload, suggestion: Suggestion) -> bool:
    # Gerrit would mix the line ends of a CRLF file, and would end the block at a fence inside it.
    return (
        b"\r" not in upload.patch.java[suggestion.path].after.source
        and "```" not in suggestion.replacement
        and len(suggestion.replacement.encode()) <= MAX_REPLACEMENT_BYTES
    )
