"""What commits change."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched

from msgspec.structs import replace

from bot.git.repository import GitError, Repository, lines
from models.java.change import JavaChange
from models.patch import Commit, FileChange, Patch

_COMMITS_PER_CALL = 500
# Every option that a user's settings could sway is spelt out.
_DIFF_TREE = ("diff-tree", "--stdin", "--always", "--root", "-r", "--no-ext-diff", "--no-textconv")
_DIFF_OPTIONS = ("--diff-algorithm=myers", "--ignore-submodules=none", "--no-color")
_NAMES = ("-z", "--raw", "--no-abbrev", "--no-renames")
_NAMES_AND_RENAMES = ("-z", "--raw", "--no-abbrev", "--find-renames", "-l1000")
_COMMIT_LINE = re.compile(rb"^([0-9a-f]{40,64})\n", re.MULTILINE)
_POSITION_LINE = re.compile(rb"^(?:@@|index|similarity) .*\n", re.MULTILINE)


def load_patches(
    repository: Repository, commits: Iterable[str], *, count_lines: bool = True
) -> dict[str, Patch]:
    """By commit id, for those that exist. Java files are read only when something looks at them."""
    found = repository.commits(commits)
    files = dict(_files(repository, list(found), _NAMES_AND_RENAMES + ("--numstat",) * count_lines))
    # Renames and line counts need the blobs, which a copy may lack.
    files |= changed_blobs(repository, [commit for commit in found if commit not in files])
    return {commit: _patch(repository, found[commit], files[commit]) for commit in found if commit in files}


def load_patch(repository: Repository, revision: str) -> Patch:
    commit = repository.resolve(revision)
    patch = load_patches(repository, [commit]).get(commit)
    # At the edge of a shallow clone, git shows every file as new.
    if patch is None or len(repository.commits(patch.commit.parents)) < len(set(patch.commit.parents)):
        raise GitError(f"The parent or the files of {revision} are missing. Try `git fetch --deepen=1`.")
    return patch


def changed_blobs(repository: Repository, commits: Sequence[str]) -> dict[str, tuple[FileChange, ...]]:
    """Reads trees only, so it finds no renames and counts no lines."""
    return dict(_files(repository, commits, _NAMES))


def delta_digests(repository: Repository, commits: Sequence[str]) -> dict[str, bytes]:
    """Equal for commits that make the same edits between the same neighbouring lines."""
    digests = {}
    for output in _diff_tree(
        repository, commits, ("--patch", "--unified=1", "--find-renames", "-l1000", "--binary")
    ):
        parts = _COMMIT_LINE.split(output)[1:]
        for commit, patch in batched(parts, 2, strict=True):
            digests[commit.decode()] = hashlib.sha256(_POSITION_LINE.sub(b"", patch)).digest()
    return digests


def _patch(repository: Repository, commit: Commit, files: tuple[FileChange, ...]) -> Patch:
    sources = (file for file in files if file.path.endswith(".java") and file.mode.startswith("100"))
    java = {f.path: JavaChange(f.path, f.old_path, f.old_blob, f.new_blob, repository.blob) for f in sources}
    return Patch(commit, files, java)


def _diff_tree(repository: Repository, commits: Sequence[str], options: tuple[str, ...]) -> Iterator[bytes]:
    """Leaves out the commits that git cannot diff."""
    pending = list(batched(commits, _COMMITS_PER_CALL, strict=False))
    while pending:
        batch = pending.pop()
        try:
            yield repository.run(*_DIFF_TREE, *_DIFF_OPTIONS, *options, stdin=lines(batch))
        except GitError:
            if half := len(batch) // 2:
                pending += [batch[:half], batch[half:]]


def _files(
    repository: Repository, commits: Sequence[str], options: tuple[str, ...]
) -> Iterator[tuple[str, tuple[FileChange, ...]]]:
    for output in _diff_tree(repository, commits, options):
        found: dict[str, dict[str, FileChange]] = {}
        files: dict[str, FileChange] = {}
        fields = iter(output.decode(errors="backslashreplace").split("\0")[:-1])
        for field in fields:
            if field.startswith(":"):
                old_mode, mode, old_blob, new_blob, status = field[1:].split()
                old_path = next(fields)
                path = next(fields) if status.startswith("R") else old_path
                blobs = (None if status == "A" else old_blob, None if status == "D" else new_blob)
                files[path] = FileChange(path, old_path, *blobs, old_mode if status == "D" else mode)
            elif "\t" in field:
                added, deleted, path = field.split("\t", 2)
                if not path:
                    _, path = next(fields), next(fields)
                if added != "-":
                    files[path] = replace(files[path], added=int(added), deleted=int(deleted))
            else:
                files = found[field] = {}
        yield from ((commit, tuple(changed.values())) for commit, changed in found.items())
