"""Where to look for an edit: the lines that a change touched in one file, or those of one comment."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from tree_sitter import Node

from models.findings import Trigger
from models.history import Comment
from models.java.change import JavaChange
from models.java.declarations import MAX_NESTING, Declaration, node_text
from models.java.file import JavaFile
from models.java.scope import Name, mentions
from models.java.tokens import Token
from models.patch import Upload
from models.revise.edit import differences, tokens_of, whole_tokens
from models.revise.lore import Lore
from models.revise.remark import Remark
from models.revise.requests import has_fix

MAX_LINES = 40  # of one suggestion
_MAX_TOUCHED_LINES, _MAX_UPLOAD_LINES = 3000, 20_000  # that are read of one file, and of all
_MAX_DEPTH = 3 * MAX_NESTING


@dataclass(frozen=True, eq=False)
class Site:
    upload: Upload
    change: JavaChange
    lore: Lore
    remark: Remark | None = None
    _names: dict[str, Name] = field(default_factory=dict)
    _spelt: dict[str, bool] = field(default_factory=dict)

    @property
    def trigger(self) -> Trigger:
        return "comment" if self.remark else "upload"

    @property
    def file(self) -> JavaFile:
        return self.change.after

    @cached_property
    def touched(self) -> list[int]:
        """The lines that the change wrote, other than by indenting them."""
        lines = _written(self.change.before.source, self.file.source, 1)
        # A diff of the whole file may match a method's lines with those of another that looks like it.
        for base, method in self.change.changed_methods:
            lines.difference_update(range(method.start_line + 1, method.end_line))
            lines |= _written(base.text if base else b"", method.text, method.start_line)
        return sorted(lines)

    @cached_property
    def selection(self) -> tuple[int, int] | None:
        """The bytes that the reviewer selected, less the white space around them."""
        if not (self.remark and (selected := self.remark.comment.range)):
            return None
        start = self.file.offset_of(max(selected.start_line, 1), selected.start_column)
        start, end = self._trim(start, self.file.offset_of(max(selected.end_line, 1), selected.end_column))
        return (start, end) if start < end else None

    @cached_property
    def spot(self) -> tuple[int, int]:
        """The bytes that a comment is about."""
        line = self.remark.comment.line if self.remark else 1
        return self.selection or self._trim(*self.file.span_of_lines(line, line))

    @cached_property
    def lines(self) -> list[int]:
        if not self.remark:
            skipped = (d for _, d in self.change.changed if d.skipped)
            unread = {line for d in skipped for line in range(d.start_line, d.end_line + 1)}
            return [line for line in self.touched if line not in unread][:_MAX_TOUCHED_LINES]
        if self.declaration and self.declaration.skipped:
            return []
        first, last = map(self.file.line_of, self.spot)
        return list(range(first, last + 1))[:MAX_LINES]

    @cached_property
    def tokens(self) -> list[Token]:
        """Those of `lines`, with the words of Java comments."""
        runs: list[list[int]] = []
        for line in self.lines:
            if runs and runs[-1][1] == line - 1:
                runs[-1][1] = line
            else:
                runs.append([line, line])
        return [token for run in runs for token in self.tokens_in(*self.file.span_of_lines(*run))]

    @cached_property
    def declaration(self) -> Declaration | None:
        """The one that a comment is on."""
        return self.file.declaration_at(self.spot[0]) if self.remark else None

    def tokens_in(self, start: int, end: int) -> list[Token]:
        first, last = whole_tokens(self.file, start, end)
        return [
            Token(text, first + at, first + until, kind)
            for text, at, until, kind in tokens_of(self.file.source[first:last])[0]
            if start <= first + at < end
        ]

    def nodes(self, *types: str) -> list[Node]:
        """Those that overlap `lines`, outermost first."""
        return [node for kind in types for node in self._nodes.get(kind, ())]

    def nodes_ending(self, *suffixes: str) -> list[Node]:
        return self.nodes(*(kind for kind in self._nodes if kind.endswith(suffixes)))

    def covers(self, start: int, end: int) -> bool:
        """Whether a span of bytes overlaps `lines`."""
        return self._overlaps(self.file.line_of(start), self.file.line_of(max(start, end - 1)))

    def read(self, path: str) -> bytes | None:
        """Any other file of the upload's commit."""
        return self.change.read(f"{self.upload.patch.commit.tree}:{path}") if path.isprintable() else None

    def was_touched(self, line: int) -> bool:
        return self.touched[bisect_left(self.touched, line) :][:1] == [line]

    def spells(self, word: str) -> bool:
        if word not in self._spelt:
            self._spelt[word] = mentions(self.file.source, word)
        return self._spelt[word]

    def is_prose(self, offset: int) -> bool:
        node = self.file.tree.root_node.descendant_for_byte_range(offset, offset + 1)
        return node is not None and node.is_extra

    def name(self, name: str | Node | None) -> Name:
        text = name if isinstance(name, str) else node_text(name)
        if text not in self._names:
            self._names[text] = Name(self.file, text)
        return self._names[text]

    def text(self, start: int, end: int) -> str:
        return self.file.source[start:end].decode(errors="replace").replace("\r\n", "\n")

    def _trim(self, start: int, end: int) -> tuple[int, int]:
        text = self.file.source[start:end]
        return (start, start) if text.isspace() else (end - len(text.lstrip()), start + len(text.rstrip()))

    def _overlaps(self, first: int, last: int) -> bool:
        index = bisect_left(self.lines, first)
        return index < len(self.lines) and self.lines[index] <= last

    @cached_property
    def _nodes(self) -> dict[str, list[Node]]:
        found = defaultdict(list)
        level, overlaps = [self.file.tree.root_node], self._overlaps
        for _ in range(_MAX_DEPTH):
            children = (child for node in level for child in node.named_children)
            level = [node for node in children if overlaps(node.start_point[0] + 1, node.end_point[0] + 1)]
            if not level:
                break
            for node in level:
                found[node.type].append(node)
        return found


def _written(before: bytes, after: bytes, first_line: int) -> set[int]:
    old, new = ([line.strip() for line in text.split(b"\n")] for text in (before, after))
    return {first_line + number for *_, first, last in differences(old, new) for number in range(first, last)}


def upload_sites(upload: Upload, lore: Lore) -> list[Site]:
    sites, room = [], _MAX_UPLOAD_LINES
    for file in upload.patch.java.values():
        if room > 0 and file.new_blob not in (None, file.old_blob) and not file.problem:
            sites.append(Site(upload, file, lore))
            room -= len(sites[-1].lines)
    return sites


def comment_site(upload: Upload, comment: Comment, lore: Lore) -> Site | None:
    file = upload.patch.java.get(comment.path)
    if file is None or not file.new_blob or file.problem or comment.on_base or has_fix(comment):
        return None
    site = Site(upload, file, lore, Remark.of(comment, upload.change, file.after))
    return site if 0 < comment.line <= len(file.after.line_starts) and site.lines else None
