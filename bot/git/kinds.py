"""Whether a patch set reworks the one before it, which NoteDb does not record."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from msgspec.structs import replace

from bot.git.diffs import changed_blobs, delta_digests
from bot.git.repository import Repository
from models.history import Change, Kind
from models.patch import Commit, FileChange

type _Step = tuple[str, str]  # the commits of two patch sets in a row


def with_kinds(
    repository: Repository, changes: Sequence[Change], commits: Mapping[str, Commit]
) -> list[Change]:
    """Fills in each patch set's kind and parents. `commits` holds every patch set's."""
    steps = {
        (a.commit, b.commit)
        for change in changes
        for a, b in pairwise(change.patch_sets)
        if b.kind != "submit"
    }
    kinds = _kinds(repository, steps, commits)
    return [_fill(change, kinds, commits) for change in changes]


def _fill(change: Change, kinds: Mapping[_Step, Kind], commits: Mapping[str, Commit]) -> Change:
    patch_sets = [replace(change.patch_sets[0], kind="rework")]
    for earlier, later in pairwise(change.patch_sets):
        kind = later.kind if later.kind == "submit" else kinds.get((earlier.commit, later.commit), "rework")
        patch_sets.append(replace(later, kind=kind))
    return replace(
        change, patch_sets=tuple(replace(p, parents=commits[p.commit].parents) for p in patch_sets)
    )


def _kinds(repository: Repository, steps: set[_Step], commits: Mapping[str, Commit]) -> dict[_Step, Kind]:
    """The steps that are no rework. Each test costs more than the one before, and sees fewer steps."""
    parents = repository.commits(
        {parent for commit in _commits_of(steps) for parent in commits[commit].parents}
    )
    kinds: dict[_Step, Kind] = {}
    moved = []
    for step in steps:
        old, new = commits[step[0]], commits[step[1]]
        old_base, new_base = ([parents[p].tree if p in parents else p for p in c.parents] for c in (old, new))
        if old_base == new_base:
            if old.tree == new.tree:
                kinds[step] = "rebase" if old.message == new.message else "message"
        elif len(old.parents) == len(new.parents) == 1:
            moved.append(step)
        elif len(old.parents) > 1 and old.parents[1:] == new.parents[1:]:
            kinds[step] = "rebase"  # The same merge onto a newer first parent.

    files = changed_blobs(repository, _commits_of(moved))
    unclear = []
    for step in moved:
        if step[0] not in files or step[1] not in files:
            continue
        if files[step[0]] == files[step[1]]:
            kinds[step] = "rebase"
        elif not _edits_one_base_differently(files[step[0]], files[step[1]]):
            unclear.append(step)

    deltas = delta_digests(repository, _commits_of(unclear))
    kinds |= {
        (old, new): "rebase" for old, new in unclear if old in deltas and deltas[old] == deltas.get(new)
    }
    return kinds


def _commits_of(steps: Iterable[_Step]) -> list[str]:
    return list(dict.fromkeys(commit for step in steps for commit in step))


def _edits_one_base_differently(old: Iterable[FileChange], new: Iterable[FileChange]) -> bool:
    results = {(file.path, file.old_blob): file.new_blob for file in old}
    return any(results.get((file.path, file.old_blob), file.new_blob) != file.new_blob for file in new)
