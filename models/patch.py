"""The code under review: a commit, its files, and who uploaded it when."""

from dataclasses import dataclass, replace
from typing import Self

from models.history import Change, PatchSet, Person, Record
from models.java.change import JavaChange


class Commit(Record, frozen=True):
    id: str
    tree: str
    parents: tuple[str, ...]
    message: str
    author_email: str
    committed: int
    utc_offset: int  # the committer's, in seconds


class FileChange(Record, frozen=True):
    """A blob is None on the side where the file does not exist. Binary files count no lines."""

    path: str
    old_path: str
    old_blob: str | None
    new_blob: str | None
    mode: str
    added: int = 0
    deleted: int = 0


@dataclass(frozen=True)
class Patch:
    """A commit against its first parent. A merge has no files: its parents were reviewed on their own."""

    commit: Commit
    files: tuple[FileChange, ...]
    java: dict[str, JavaChange]  # by path

    def unread(self) -> Self:
        """A copy that shares no parsed files with this one."""
        return replace(self, java={path: replace(file) for path, file in self.java.items()})


@dataclass(frozen=True)
class Upload:
    """All that is known of a patch when it arrives. A local commit has no change yet."""

    project: str
    patch: Patch
    owner: Person | None
    created: int
    change: Change | None = None  # cut off just after this upload
    patch_set: PatchSet | None = None

    @classmethod
    def of(cls, project: str, change: Change, patch_set: PatchSet, patch: Patch) -> Self:
        known = change.before(max(patch_set.created, change.created) + 1)
        return cls(project, patch, change.owner, patch_set.created, known, patch_set)
