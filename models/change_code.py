"""A change with the code of its patch sets: what mining and replay work on."""

from collections.abc import Iterator
from dataclasses import dataclass

from models.history import Change, PatchSet
from models.java.change import JavaChange
from models.patch import Patch, Upload


@dataclass(frozen=True)
class ChangeCode:
    project: str
    change: Change
    patches: dict[int, Patch]  # by patch set number, less those that git could not diff

    def upload(self, patch_set: PatchSet) -> Upload:
        return Upload.of(self.project, self.change, patch_set, self.patches[patch_set.number])

    def later_versions(self, patch_set: int, path: str) -> Iterator[JavaChange]:
        """A Java file in each later patch set that still changes it, through renames."""
        current = self.patches[patch_set].java[path]
        for number, patch in self.patches.items():
            if number > patch_set and (version := patch.java.get(current.path) or _renamed(current, patch)):
                current = version
                yield version


def _renamed(file: JavaChange, patch: Patch) -> JavaChange | None:
    name = file.path.rpartition("/")[2]
    matches = [
        other
        for other in patch.java.values()
        if (
            other.old_path == file.old_path
            if file.old_blob
            else not other.old_blob and other.path.endswith(f"/{name}")
        )
    ]
    return matches[0] if len(matches) == 1 else None
