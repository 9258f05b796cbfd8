"""The Transformer's examples, from reviews or else from plain commits."""

from bot.learn.mining import mine
from bot.source import Source
from models.change_code import ChangeCode
from models.history import Change, PatchSet
from models.revise.transformer.example import Example, change_examples, commit_examples

_MAX_PLAIN_COMMITS = 50_000


def mine_examples(source: Source) -> list[list[Example]]:
    """By change, oldest first."""
    if source.changes:
        merged = [change for change in source.changes if change.status == "merged"]
        return mine("revisions", source, merged, change_examples, list[Example])
    commits = plain_commits(source)[-_MAX_PLAIN_COMMITS:]
    return mine("commits", source, commits, _examples_of_commit, list[Example])


def plain_commits(source: Source) -> list[Change]:
    """Each commit as a change with one patch set, oldest first, so that it is mined like any other."""
    commits = reversed(source.repository.log(source.until))
    return [Change(0, commit, "", (PatchSet(1, commit, "", 0, ""),)) for commit in commits]


def _examples_of_commit(code: ChangeCode) -> list[Example]:
    return [example for patch in code.patches.values() for example in commit_examples(patch)]
