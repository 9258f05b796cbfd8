"""Open changes from Gerrit's REST API, each made into a row."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from bot.gerrit.client import Gerrit
from bot.gerrit.entities import AccountInfo, ChangeInfo, RevisionInfo, seconds
from bot.gerrit.posted import PostedEstimate, posted_estimate
from bot.gerrit.trust import Trust
from bot.triage.rows import Group, Row
from models.rounds.passed import after_rounds

log = logging.getLogger(__name__)
WAITING_FOR_ME = "-is:wip -owner:self (reviewer:self OR attention:self)"
OPTIONS = ("MESSAGES", "ALL_REVISIONS", "CURRENT_COMMIT", "DETAILED_LABELS", "DETAILED_ACCOUNTS")
_CI_LABEL = re.compile(r"(?i)verif|presubmit|build|\bci\b")
_NO_REWORK = re.compile(r"TRIVIAL_REBASE.*|MERGE_FIRST_PARENT_UPDATE|NO_CODE_CHANGE|NO_CHANGE")
_DAY = 86_400

type Estimator = Callable[[Sequence[ChangeInfo]], Mapping[int, PostedEstimate]]


class _Vote(AccountInfo, frozen=True):
    value: int = 0


class _Label(Struct, frozen=True):
    all: tuple[_Vote, ...] = ()


class _Commit(Struct, frozen=True):
    commit: str = ""
    parents: tuple[_Commit, ...] = ()


class _Revision(RevisionInfo, frozen=True):
    commit: _Commit = _Commit()


class OpenChange(ChangeInfo, frozen=True, kw_only=True):
    revisions: dict[str, _Revision] = {}  # type: ignore[assignment]  # noqa: RUF012
    labels: dict[str, _Label] = {}  # noqa: RUF012


def open_changes(gerrit: Gerrit, query: str, limit: int, wanted: Callable[[str], bool]) -> list[OpenChange]:
    """`wanted` picks the projects."""
    listed = gerrit.query(f"is:open -is:private ({query})", OPTIONS, model=OpenChange)
    # The index can lag, and a change whose commit is lost comes without a revision.
    usable = (c for c in listed if not c.is_private and c.current_revision in c.revisions)
    found = [*islice((change for change in usable if wanted(change.project)), limit + 1)]
    if len(found) > limit:
        log.warning("Only the %d changes that were updated last are listed. Raise --limit for more.", limit)
    return found[:limit]


def as_rows(
    gerrit: Gerrit, trust: Trust, changes: Sequence[OpenChange], estimate: Estimator, now: float
) -> list[Row]:
    """`estimate` is asked about the changes on which the bot has posted none."""
    posted = (posted_estimate(replace(c, messages=trust.bots_posts(c.messages))) for c in changes)
    estimates = {change.number: found for change, found in zip(changes, posted, strict=True) if found}
    estimates |= estimate([change for change in changes if change.number not in estimates])
    me = gerrit.me().id if gerrit.credentials else None
    people = {person.id: person for change in changes for person in _people(change)}
    for number in {number for found in estimates.values() for number in found.reviewers} - people.keys():
        people[number] = gerrit.account(number) or AccountInfo(number)
    uploads = {(c.project, c.branch, commit): c.number for c in changes for commit in c.revisions}

    def row(change: OpenChange) -> Row:
        found, reworks = estimates.get(change.number), _reworks(change)
        parents = change.revisions[change.current_revision or ""].commit.parents
        parent = uploads.get((change.project, change.branch, parents[0].commit)) if parents else None
        return Row(
            change=change.number,
            project=change.project,
            branch=change.branch,
            subject=change.subject,
            owner=_name(change.owner),
            url=gerrit.change_url(change.project, change.number),
            group=_group(change, me),
            age_days=_days(change.created, now),
            waiting_days=_days(reworks[-1].created, now),
            insertions=change.insertions,
            deletions=change.deletions,
            rounds_so_far=len(reworks),
            parent=None if parent == change.number else parent,
            estimate=after_rounds(found.estimate, len(reworks)) if found else None,
            reviewed_before_by=tuple(_name(people[number]) for number in found.reviewers) if found else (),
        )

    return [*map(row, changes)]


def _people(change: OpenChange) -> Iterator[AccountInfo]:
    yield change.owner
    for message in change.messages:
        yield from message.accounts_in_message


def _reworks(change: OpenChange) -> list[_Revision]:
    first, *later = sorted(change.revisions.values(), key=lambda revision: revision.number)
    return [first, *(revision for revision in later if not _NO_REWORK.fullmatch(revision.kind))]


def _group(change: OpenChange, me: int | None) -> Group:
    votes = [(name, vote) for name, label in change.labels.items() for vote in label.all if vote.value]
    if any(vote.value < 0 and (_CI_LABEL.search(name) or vote.is_service) for name, vote in votes):
        return "failing"
    voted = any(vote.id == me and not _CI_LABEL.search(name) for name, vote in votes)
    return "voted" if voted else "ready"


def _name(person: AccountInfo) -> str:
    return person.name or person.username or f"account {person.id}"


def _days(since: str, now: float) -> float:
    return round(max(0, now - seconds(since)) / _DAY, 2)
