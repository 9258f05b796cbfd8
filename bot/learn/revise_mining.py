"""What past changes teach about suggestions: a project's lore, and which candidates its authors made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import compress
from math import exp
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from bot.learn.mining import map_changes, mine
from bot.policy import skip_reason
from bot.source import Source
from models.change_code import ChangeCode
from models.findings import Trigger
from models.history import BOT_TAG, Change, Comment
from models.revise.candidates import Candidate, admit, is_in_place
from models.revise.experience import Outcome
from models.revise.features import describe
from models.revise.gate import Trial
from models.revise.lore import Lore, Rule, recurring, rewrites
from models.revise.made import Sequel
from models.revise.proposers import PROPOSERS, beam
from models.revise.ranker import Finalists
from models.revise.requests import as_of_comment, is_about_code, is_request
from models.revise.reviser import Reviser
from models.revise.shortlist import SIZE, shortlist
from models.revise.site import Site, comment_site, upload_sites
from models.revise.validity import objection, worth_screening

_STYLE_CHANGES, _STYLE_FILES = 400, 4
_MOST_REWORKED = 2000  # changes of a project that are read for rewrites
_MOST_FILES = 20  # A larger upload is mostly a sweep by a tool.
_MOST_ROUNDS = 3


class Lesson(NamedTuple):
    trigger: Trigger
    outcome: Outcome | None
    finalists: Finalists | None  # only in held-out history


def learn_lore(source: Source, time: int) -> Lore:
    """From the changes merged before that time."""
    merged = [change for change in source.changes if change.status == "merged"]
    reworked = [change for change in merged if change.rounds > 1][-_MOST_REWORKED:]
    mined = zip(
        reworked, mine("rewrites", source, reworked, rewrites, list[Rule], view="uncounted"), strict=True
    )
    rules = recurring((c.closed, rule) for c, own in mined if c.closed and c.closed < time for rule in own)
    sample = [change for change in merged if (change.closed or 0) < time][-_STYLE_CHANGES:]
    found = map_changes(
        f"Reading the style of {source.project}", source, sample, partial(_room, rules), view="uncounted"
    )
    return Lore(dict(Counter(form for forms in found for form in forms)), rules)


def _room(rules: tuple[Rule, ...], code: ChangeCode) -> list[str]:
    """The forms of edit that the merged code would still allow."""
    last = code.change.patch_sets[-1]
    if last.number not in code.patches:
        return []
    upload, lore = code.upload(last), Lore(rules=rules)
    few = replace(upload.patch, java=dict(list(upload.patch.java.items())[:_STYLE_FILES]))
    sites = upload_sites(replace(upload, patch=few), Lore())
    proposals = ((site, p) for site in sites for propose in PROPOSERS.values() for p in propose(site))
    forms = {proposal.form for site, proposal in proposals if is_in_place(site, proposal)}
    return sorted(forms | {rule.form for site in sites for rule, _, _ in lore.matches(site.tokens)})


def try_beam(files: tuple[tuple[str, bytes], ...], code: ChangeCode) -> list[Trial]:
    """The Transformer's own edits to a first patch set, with its own confidence."""
    first = code.change.patch_sets[0]
    if first.number not in code.patches or not (sites := upload_sites(code.upload(first), Lore())):
        return []
    return [
        Trial(
            exp(c.proposal.fit),
            Sequel(code, first.number, site.change.path).holds(c.edit),
            (code.project, code.change.number),
            False,
        )
        for site, proposals in beam.Beam(_reviser(files).editor, sites).proposals()
        for c in admit(site, beam.SOURCE, proposals)
        if objection(c) is None
    ]


@dataclass(frozen=True)
class Teacher:
    """Replays one closed change. With a reviser's files, it also draws up the shortlists."""

    lore: Lore
    uploads: frozenset[int]  # the changes whose uploads are replayed, not just their comments
    files: tuple[tuple[str, bytes], ...] = ()

    def lessons(self, description: str, source: Source, changes: Sequence[Change]) -> list[Lesson]:
        return [lesson for own in map_changes(description, source, changes, self) for lesson in own]

    def __call__(self, code: ChangeCode) -> list[Lesson]:
        sequels: dict[tuple[int, str], Sequel] = {}
        occasions = [
            *self._comments(code),
            *(self._uploads(code) if code.change.number in self.uploads else ()),
        ]
        return [self._lesson(code, sites, sequels) for sites in occasions if sites]

    def _comments(self, code: ChangeCode) -> Iterator[list[Site]]:
        patch_sets = {p.number: p for p in code.change.patch_sets if p.number in code.patches}
        for comment in teaching_comments(code.change):
            if comment.patch_set in patch_sets:
                upload = as_of_comment(code.upload(patch_sets[comment.patch_set]), code.change, comment)
                if site := comment_site(upload, comment, self.lore):
                    yield [site]

    def _uploads(self, code: ChangeCode) -> Iterator[list[Site]]:
        seen: set[str | None] = set()
        for patch_set in code.change.reworks[:_MOST_ROUNDS]:
            patch = code.patches.get(patch_set.number)
            blobs = {file.new_blob for file in patch.java.values()} if patch else set()
            if (
                len(blobs) <= _MOST_FILES
                and blobs - seen
                and not skip_reason(upload := code.upload(patch_set))
            ):
                seen |= blobs
                yield upload_sites(upload, self.lore)

    def _lesson(self, code: ChangeCode, sites: list[Site], sequels: dict[tuple[int, str], Sequel]) -> Lesson:
        change, trigger = code.change, sites[0].trigger
        number = sites[0].upload.patch_set.number if sites[0].upload.patch_set else 0

        def judge(candidates: Sequence[Candidate]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
            for path in {c.site.change.path for c in candidates} - {p for n, p in sequels if n == number}:
                sequels[number, path] = Sequel(code, number, path)
            made = [sequels[number, c.site.change.path].holds(c.edit) for c in candidates]
            if trigger == "comment":
                # Half an edit also lies on the way to what the author wrote, and may not even compile.
                wholes = [set(c.edit.parts) for c in compress(candidates, made)]
                made = [
                    is_made and not any(set(c.edit.parts) < w for w in wholes)
                    for c, is_made in zip(candidates, made, strict=True)
                ]
            posts = [c for c in change.comments if c.tag == BOT_TAG and c.patch_set <= number]
            return np.array(made), np.array([any(_is_on(post, c) for post in posts) for c in candidates])

        gathered = worth_screening(sites)
        outcome = (
            Outcome(describe(gathered), *judge(gathered), change.number, change.closed or 0)
            if gathered
            else None
        )
        reviser = _reviser(self.files) if self.files else None
        listed = reviser and shortlist(
            sites, gathered, reviser.ranking.screens[trigger], reviser.editor_for(sites)
        )
        if not (reviser and listed):
            return Lesson(trigger, outcome, None)
        fingerprints = [reviser.suggestion(candidate, 0).fingerprint for candidate in listed.candidates]
        where = (code.project, change.number)
        finalists = Finalists(
            listed.odds,
            listed.table,
            *judge(listed.candidates),
            fingerprints,
            where,
            _offers(change, sites[0]),
        )
        return Lesson(trigger, outcome, finalists)


def teaching_comments(change: Change) -> list[Comment]:
    """The requests, and the first comments of all other threads."""
    return [
        c for c in change.comments if is_about_code(change, c) and (not c.parent or is_request(change, c))
    ]


def _offers(change: Change, site: Site) -> int:
    """How many suggestions the bot could have posted there."""
    if site.remark:
        # Older clients never marked a comment unresolved, and a gate needs every trial it can get.
        return is_request(change, msgspec.structs.replace(site.remark.comment, unresolved=True))
    return 0 if site.upload.patch_set and site.upload.patch_set.work_in_progress else SIZE


def _is_on(post: Comment, candidate: Candidate) -> bool:
    site, edit = candidate.site, candidate.edit
    first, last = (post.range.start_line, post.range.end_line) if post.range else (post.line, post.line)
    return (
        post.path == site.change.path
        and first <= site.file.line_of(edit.end)
        and site.file.line_of(edit.start) <= last
    )


@lru_cache(maxsize=1)
def _reviser(files: tuple[tuple[str, bytes], ...]) -> Reviser:
    return Reviser.load(dict(files))
