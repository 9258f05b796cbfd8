"""The candidates of one upload or comment as numbers. No feature depends on which source proposed an edit."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, LCSseq

from models.revise.candidates import Candidate
from models.revise.edit import Words
from models.revise.remark import Remark, split_words
from models.revise.site import Site

type Table = NDArray[np.float32]

_COMPARED = 4  # A comment's last features also count by how far they trail those of the best candidate.
_TOWARDS = frozenset(
    "use to be just > with about maybe perhaps : or prefer it add missing like simply".split()  # noqa: SIM905
)
_AWAY = frozenset("of s remove drop than not no replace rename why unused delete the this".split())  # noqa: SIM905


class Sheet(NamedTuple):
    """All that ranking needs, free of syntax trees, so that it can be sent between processes."""

    project: str
    time: int
    terms: list[int]  # the hashed words and word pairs of the comment
    forms: list[str]
    signatures: list[int]
    priors: list[float]  # log-odds by rule of thumb, which is all that a young project has
    rows: Table


def describe(candidates: Sequence[Candidate]) -> Sheet:
    """There is at least one, and all are for one upload or one comment."""
    site = candidates[0].site
    agreeing = Counter(candidate.identity for candidate in candidates)
    alike = Counter(candidate.proposal.form for candidate in candidates)
    best_fits: dict[str, float] = {}
    for proposal in (candidate.proposal for candidate in candidates):
        best_fits[proposal.kind.name] = max(proposal.fit, best_fits.get(proposal.kind.name, 0))
    view = _CommentView(site, site.remark) if site.remark else _UploadView(site)
    rows, priors = [], []
    for candidate in candidates:
        proposal = candidate.proposal
        prior, own = view.of(candidate)
        among = (
            agreeing[candidate.identity],
            alike[proposal.form],
            best_fits[proposal.kind.name] - proposal.fit,
        )
        rows.append((*among, *_of_edit(candidate), *view.shared, *own))
        priors.append(prior)
    table = np.array(rows, dtype=np.float32)
    if site.remark:
        evidence = table[:, -_COMPARED:]
        table = np.column_stack([table, evidence.max(axis=0) - evidence, np.full(len(rows), len(rows))])
    return Sheet(
        site.upload.project,
        site.upload.created,
        _terms(site.remark) if site.remark else [],
        [candidate.proposal.form for candidate in candidates],
        [digest(candidate.edit.signature) for candidate in candidates],
        priors,
        table.astype(np.float32),
    )


def digest(text: str) -> int:
    """A bundle keeps these in place of words, which may be names."""
    return zlib.crc32(text.encode(errors="replace"))


def _terms(remark: Remark) -> list[int]:
    words = ["^", *(_shape(word) for word in remark.words[:80]), "$"]
    return sorted(
        {digest(term) for term in (*words, *(word[:5] for word in words), *map(" ".join, pairwise(words)))}
    )


def _shape(word: str) -> str:
    return "0" if word.isdigit() else "aA" if re.search(r"[a-z][A-Z]|_", word) else word.lower()


def _of_edit(candidate: Candidate) -> tuple[float, ...]:
    site, edit = candidate.site, candidate.edit
    removed, added = edit.removed, edit.added
    first, last = site.file.line_of(edit.start), site.file.line_of(max(edit.start, edit.end - 1))
    names = [word for word in added if word.isidentifier()]
    return (
        candidate.proposal.fit,
        len(edit.parts),
        len(removed),
        len(added),
        len(edit.after),
        last - first,
        Indel.normalized_similarity(" ".join(edit.parts[0].old), " ".join(edit.parts[0].new)),
        sum(map(site.spells, names)) / len(names) if names else nan,
        site.is_prose(edit.start),
        site.was_touched(first),
        site.change.old_blob is None,
        "/test/" in site.change.path or site.change.path.endswith("Test.java"),
    )


class _UploadView:
    def __init__(self, site: Site) -> None:
        upload = site.upload
        change, files = upload.change, upload.patch.files
        self.shared = (
            len(files),
            sum(file.added for file in files),
            sum(file.deleted for file in files),
            change.rounds if change else 1,
            len(change.review_comments) if change else 0,
            bool(upload.patch_set and upload.patch_set.work_in_progress),
            bool(change and change.patch_sets[0].cherry_pick_of),
        )

    def of(self, candidate: Candidate) -> tuple[float, tuple[float, ...]]:
        site, proposal = candidate.site, candidate.proposal
        room, opposite_room = site.lore.room(proposal.form), site.lore.room(proposal.opposite_form)
        usual = (opposite_room + 0.5) / (room + opposite_room + 1) if proposal.kind.opposite else nan
        return -4.0 + proposal.kind.harmless, (usual, room, len(site.touched))


class _CommentView:
    def __init__(self, site: Site, remark: Remark) -> None:
        self._site, self._remark = site, remark
        self._said = [word.lower() for word in remark.words]
        self._pairs = set(pairwise(remark.words))
        self._cues: dict[str, bool] = {}

    @cached_property
    def shared(self) -> tuple[float, ...]:
        site, remark = self._site, self._remark
        start, end = site.spot
        change, comment = site.upload.change, remark.comment
        votes = [v for v in change.votes if v.label == "Code-Review"] if change else []
        return (
            comment.unresolved,
            change.patch_sets[-1].number - comment.patch_set if change else 0,
            next(
                (
                    v.value
                    for v in reversed(votes)
                    if v.voter == comment.author and v.patch_set == comment.patch_set
                ),
                0,
            ),
            max((vote.value for vote in votes), default=0),
            comment.written - change.created if change else nan,
            len(remark.gist),
            len(remark.words),
            remark.text.count("\n"),
            remark.text.count("?"),
            len(remark.quotes),
            remark.is_echo,
            comment.parent is not None,
            comment.patch_set,
            end - start if site.selection else nan,
            len(site.lines),
            len(site.tokens),
            sum(c.author == comment.author for c in change.comments) if change else nan,
        )

    def of(self, candidate: Candidate) -> tuple[float, tuple[float, ...]]:
        site, edit, kind = self._site, candidate.edit, candidate.proposal.kind
        if kind.cue not in self._cues:
            self._cues[kind.cue] = bool(kind.cue) and self._remark.says(kind.cue)
        start, end = site.spot
        inside = sum(max(min(p.end, end) - max(p.start, start), 0) for p in edit.parts)
        size = sum(part.end - part.start for part in edit.parts)
        nearest = min(edit.parts, key=lambda part: max(start - part.end, part.start - end))
        line = site.file.line_of(nearest.start)
        lines_away = line - min(max(line, site.lines[0]), site.lines[-1])
        before, after = (split_words(" ".join(words)) for words in (edit.before, edit.after))
        old_pairs, new_pairs = set(pairwise(before)), set(pairwise(after))
        gained, lost = new_pairs - old_pairs, old_pairs - new_pairs
        quoted = LCSseq.similarity(after, self._remark.words)
        gain = quoted - LCSseq.similarity(before, self._remark.words)
        prior = -5.0 + 2 * self._cues[kind.cue] + min(max(gain, -1), 2) * 0.5 + (lines_away == 0)
        gist = self._remark.gist
        edited = {word.lower() for word in split_words(" ".join((*edit.removed, *edit.added)))}
        explained = sum(word in edited or bool(kind.cue and re.search(kind.cue, word)) for word in gist)
        return prior, (
            self._cues[kind.cue],
            len(gist) - explained,
            inside / size if size else nan,
            nearest.start - start,
            nearest.end - end,
            lines_away,
            quoted / max(len(self._said), 1),
            len(gained - self._pairs),
            len(lost & self._pairs),
            *self._place(nearest.old),
            *self._place(nearest.new),
            gain,
            len(gained & self._pairs),
            explained / max(len(gist), 1),
            inside / max(end - start + size - inside, 1),
        )

    def _place(self, words: Words) -> tuple[float, ...]:
        """How much of a run of words the comment holds, and what stands around it there."""
        run, said = split_words(" ".join(words).lower()), self._said
        if not run:
            return (nan,) * 6
        share = sum(word in said for word in run) / len(run)
        at = next(
            (i for i, w in enumerate(said) if w == run[0] and tuple(said[i : i + len(run)]) == run), None
        )
        if at is None:
            return share, *(nan,) * 5
        lead = next((word for word in reversed(said[:at]) if word not in "\"'"), "")
        rest = said[at + len(run) :]
        is_dotted = lead == "." or (rest[:1] in (["."], ["("]) and len(rest) > 1)
        return share, at, len(rest), (lead in _TOWARDS) - (lead in _AWAY), len(run) / len(said), is_dotted
