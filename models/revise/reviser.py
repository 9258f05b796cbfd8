"""Suggested edits: propose many, screen them, keep the valid ones, and rank those."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from models.findings import Suggestion, Trigger
from models.history import Comment
from models.java.splice import as_line_edit
from models.patch import Upload
from models.revise.candidates import Candidate
from models.revise.fingerprint import fingerprint
from models.revise.lore import Lore
from models.revise.ranker import Ranker
from models.revise.screen import Screen
from models.revise.shortlist import SIZE, shortlist
from models.revise.site import Site, comment_site, upload_sites
from models.revise.validity import worth_screening
lazy from models.revise.transformer.editor import Editor

_FILE = "ranking"
# Unprompted, an edit that may change what the code does needs some record of being made.
LEAST_FOR_RISKY = 0.08


class Ranking(Struct):
    """All that a bundle stores for suggestions, besides the Transformer."""

    lore: dict[str, Lore]  # by project; "" is for one that the bundle never saw
    screens: dict[Trigger, Screen]
    rankers: dict[Trigger, Ranker]
    beam_on_upload: bool = False  # whether authors make enough of its unprompted edits to be worth its time

    def files(self) -> dict[str, bytes]:
        return {_FILE: zlib.compress(msgspec.msgpack.encode(self))}

    def lore_of(self, project: str) -> Lore:
        return self.lore.get(project) or self.lore[""]


@dataclass(frozen=True)
class Reviser:
    ranking: Ranking
    files: Mapping[str, bytes]

    @classmethod
    def load(cls, files: Mapping[str, bytes]) -> Self:
        return cls(msgspec.msgpack.decode(zlib.decompress(files[_FILE]), type=Ranking), files)

    @cached_property
    def editor(self) -> Editor | None:
        return Editor.load(self.files) if self.files.keys() - {_FILE} else None

    def editor_for(self, sites: Sequence[Site]) -> Editor | None:
        """None, which spares importing torch, where it would not be heard."""
        is_heard = sites[0].remark or (
            self.ranking.beam_on_upload and any(s.change.changed_methods for s in sites)
        )
        return self.editor if is_heard else None

    def threshold(self, trigger: Trigger, precision: float) -> float | None:
        """The least confidence to post unasked. None if held-out history cannot show that precision."""
        return self.ranking.rankers[trigger].gate.threshold(precision)

    def on_upload(self, upload: Upload, k: int) -> list[Suggestion]:
        """At most k, best first, none overlapping."""
        return best_apart(self.rank(upload_sites(upload, self.ranking.lore_of(upload.project)), k), k)

    def on_comment(self, upload: Upload, comment: Comment, k: int) -> list[Suggestion]:
        site = comment_site(upload, comment, self.ranking.lore_of(upload.project))
        return best_apart(self.rank([site] if site else [], k), k)

    def rank(self, sites: Sequence[Site], k: int) -> list[Suggestion]:
        """Best first. An edit appears once for each source that proposed it."""
        if not sites:
            return []
        trigger = sites[0].trigger
        gathered = worth_screening(sites)
        editor = self.editor_for(sites)
        if not (listed := shortlist(sites, gathered, self.ranking.screens[trigger], editor, max(k, SIZE))):
            return []
        confidences = self.ranking.rankers[trigger].confidences(listed.odds, listed.table)
        suggestions = (
            self.suggestion(candidate, confidence)
            for candidate, confidence in zip(listed.candidates, confidences, strict=True)
            if trigger == "comment" or candidate.proposal.kind.harmless or confidence >= LEAST_FOR_RISKY
        )
        return sorted(suggestions, key=lambda suggestion: -suggestion.confidence)

    def suggestion(self, candidate: Candidate, confidence: float) -> Suggestion:
        site, proposal = candidate.site, candidate.proposal
        lines = as_line_edit(site.file, proposal.splices)
        assert lines, "a candidate changes at least one token"
        # A review in which someone asked for the edit explains it best.
        experiences = (self.ranking.screens[trigger].experience for trigger in ("comment", site.trigger))
        precedents = (known.precedent(site.upload.project, candidate.edit.signature) for known in experiences)
        own = site.upload.change and site.upload.change.number
        return Suggestion(
            site.change.path,
            *lines,
            confidence=confidence,
            source=candidate.source,
            kind=proposal.kind.name,
            why=proposal.kind.why.format(" ".join(proposal.subject.split())[:120]),
            precedent=next((number for number in precedents if number and number != own), None),
            original=site.file.lines(lines.start_line, lines.end_line),
            fingerprint=fingerprint(site.file, site.change.path, lines),
        )


def best_apart(ranked: Iterable[Suggestion], k: int) -> list[Suggestion]:
    """One that overlaps a better one becomes its alternative."""
    places: list[list[Suggestion]] = []
    seen = set()
    for new in ranked:
        if (identity := (new.path, new.fingerprint, new.start_line)) in seen:
            continue
        seen.add(identity)
        if rivals := next((place for place in places if _overlap(place[0], new)), None):
            rivals.append(new)
        else:
            places.append([new])
    return [replace(best, alternatives=tuple(others[: k - 1])) for best, *others in places[:k]]


def _overlap(one: Suggestion, other: Suggestion) -> bool:
    return one.path == other.path and one.start_line <= other.end_line and other.start_line <= one.end_line
