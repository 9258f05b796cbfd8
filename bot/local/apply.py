"""Suggestions written into the working tree, only where its lines are still the ones reviewed."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from rapidfuzz.distance import Indel
from rich.prompt import Confirm

from bot.git.repository import Repository
from bot.local.relocate import relocate
from bot.progress import stderr
from bot.report.terminal import plain, show_suggestion
from models.findings import Suggestion
from models.java.file import whole_lines
from models.java.splice import apply_line_edit


def apply_suggestions(
    repository: Repository, suggestions: Iterable[Suggestion], reviewed: Mapping[str, bytes], ask: bool
) -> list[Suggestion]:
    """Returns those applied. `reviewed` holds each file as the suggestions saw it."""
    applied = []
    for suggestion in suggestions:
        place = plain(f"{suggestion.path}:{suggestion.start_line}")
        file = repository.path / suggestion.path
        if not _is_own_file(repository, file):
            stderr.print(f"Left {place}: the working tree has no such file.")
            continue
        if ask:
            show_suggestion(stderr, suggestion)
            if not Confirm.ask("Apply?", console=stderr, default=False):
                continue
        # Read after the question, since the user may have saved the file meanwhile.
        current = file.read_bytes()
        if _holds(current, suggestion, reviewed[suggestion.path]):
            stderr.print(f"Left {place}: already made.")
        elif here := relocate(suggestion, reviewed[suggestion.path], current):
            file.write_bytes(apply_line_edit(current, here.edit))
            applied.append(suggestion)
            stderr.print(f"Applied {place}.")
        else:
            stderr.print(f"Left {place}: those lines differ from the ones reviewed.")
    return applied


def _holds(current: bytes, suggestion: Suggestion, reviewed: bytes) -> bool:
    """An insertion leaves the reviewed lines in place, so they alone do not show that it is still to do."""
    fixed = apply_line_edit(reviewed, suggestion.edit)
    old, new, now = (_lines(source) for source in (reviewed, fixed, current))
    return len(new) > len(old) and Indel.distance(old, now) == Indel.distance(old, new) + Indel.distance(
        new, now
    )


def _lines(source: bytes) -> list[str]:
    return whole_lines(source).split("\n")[:-1]


def _is_own_file(repository: Repository, file: Path) -> bool:
    top = repository.path.resolve()
    target = file.resolve()
    return target.is_file() and target.is_relative_to(top) and ".git" not in target.relative_to(top).parts
