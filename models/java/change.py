"""A Java file as one patch changes it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from models.java.declarations import Declaration, Key
from models.java.file import JavaFile, parse
from models.java.pairing import pair, successor


class Changed(NamedTuple):
    before: Declaration | None  # None if it is new
    after: Declaration


@dataclass(frozen=True, eq=False)
class JavaChange:
    """Reads and parses a side only when asked. A side where the file does not exist is empty."""

    path: str
    old_path: str
    old_blob: str | None
    new_blob: str | None
    read: Callable[[str], bytes | None]  # None for a blob that is missing

    @cached_property
    def _sources(self) -> tuple[bytes | None, ...]:
        return tuple(self.read(blob) if blob else b"" for blob in (self.old_blob, self.new_blob))

    @cached_property
    def before(self) -> JavaFile:
        return parse(self._sources[0] or b"", self.path)

    @cached_property
    def after(self) -> JavaFile:
        return parse(self._sources[1] or b"", self.path)

    @property
    def problem(self) -> str | None:
        """Why the file is skipped."""
        return "its content is missing from the repository" if None in self._sources else self.after.problem

    @cached_property
    def bases(self) -> dict[Key, Declaration]:
        """What each declaration of `after` was in `before`."""
        return pair(self.before, self.after)

    @cached_property
    def changed(self) -> list[Changed]:
        """The declarations whose code is new or edited."""
        if self.old_blob == self.new_blob or self.problem:
            return []
        pairs = (Changed(self.bases.get(key), after) for key, after in self.after.declarations.items())
        return [both for both in pairs if not (both.before and both.before.same_code(both.after))]

    @property
    def changed_methods(self) -> list[Changed]:
        return [both for both in self.changed if both.after.kind == "method"]

    def follow(self, declaration: Declaration, later: Iterable[JavaChange]) -> Iterator[Declaration | None]:
        """A declaration of `after` in each later patch set's version of the file, through renames.

        It ends with None if the author deleted it, and before a rebase that altered its base, since what
        differs from there on need not be the author's doing.
        """
        base, current = self.bases.get(declaration.key), self
        for version in later:
            if version.problem:
                continue
            if base and version.old_blob != current.old_blob:
                rebased = successor(base, current.before, version.before)
                if rebased is None or _with_comments(rebased) != _with_comments(base):
                    return
                base = rebased
            next_one = successor(declaration, current.after, version.after)
            yield next_one
            if next_one is None:
                return
            declaration, current = next_one, version


def _with_comments(declaration: Declaration) -> list[bytes]:
    return declaration.source[declaration.doc_start : declaration.end].split()
