"""Syntax trees. Versions of one file differ little, so each is parsed as an edit of the one before."""

from io import BytesIO
from itertools import accumulate
from threading import Lock

import tree_sitter_java_orchard
from cachetools import LRUCache
from rapidfuzz.distance import Indel
from tree_sitter import Language, Parser, Tree

JAVA = Language(tree_sitter_java_orchard.language())
_MAX_REMEMBERED_BYTES = 300_000  # Comparing lines takes quadratic memory.

_latest: LRUCache[str, tuple[bytes, Tree]] = LRUCache(2_000_000, getsizeof=lambda entry: len(entry[0]))
_lock = Lock()


def parse_tree(source: bytes, path: str | None = None) -> Tree:
    """The path only makes it quicker."""
    if path is None or len(source) > _MAX_REMEMBERED_BYTES or not source.endswith(b"\n"):
        return Parser(JAVA).parse(source)
    with _lock:
        earlier = _latest.get(path)
    tree = Parser(JAVA).parse(source, _edited(*earlier, source)) if earlier else None
    # How a broken file is recovered must not depend on what was parsed before it.
    if tree is None or tree.root_node.has_error:
        tree = Parser(JAVA).parse(source)
    if not tree.root_node.has_error:
        with _lock:
            _latest[path] = source, tree
    return tree


def _edited(old: bytes, tree: Tree, new: bytes) -> Tree:
    old_lines, new_lines = BytesIO(old).readlines(), BytesIO(new).readlines()
    old_starts, new_starts = ([0, *accumulate(map(len, lines))] for lines in (old_lines, new_lines))
    edited = tree.copy()
    for block in Indel.opcodes(old_lines, new_lines):
        if block.tag == "equal":
            continue
        old_first, old_end, first, end = block.src_start, block.src_end, block.dest_start, block.dest_end
        # Earlier edits are in, so this one starts at its place in the new text.
        start = new_starts[first]
        old_end_byte = start + old_starts[old_end] - old_starts[old_first]
        edited.edit(
            start, old_end_byte, new_starts[end], (first, 0), (first + old_end - old_first, 0), (end, 0)
        )
    return edited
