"""What became of the lines that a suggestion would have replaced."""

from rapidfuzz.distance import Indel

from models.change_code import ChangeCode
from models.findings import Suggestion

_MOST_LINES_GAINED = 40


def author_did(code: ChangeCode, patch_set: int, suggestion: Suggestion) -> str | None:
    """Those lines in the change's last patch set. None if the file left the change or was rewritten."""
    if patch_set == max(code.patches):
        return suggestion.original
    final = code.patches[max(code.patches)].java
    versions = [*code.later_versions(patch_set, suggestion.path)]
    if not versions or versions[-1].path not in final or not versions[-1].new_blob:
        return None
    before, after = code.patches[patch_set].java[suggestion.path].after, versions[-1].after
    old, new = before.source.splitlines(), after.source.splitlines()
    first, last = suggestion.start_line - 1, suggestion.end_line
    blocks = Indel.opcodes(old, new).as_matching_blocks()
    kept = {block.a + i: block.b + i for block in blocks for i in range(block.size)}
    # An end that did not survive is bounded by the nearest line beyond it that did.
    start = kept.get(first, max((now + 1 for was, now in kept.items() if was < first), default=0))
    end = min((now + (was < last) for was, now in kept.items() if was >= last - 1), default=len(new))
    if first - 1 in kept and last in kept:  # Then lines that were put beside them belong there too.
        start, end = kept[first - 1] + 1, kept[last]
    if end - start > last - first + _MOST_LINES_GAINED:
        return None
    return after.lines(start + 1, end)
