"""A bare repository that forgets: what leaves its refs leaves its objects and cache, even after a crash."""

import hashlib
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import batched
from pathlib import Path

import msgspec
from filelock import FileLock

from bot.git.history import change_ref
from bot.git.notedb import parse_changes
from bot.git.repository import Repository, lines

type Refs = dict[str, str]

_META = re.compile(r"refs/changes/\d\d/(\d+)/meta")
_CHANGES_PER_PARSE = 1000
_SETTINGS = {
    "core.logAllRefUpdates": "false",  # A reflog would keep purged commits alive.
    "core.commitGraph": "false",
    "fetch.writeCommitGraph": "false",
    "fetch.fsckObjects": "false",
    "gc.autoDetach": "false",
    "gc.writeCommitGraph": "false",
    "protocol.version": "2",
    "repack.writeBitmaps": "false",
}


class Store:
    def __init__(self, folder: Path, project: str) -> None:
        self.folder, self.project = folder, project
        self.cache = folder / "cache"
        # Named outright, so that git never falls back on a clone around it.
        self.repository = Repository(folder / "git", {"GIT_DIR": str(folder / "git")})
        self._name = folder / "project"  # written once the repository is whole
        self._journal = folder / "journal"  # the refs before an update that has not finished
        self._withdrawn = folder / "withdrawn"  # marks that something learned from is not yet purged
        self._tally = folder / "withdrawals"

    @property
    def withdrawals(self) -> int:
        """How often something was purged. A model trained at a lower count may reveal it."""
        return self._tally.stat().st_size if self._tally.exists() else 0

    def forget(self, numbers: Collection[int]) -> None:
        with self._locked():
            if refs := self._refs_of(numbers):
                with self._updating(*map(change_folder, numbers)):
                    self._delete(refs)

    def remove(self) -> None:
        if self.folder.exists():
            with FileLock(self.folder / "lock"):
                self._remove()

    def _remove(self) -> None:
        if self._name.exists() and self.repository.refs("--count=1"):
            self._count_withdrawal()
        self.repository.close()
        shutil.rmtree(self.cache, ignore_errors=True)
        self._name.unlink(missing_ok=True)
        shutil.rmtree(self.repository.path, ignore_errors=True)
        for file in {*self.folder.iterdir()} - {self._tally, self.folder / "lock"}:
            file.unlink()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        for folder in reversed([self.folder, *self.folder.parents]):
            if not folder.exists():
                folder.mkdir(mode=0o700, exist_ok=True)
        with FileLock(self.folder / "lock"):
            if not self._name.exists():
                self._create()
            if self._journal.exists():
                for left_by_crash in self.repository.path.rglob("*.lock"):
                    left_by_crash.unlink(missing_ok=True)
                self._settle()
            yield

    def _create(self) -> None:
        self._remove()
        self.repository.path.mkdir()
        self.repository.run("init", "--bare", "--quiet")
        for key, value in _SETTINGS.items():
            self.repository.run("config", "--local", key, value)
        write_whole(self._name, self.project.encode())

    @contextmanager
    def _updating(self, *folders: str) -> Iterator[None]:
        """What the update takes out of these folders of refs is purged after it."""
        write_whole(self._journal, msgspec.msgpack.encode((folders, self.repository.refs(*folders))))
        try:
            yield
        finally:
            self._settle()

    def _settle(self) -> None:
        folders, before = msgspec.msgpack.decode(self._journal.read_bytes(), type=tuple[list[str], Refs])
        after = self.repository.refs(*folders)
        moved = metas(dict(after.items() - before.items()))
        for batch in batched(moved.items(), _CHANGES_PER_PARSE, strict=False):
            parsed = parse_changes(self.repository, dict(batch))
            if private := [number for number, found in parsed.items() if found.private]:
                self._withdrawn.touch()
                self._delete(self._refs_of(private))
        left = {ref: tip for ref, tip in before.items() if after.get(ref) != tip}
        if self._withdrawn.exists() or self._lost(left, after):
            # Of the branches, only HEAD is learned from. The others are often rewritten.
            head = self.repository.text("symbolic-ref", "HEAD")
            learned = {
                ref: tip for ref, tip in left.items() if ref == head or ref.startswith("refs/changes/")
            }
            if self._lost(learned, after):
                self._withdrawn.touch()
            self._purge()
        self._journal.unlink()

    def _lost(self, left: Refs, after: Refs) -> bool:
        """Whether a former tip is out of reach. Most refs only moved forward, which is cheap to see."""
        tips = lines([*left.values(), *(f"^{after[ref]}" for ref in left if ref in after)])
        walk = ("rev-list", "--max-count=1", "--ignore-missing", "--stdin")
        return bool(left) and all(
            self.repository.run(*walk, *more, stdin=tips) for more in ((), ("--not", "--all"))
        )

    def _purge(self) -> None:
        if self._withdrawn.exists():
            self._count_withdrawal()
            shutil.rmtree(self.cache, ignore_errors=True)
        for left_by_crash in self.repository.path.glob("objects/pack/*.keep"):
            left_by_crash.unlink()
        self.repository.run("repack", "-a", "-d", "-q")
        self.repository.run("prune", "--expire=now")
        self.repository.close()
        self._withdrawn.unlink(missing_ok=True)

    def _count_withdrawal(self) -> None:
        with self._tally.open("ab") as tally:
            tally.write(b"|")

    def _refs_of(self, numbers: Collection[int]) -> Refs:
        return self.repository.refs(*map(change_folder, numbers)) if numbers else {}

    def _delete(self, refs: Iterable[str]) -> None:
        if commands := lines(f"delete {ref}" for ref in refs):
            self.repository.run("update-ref", "--stdin", stdin=commands)


def folder_name(name: str) -> str:
    """Readable, short, and distinct on any file system."""
    digest = hashlib.sha256(name.encode(errors="surrogateescape")).hexdigest()[:12]
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', name)[-40:].strip('-')}-{digest}"


def change_folder(number: int) -> str:
    return change_ref(number, "")


def metas(refs: Refs) -> dict[int, str]:
    return {int(match[1]): tip for ref, tip in refs.items() if (match := _META.fullmatch(ref))}


def write_whole(path: Path, data: bytes) -> None:
    partial = path.with_suffix(".partial")
    partial.write_bytes(data)
    partial.replace(path)
