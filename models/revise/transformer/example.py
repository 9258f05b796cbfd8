"""What a change or a commit teaches: windows, each with the edit that followed."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

from models.change_code import ChangeCode
from models.history import Comment, Record
from models.java.change import JavaChange
from models.java.declarations import Declaration
from models.java.hunks import Hunk
from models.patch import Patch
from models.revise.requests import is_about_code
from models.revise.transformer.query import Mark, Query, Task, Window
from models.revise.transformer.script import Script

MAX_JAVA_FILES = 40
# Most uploaded windows are never edited. One in this many is kept, and predictions make up for the rest.
UNEDITED_RATIO = 4
_MAX_REPEATS = 3  # of one edit in one change, or a sweeping commit would outweigh a year of reviews
_NEAR = 3  # tokens from a comment's lines
_SEPARATOR = "\0"
_TRAILER_NAME = re.compile(r"^[\w-]+: ([^<\n]+)<[^>\n]*@", re.MULTILINE)
_LAYOUT_ONLY = bytes(mark & Mark.STARTS_LINE for mark in range(256))


class Example(Record, frozen=True):
    """Words are joined, since a million small strings take ten times the room."""

    task: Task
    code: str
    marks: bytes
    comment: str
    renames: tuple[tuple[str, str], ...]
    hunks: tuple[tuple[int, int, str], ...]

    @classmethod
    def of(cls, window: Window, script: Script) -> Self:
        hunks = tuple((start, end, _join(words)) for start, end, words in script.hunks)
        return cls(
            window.task, _join(window.words), window.marks, _join(window.comment), script.renames, hunks
        )

    @property
    def window(self) -> Window:
        return Window(self.task, _split(self.code), self.marks, _split(self.comment))

    @property
    def script(self) -> Script:
        return Script(self.renames, tuple(Hunk(start, end, _split(text)) for start, end, text in self.hunks))


def change_examples(code: ChangeCode) -> list[Example]:
    """For a merged change: only there is it known that the author had nothing more to edit."""
    reworks = [p.number for p in code.change.reworks if p.number in code.patches]
    if not reworks or any(len(patch.java) > MAX_JAVA_FILES for patch in code.patches.values()):
        return []
    uploads = (e for query, revised in revisions(code) for e in _upload_examples(query, revised))
    names = {name for patch in code.patches.values() for name in _names(patch)}
    comments = (
        _comment_example(code, c, names)
        for c in code.change.comments
        if c.parent is None and is_about_code(code.change, c)
    )
    return [*commit_examples(code.patches[reworks[-1]]), *_varied(uploads), *filter(None, comments)]


def commit_examples(patch: Patch) -> list[Example]:
    if len(patch.java) > MAX_JAVA_FILES:
        return []
    files = (file for file in patch.java.values() if file.old_blob and file.new_blob)
    edited = (
        (Query(before), after)
        for file in files
        for before, after in file.changed
        if before and before.kind != "imports" and not after.skipped
    )
    return [
        *_varied(
            commit_example(query.window(span), script)
            for query, after in edited
            for span, script in _scripts_by_window(query, after)
            if not script.is_empty
        )
    ]


def commit_example(window: Window, script: Script) -> Example:
    return Example.of(Window("commit", window.words, window.marks.translate(_LAYOUT_ONLY)), script)


def revisions(code: ChangeCode) -> Iterator[tuple[Query, Declaration | None]]:
    """Each uploaded version of a declaration, once, with its next different version or else None."""
    seen: set[tuple[str, bytes]] = set()
    blobs: set[str | None] = {None}
    for number in (p.number for p in code.change.reworks if p.number in code.patches):
        for path, file in code.patches[number].java.items():
            if file.new_blob in blobs:
                continue
            blobs.add(file.new_blob)
            later = list(code.later_versions(number, path))
            for base, declaration in file.changed:
                if declaration.kind == "imports" or (path, declaration.text) in seen:
                    continue
                seen.add((path, declaration.text))
                revised, known = _next_version(file, declaration, later)
                if known:
                    yield Query(declaration, base), revised


def _next_version(
    file: JavaChange, declaration: Declaration, later: list[JavaChange]
) -> tuple[Declaration | None, bool]:
    """And whether that is known: not if it was deleted, or a rebase got in the way."""
    followed = 0
    for version in file.follow(declaration, later):
        if version is None:
            return None, False
        if not version.same_code(declaration):
            return version, not version.skipped
        followed += 1
    return None, followed == len(later)


def _scripts_by_window(query: Query, revised: Declaration | None) -> Iterator[tuple[range, Script]]:
    """Less those that would show half an edit."""
    words = query.declaration.words
    whole = Script.between(words, revised.words) if revised and query.spans else Script()
    for span in query.spans:
        script = whole.within(words, span)
        touching = sum(hunk.start <= span.stop and span.start <= hunk.end for hunk in whole.hunks)
        if touching == len(script.hunks) and not script.opened(words[span.start : span.stop]):
            yield span, script


def _upload_examples(query: Query, revised: Declaration | None) -> Iterator[Example]:
    kept_unedited = zlib.crc32(query.declaration.text) % UNEDITED_RATIO == 0
    if revised or kept_unedited:
        for span, script in _scripts_by_window(query, revised):
            if (kept_unedited or not script.is_empty) and query.is_open(span):
                yield Example.of(query.window(span), script)


def _comment_example(code: ChangeCode, comment: Comment, names: set[str]) -> Example | None:
    patch = code.patches.get(comment.patch_set)
    file = patch.java.get(comment.path) if patch else None
    if file is None or file.problem:
        return None
    query = Query.of_comment(file, comment)
    if query is None or not query.spans:
        return None
    query = replace(query, comment=re.sub(r"\w+", lambda m: "" if m[0] in names else m[0], comment.message))
    [span], words = query.spans, query.declaration.words
    window = query.window(span)
    revised, known = _next_version(
        file, query.declaration, [*code.later_versions(comment.patch_set, file.path)]
    )
    whole = Script.between(words, revised.words) if revised and known else Script()
    answer = _answer(query, whole, window.comment)
    script = answer.within(words, span)
    return (
        Example.of(window, script)
        if known and len(script.hunks) == len(answer.hunks) and not answer.opened(words)
        else None
    )


def _answer(query: Query, whole: Script, comment: tuple[str, ...]) -> Script:
    """The part of a revision that lies at the comment, with the brackets that belong to it."""
    words, spot = query.declaration.words, query.spot_tokens
    named = {*words[spot.start : spot.stop], *comment}
    renames = tuple(rename for rename in whole.renames if named.intersection(rename))
    near = [
        i for i, h in enumerate(whole.hunks) if h.start <= spot.stop + _NEAR and spot.start - _NEAR <= h.end
    ]
    first, last = (near[0], near[-1] + 1) if near else (0, 0)
    while unclosed := Script((), whole.hunks[first:last]).opened(words):
        if last < len(whole.hunks) and (unclosed > 0 or not first):
            last += 1
        elif first:
            first -= 1
        else:
            break
    return Script(renames, whole.hunks[first:last])


def _names(patch: Patch) -> Iterator[str]:
    """The words of the names in a commit message's trailers."""
    for name in _TRAILER_NAME.findall(patch.commit.message):
        yield from re.findall(r"\w{3,}", name)


def _varied(examples: Iterable[Example]) -> Iterator[Example]:
    repeats: Counter[tuple[object, ...]] = Counter()
    for example in examples:
        edit = (*example.renames, *((end - start, text) for start, end, text in example.hunks))
        repeats[edit] += 1
        if not edit or repeats[edit] <= _MAX_REPEATS:
            yield example


def _join(words: Iterable[str]) -> str:
    return _SEPARATOR.join(word.replace(_SEPARATOR, "\ufffd") for word in words)


def _split(text: str) -> tuple[str, ...]:
    return tuple(text.split(_SEPARATOR)) if text else ()
