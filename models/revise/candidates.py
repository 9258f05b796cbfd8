"""Every proposer's edits for one site, less those that could never be shown."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from models.java.hunks import opened
from models.revise.edit import Edit, Part, read_edit
from models.revise.proposal import Proposal
from models.revise.proposers import PROPOSERS
from models.revise.site import MAX_LINES, Site

_MOST_ALIKE = 6  # of one form in one file of an upload
_MOST_FOR_COMMENT = 120
_CLEAR_MAJORITY = 1.5


@dataclass(frozen=True, eq=False)
class Candidate:
    site: Site
    source: str
    proposal: Proposal
    edit: Edit

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal when several sources propose the same."""
        return self.site, self.edit.parts


def gather(site: Site) -> list[Candidate]:
    return [c for source, propose in PROPOSERS.items() for c in admit(site, source, propose(site))]


def admit(site: Site, source: str, proposals: Iterable[Proposal]) -> Iterator[Candidate]:
    counts: Counter[str] = Counter()
    seen: set[tuple[Part, ...]] = set()
    for proposal in proposals:
        is_wanted = (
            len(seen) < _MOST_FOR_COMMENT
            if site.remark
            else counts[proposal.form] < _MOST_ALIKE and _is_in_style(site, proposal)
        )
        if is_wanted and is_in_place(site, proposal):
            edit = read_edit(site.file, proposal.splices)
            is_new = edit.parts and edit.parts not in seen
            if is_new and _is_balanced(site, edit) and _is_to_the_point(site, proposal, edit):
                seen.add(edit.parts)
                counts[proposal.form] += 1
                yield Candidate(site, source, proposal, edit)


def is_in_place(site: Site, proposal: Proposal) -> bool:
    """Short enough, and on an upload in what the change wrote."""
    splices = sorted(proposal.splices)
    if not splices or any(later.start < earlier.end for earlier, later in pairwise(splices)):
        return False
    if site.file.line_of(splices[-1].end) - site.file.line_of(splices[0].start) >= MAX_LINES:
        return False
    return bool(site.remark) or proposal.caused or site.covers(splices[0].start, splices[0].end)


def _is_in_style(site: Site, proposal: Proposal) -> bool:
    """Much room for the opposite edit in merged code means that this project writes it the proposed way."""
    if not proposal.kind.opposite:
        return True
    room, opposite_room = site.lore.room(proposal.form), site.lore.room(proposal.opposite_form)
    return opposite_room >= _CLEAR_MAJORITY * room + 1


def _is_to_the_point(site: Site, proposal: Proposal, edit: Edit) -> bool:
    """Tidying that the author would do anyway is no answer to a comment about something else."""
    remark, kind = site.remark, proposal.kind
    if not remark or not kind.harmless or remark.is_bare or remark.says(kind.cue):
        return True
    is_selected = site.selection and site.spot[0] <= edit.start and edit.end <= site.spot[1] + 1
    return bool(is_selected) or any(word.lower() in remark.gist for word in (*edit.removed, *edit.added))


def _is_balanced(site: Site, edit: Edit) -> bool:
    return opened(edit.added) == opened(edit.removed) or site.is_prose(edit.start)
