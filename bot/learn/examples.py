"""The Transformer's examples, from reviews or else from plain commits."""

from msgspec.structs import replace

from bot.learn.mining import mine
from bot.source import Source
from models.change_code import ChangeCode
from models.history import Change, PatchSet
from models.revise.transformer.example import Example, change_examples, commit_examples

_MAX_PLAIN_COMMITS = 50_000


def mine_examples(source: Source) -> list[list[Example]]:
    """By change, oldest first."""
    if source.changes:
        merged = [_less_rebases(change) for change in source.changes if change.status == "merged"]
        return mine("revisions", source, merged, change_examples, list[Example], view="uncounted")
    commits = plain_commits(source)[-_MAX_PLAIN_COMMITS:]
    return mine("commits", source, commits, _examples_of_commit, list[Example], view="uncounted")


def plain_commits(source: Source) -> list[Change]:
    """Each commit as a change with one patch set, oldest first, so that it is mined like any other."""
    commits = reversed(source.repository.log(source.until))
    return [Change(0, commit, "", (PatchSet(1, commit, "", 0, ""),)) for commit in commits]


def _less_rebases(change: Change) -> Change:
    """A third of patch sets hold no new work, and matter only if someone commented on them."""
    commented = {comment.patch_set for comment in change.comments}
    kept = (p for p in change.patch_sets if p.kind == "rework" or p.number in commented)
    return replace(change, patch_sets=tuple(kept) or change.patch_sets)


def _examples_of_commit(code: ChangeCode) -> list[Example]:
    return [example for patch in code.patches.values() for example in commit_examples(patch)]
