"""What became of the lines that a suggestion would have replaced."""

from rapidfuzz.distance import Indel

from models.change_code import ChangeCode
from models.findings import Suggestion

_MOST_LINES_GAINED = 40


def author_did(code: ChangeCode, patch_set: int, suggestion: Suggestion) -> str | None:
    """Those lines in the change's last patch set. None if the file left the change or was rewritten."""
    if patch_set == max(code.patches):
        return suggestion.original
    last = code.patches[max(code.patches)].java
    versions = [*code.later_versions(patch_set, suggestion.path)]
    if not versions or versions[-1].path not in last or not versions[-1].new_blob:
        return None
    before, after = code.patches[patch_set].java[suggestion.path].after, versions[-1].after
    old, new = before.source.splitlines(), after.source.splitlines()
    blocks = Indel.opcodes(old, new).as_matching_blocks()
    kept = {block.a + i: block.b + i for block in blocks for i in range(block.size)}
    # The nearest lines on either side that survived bound the place.
    start = max((now + 1 for was, now in kept.items() if was < suggestion.start_line - 1), default=0)
    end = min((now for was, now in kept.items() if was >= suggestion.end_line), default=len(new))
    if end - start > suggestion.end_line - suggestion.start_line + _MOST_LINES_GAINED:
        return None
    return after.lines(start + 1, end)
