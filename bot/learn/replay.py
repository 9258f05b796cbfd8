"""What the bot would have posted on past changes, and what their authors then did."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from bot.dates import day
from bot.learn.author_did import author_did
from bot.learn.mining import map_changes
from bot.learn.rounds import replay_rounds
from bot.policy import Policy, Shown, skip_reason
from bot.report.backtest_data import Backtest, EstimateRow, Gate, SuggestionRow
from bot.review import review_code, review_comment
from bot.settings import ProjectSettings
from bot.source import Source
from models.bundle import Bundle
from models.change_code import ChangeCode
from models.errors import UserError
from models.findings import DEFAULT_PRECISION, Trigger
from models.history import Change, Comment, PatchSet
from models.revise.made import made
from models.revise.requests import as_of_comment, is_request

_SHOWN_IN_REPORT = 0.1  # Below this confidence nobody asks what the author did instead.


class Replayed(NamedTuple):
    suggestions: list[SuggestionRow]
    touches_java: bool


class Event(NamedTuple):
    time: int
    patch_set: PatchSet
    comment: Comment | None = None


def backtest(
    source: Source, bundle: Bundle, settings: ProjectSettings, since: int, until: int | None = None
) -> Backtest:
    """Replays the changes created from `since` up to `until`. Their outcomes may come later."""
    if since < bundle.manifest.until:
        raise UserError(
            f"The bundle knows history up to {day(bundle.manifest.until)}, so a replay from "
            f"{day(since)} would flatter it. Start later, or train with --until {day(since)}."
        )
    changes = [c for c in source.changes if since <= c.created and (until is None or c.created < until)]
    if not changes:
        first, last = day(source.changes[0].created), day(source.changes[-1].created)
        raise UserError(f"No change was created in that span. Choose one between {first} and {last}.")
    estimates = [
        EstimateRow(
            change=row.change.number,
            created=row.change.created,
            status=row.change.status,
            actual_rounds=row.change.rounds,
            estimate=row.estimate,
            paper=row.paper,
            majority=row.majority,
            newcomer=row.newcomer,
            impersonal=row.impersonal,
        )
        for row in replay_rounds(source, bundle, changes)
    ]
    replayed = replay_suggestions(source, bundle, changes, settings)
    precisions = {trigger: settings.precision(trigger) for trigger in DEFAULT_PRECISION}
    return Backtest(
        project=source.project,
        since=since,
        until=until,
        manifest=bundle.manifest,
        estimates=estimates,
        suggestions=[row for result in replayed for row in result.suggestions],
        gates={trigger: Gate(p, bundle.reviser.threshold(trigger, p)) for trigger, p in precisions.items()},
        java_changes=sum(result.touches_java for result in replayed),
        java_comments=sum(comment.path.endswith(".java") for c in changes for comment in c.review_comments),
    )


def replay_suggestions(
    source: Source, bundle: Bundle, changes: Sequence[Change], settings: ProjectSettings
) -> list[Replayed]:
    return map_changes("Replaying reviews", source, changes, partial(_replay, bundle, settings))


def _replay(bundle: Bundle, settings: ProjectSettings, code: ChangeCode) -> Replayed:
    if not any(patch.java for patch in code.patches.values()):
        return Replayed([], touches_java=False)
    policy = Policy(bundle.reviser.threshold, settings)
    shown: list[Shown] = []
    rows = []
    for _, patch_set, comment in sorted(events(code.change), key=lambda event: event.time):
        if patch_set.number not in code.patches or skip_reason(upload := code.upload(patch_set)):
            continue
        if not settings.wants_branch(patch_set.branch):
            continue
        trigger: Trigger = "comment" if comment else "upload"
        wanted = partial(policy.wants, upload)
        if comment is None:
            suggestions = review_code(
                upload, bundle, candidates=settings.max_suggestions + len(shown), wanted=wanted
            ).suggestions
        elif wanted(comment.path):
            upload = as_of_comment(upload, code.change, comment)
            suggestions = review_comment(upload, comment, bundle).suggestions
        else:
            continue
        chosen = policy.choose(upload, trigger, suggestions, shown)
        shown += [Shown(patch_set.number, suggestion) for suggestion in chosen]
        fingerprints = {suggestion.fingerprint for suggestion in chosen}
        for suggestion in suggestions:
            posted = suggestion.fingerprint in fingerprints
            notable = posted or suggestion.confidence >= _SHOWN_IN_REPORT
            row = SuggestionRow(
                change=code.change.number,
                patch_set=patch_set.number,
                trigger=trigger,
                suggestion=suggestion,
                posted=posted,
                made=made(code, patch_set.number, suggestion),
                comment=comment.message if comment else None,
                author_did=author_did(code, patch_set.number, suggestion) if notable else None,
            )
            rows.append(row)
    return Replayed(rows, touches_java=True)


def events(change: Change) -> Iterator[Event]:
    """What would have woken the bot. A rework that was work in progress waits until the change is ready."""
    ready = [Event(p.created, p) for p in change.patch_sets if not p.work_in_progress and p.kind != "submit"]
    ready += [Event(t, known.patch_sets[-1]) for t in change.marked_ready if (known := change.before(t + 1))]
    reviewed = set()
    for event in sorted(ready, key=lambda event: event.time):
        rework = change.rework_behind(event.patch_set.number)
        if rework not in reviewed:
            reviewed.add(rework)
            yield event
    patch_sets = {patch_set.number: patch_set for patch_set in change.patch_sets}
    for comment in change.comments:
        if (
            is_request(change, comment)
            and (then := change.before(comment.written + 1))
            and not then.work_in_progress
        ):
            yield Event(comment.written, patch_sets[comment.patch_set], comment)
