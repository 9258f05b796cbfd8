"""Whether the author went on to make an edit."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from rapidfuzz.distance import Indel

from models.change_code import ChangeCode
from models.findings import Suggestion
from models.java.declarations import Declaration
from models.java.file import JavaFile
from models.java.splice import Splice
from models.java.tokens import Token
from models.revise.edit import Edit, Part, read_edit, tokens_of

_CONTEXT = 2
# Stands at both ends of a declaration. Without it, dropping a leading `public` would count as made by an
# author who wrote `private`.
_EDGE = "\0"


def made(code: ChangeCode, patch_set: int, suggestion: Suggestion) -> bool | None:
    """None until the edit is made or the change closes."""
    patch = code.patches.get(patch_set)
    if patch and (file := patch.java.get(suggestion.path)):
        lines = file.after.span_of_lines(suggestion.start_line, suggestion.end_line)
        edit = read_edit(file.after, [Splice(*lines, suggestion.replacement)])
        if Sequel(code, patch_set, suggestion.path).holds(edit):
            return True
    return None if code.change.status == "new" else False


class Sequel:
    """What became of one file of a patch set. Tokens are spelt as one character each, to compare fast."""

    def __init__(self, code: ChangeCode, patch_set: int, path: str) -> None:
        self._file = code.patches[patch_set].java[path]
        later = code.later_versions(patch_set, path)
        self._later = list({(version.old_blob, version.new_blob): version for version in later}.values())
        self._letters: dict[str, str] = {}
        self._followed: dict[Declaration, list[str]] = {}
        self._spelt: dict[bytes, str] = {}

    def holds(self, edit: Edit) -> bool:
        """Whether the edit lies on a shortest path to one later version, which shows each of its parts."""
        if not edit.parts or all(version.new_blob == self._file.new_blob for version in self._later):
            return False
        grouped = defaultdict(list)
        for part in edit.parts:
            grouped[_holder(self._file.after, part)].append(part)
        if None in grouped:
            return self._holds_in_file(edit)
        verdicts = (self._verdicts(d, parts) for d, parts in grouped.items() if d)
        return any(map(all, zip(*verdicts, strict=False)))

    def _verdicts(self, declaration: Declaration, parts: list[Part]) -> Iterator[bool]:
        if declaration not in self._followed:
            versions = self._file.follow(declaration, self._later)
            self._followed[declaration] = [self._spell_text(_text(version)) for version in versions]
        old = self._spell_text(text := _text(declaration))
        new, windows = self._apply(old, tokens_of(text)[0], parts, declaration.doc_start)
        return (_leads_to(old, new, windows, later) for later in self._followed[declaration])

    def _holds_in_file(self, edit: Edit) -> bool:
        """For what lies between declarations, such as a header or a comment at the end of a line."""
        old = self._spell_text(self._file.after.source)
        new, windows = self._apply(old, self._file_tokens, edit.parts, 0)
        for version in self._later:
            if _leads_to(old, new, windows, self._spell_text(version.after.source)):
                bases = (self._spell_text(file.before.source) for file in (self._file, version))
                was_in_base, is_in_base = (any(window in base for window in windows) for base in bases)
                return was_in_base or not is_in_base
        return False

    @cached_property
    def _file_tokens(self) -> list[Token]:
        return tokens_of(self._file.after.source)[0]

    def _apply(
        self, old: str, tokens: list[Token], parts: Iterable[Part], offset: int
    ) -> tuple[str, list[str]]:
        """The edited text, and each part of the edit in it with the tokens on either side."""
        new, done, spans = "", 0, []
        for part in parts:
            first = 1 + bisect_left(tokens, part.start - offset, key=lambda token: token.start)
            new += old[done:first]
            spans.append((len(new), len(new) + len(part.new)))
            new += self._spell(part.new)
            done = first + len(part.old)
        new += old[done:]
        return new, [new[max(start - _CONTEXT, 0) : end + _CONTEXT] for start, end in spans]

    def _spell_text(self, text: bytes) -> str:
        if text not in self._spelt:
            self._spelt[text] = _EDGE + self._spell(tokens_of(text)[1]) + _EDGE
        return self._spelt[text]

    def _spell(self, words: Iterable[str]) -> str:
        letters = self._letters
        return "".join(letters.get(word) or letters.setdefault(word, chr(len(letters) + 1)) for word in words)


def _leads_to(old: str, new: str, windows: list[str], later: str) -> bool:
    return (
        later != old
        and all(window in later for window in windows)
        and Indel.distance(old, new) + Indel.distance(new, later) == Indel.distance(old, later)
    )


def _holder(file: JavaFile, part: Part) -> Declaration | None:
    declaration = file.declaration_at(part.start)
    return declaration if declaration and part.end <= declaration.end else None


def _text(declaration: Declaration | None) -> bytes:
    return declaration.source[declaration.doc_start : declaration.end] if declaration else b""
