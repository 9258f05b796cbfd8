"""What each topic of features says to an owner, where its value bears the model out. No person is rated."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median_high
from typing import NamedTuple

from models.numbers import counted
from models.rounds.episode import Merge
from models.rounds.facts import MAX_FILES
from models.rounds.features import Features
from models.rounds.past import PROJECT
from models.rounds.surroundings import Surroundings

_LEAST_MERGES, _MOST_MERGES = 10, 1000  # to speak of what is usual
_LARGE = 200  # added lines of code


class Told(NamedTuple):
    text: str
    advice: str | None = None


@dataclass(frozen=True)
class Case:
    around: Surroundings
    features: Features
    more: bool  # whether the topic points to more rounds

    @property
    def current(self) -> bool:
        """Whether what was open in the history at hand can be taken to be open still."""
        return self.around.episode.time == self.around.now.time

    @cached_property
    def history(self) -> list[Merge]:
        return self.around.now.merges(PROJECT, _MOST_MERGES)

    def usual(self, measure: str) -> int | None:
        shapes = (self.around.now.episode(merge).facts.shape for merge in self.history)
        values = [getattr(shape, measure) for shape in shapes if not shape.merge]
        return int(median_high(values)) if len(values) >= _LEAST_MERGES else None

    def against_usual(self, merges: list[Merge], subject: str) -> Told | None:
        if len(merges) < 4 or len(self.history) < _LEAST_MERGES:
            return None
        theirs, usual = (fmean(merge.rounds for merge in group) for group in (merges, self.history))
        if not (theirs > 1.2 * usual if self.more else theirs < usual / 1.2):
            return None
        return Told(f"{subject} took {theirs:.1f} rounds on average; the average here is {usual:.1f}")


def _size(case: Case) -> Told | None:
    shape, lines, files = case.around.facts.shape, case.usual("lines_added"), case.usual("files")
    if not shape.files:
        return Told("it is a merge commit") if shape.merge and not case.more else None
    size = f"{counted(shape.lines_added, 'line')} added in {counted(shape.files, 'file')}"
    if lines is None or files is None:
        telling = shape.lines_added >= _LARGE if case.more else shape.lines_added <= 10
        return Told(size, _size_advice(case) if case.more else None) if telling else None
    usual = f"; the usual change here adds {lines:,} in {counted(files, 'file')}"
    if case.more:
        larger = shape.lines_added > 1.5 * lines or (shape.files >= 3 * files and shape.lines_added >= lines)
        return Told(size + usual, _size_advice(case)) if larger else None
    if not shape.lines_added and shape.lines_deleted:
        return Told("it only deletes lines")
    if shape.lines_added < lines / 1.5:
        return Told(size + usual)
    if shape.lines_added in (shape.test_added, shape.docs_added) and shape.lines_added:
        return Told(f"it adds lines only to {'tests' if shape.test_added else 'documentation'}")
    return None


def _size_advice(case: Case) -> str | None:
    shape, advice = case.around.facts.shape, []
    if case.around.original or case.around.episode.reverts:
        return None  # Its content was settled elsewhere.
    if shape.code_added >= _LARGE and shape.code_files >= 3 and not shape.says_upkeep:
        advice.append("If parts of it stand alone, split it into smaller changes.")
    if shape.code_growth >= 50 and not shape.test_added:
        advice.append("No test comes with it: add one if it changes behaviour.")
    if shape.code_added >= 50 and 0 < shape.message_words < 15:
        advice.append("Say in the commit message why it is needed.")
    return " ".join(advice[:2]) or None


def _message(case: Case) -> Told | None:
    """Only a long one is told, as a sign of a hard change: nobody should learn to explain less."""
    words, usual = case.around.facts.shape.message_words, case.usual("message_words")
    if not case.more or usual is None or words < max(2 * usual, 60):
        return None
    return Told(f"it has much to explain: {words:,.0f} words of commit message; the usual here is {usual}")


def _subject(case: Case) -> Told | None:
    shape = case.around.facts.shape
    if case.more and shape.says_feature and not shape.says_upkeep:
        return Told("its subject announces something new")
    if not case.more and shape.says_upkeep and not shape.says_feature:
        return Told("its subject reads as routine upkeep")
    return None


def _draft(case: Case) -> Told | None:
    if case.more and case.around.episode.draft:
        return Told("it was first uploaded as work in progress")
    return (
        Told("its subject marks it as a draft") if case.more and case.around.facts.shape.says_draft else None
    )


def _copy(case: Case) -> Told | None:
    if case.more or not case.features["copy.copied"]:
        return None
    return Told(f"it is a cherry-pick{' of a merged change' if case.features['copy.of_merged'] else ''}")


def _revert(case: Case) -> Told | None:
    return Told("it reverts an earlier change") if case.around.episode.reverts and not case.more else None


def _stack(case: Case) -> Told | None:
    if not (case.more and case.current and (below := case.around.below)):
        return None
    text = f"it is stacked on {'an open change' if len(below) == 1 else f'{len(below)} open changes'}"
    if (rounds := max(map(case.around.rounds_so_far, below))) > 2:
        text += f", {'now' if len(below) == 1 else 'one of them'} in round {rounds}"
    files = set(case.around.facts.files)
    apart = all(files.isdisjoint(episode.facts.files) for episode in below)
    return Told(text, "If it does not depend on that work, upload it on its own." if apart else None)


def _rivals(case: Case) -> Told | None:
    stacked = {episode.number for episode in case.around.below}
    others = [episode for episode in case.around.rivals if episode.number not in stacked]
    if not (case.more and case.current and others):
        return None
    which = "another open change touches" if len(others) == 1 else "other open changes touch"
    return Told(f"{which} {_these_files(case, some=True)}")


def _files(case: Case) -> Told | None:
    return case.against_usual(case.around.on_files, f"recent changes to {_these_files(case)}")


def _project(case: Case) -> Told | None:
    return (
        case.against_usual(case.around.recent[-25:], "the project's latest changes") if case.current else None
    )


def _experience(case: Case) -> Told | None:
    around = case.around
    if not (case.more and case.current and around.on_files and around.facts.shape.files <= MAX_FILES):
        return None
    files, earlier = set(around.facts.files), around.now.uploads(("owner", around.episode.owner))
    # History does not list all the files of a larger change.
    if any(e.facts.shape.files > MAX_FILES or files.intersection(e.facts.files) for e in earlier):
        return None
    return Told(f"the owner's first {'recent ' if around.now.horizon else ''}change to {_these_files(case)}")


def _these_files(case: Case, *, some: bool = False) -> str:
    return "this file" if case.around.facts.shape.files == 1 else f"{'some of ' * some}these files"


TOPICS: dict[str, tuple[str, Callable[[Case], Told | None] | None]] = {
    "size": ("size of the change", _size),
    "message": ("length of the commit message", _message),
    "subject": ("wording of the subject", _subject),
    "draft": ("work in progress", _draft),
    "revert": ("revert", _revert),
    "copy": ("cherry-pick", _copy),
    "branch": ("how busy the branch is", None),
    "stack": ("the changes it is stacked on", _stack),
    "project": ("recent reviews in the project", _project),
    "files": ("earlier reviews of these files", _files),
    "activity": ("how often these files change", None),
    "rivals": ("open changes to the same files", _rivals),
    "experience": ("the owner's familiarity with the project and files", _experience),
    "record": ("the owner's earlier changes", None),
    "reviewers": ("who reviews these files", None),
}
