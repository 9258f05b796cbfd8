"""A git repository: its commands and its objects."""

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache, partial
from itertools import batched
from pathlib import Path
from typing import Any, BinaryIO, Self

lazy import git

from models.errors import UserError
from models.patch import Commit

_OBJECTS_PER_CALL = 5000
_ENVIRONMENT: dict[str, str | None] = {
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    # A git hook inherits these, and they would point every command at the hook's repository.
    **dict.fromkeys(("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_DIFF_OPTS")),
    "GIT_SSL_NO_VERIFY": None,
}


class GitError(UserError):
    """Git refused, and the message holds its reason."""


class Repository:
    """Safe to share between threads, and to send to another process."""

    def __init__(self, path: Path, environment: Mapping[str, str] = frozendict()) -> None:
        if not _has_git():
            raise UserError("git is not on the PATH. Install git 2.39 or later.")
        self.path = path
        self._start = partial(_start, git.Git(path), path, {**_ENVIRONMENT, **environment})
        self._blobs = _BlobServer(self._start)
        self.blob = lru_cache(maxsize=256)(self._blobs.read)

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        return type(self), (self.path,)

    @classmethod
    def find(cls, path: Path) -> Self:
        """The repository that holds `path`: the top of its work tree, or its git directory if it is bare."""
        if not path.is_dir():
            raise UserError(f"{path} is no folder. Name a git repository or a Gerrit URL.")
        inside = cls(path.absolute())
        try:
            in_work_tree = inside.text("rev-parse", "--is-inside-work-tree") == "true"
        except GitError as error:
            raise UserError(
                f"{inside.path} is not in a usable git repository ({error}). Use a clone."
            ) from error
        return cls(
            Path(inside.text("rev-parse", "--show-toplevel" if in_work_tree else "--absolute-git-dir"))
        )

    def run(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        # A file, not a pipe: git answers a long input while it is still being written.
        with tempfile.TemporaryFile() as input_file:
            input_file.write(stdin)
            input_file.seek(0)
            process = self._start(*arguments, stdin=input_file, env=env)
            child: subprocess.Popen[bytes] = process.proc
            output, errors = child.communicate()
        if child.returncode:
            lines = errors.decode(errors="replace").strip().splitlines() or [
                f"exit status {child.returncode}"
            ]
            reason = next((line for line in lines if line.startswith(("fatal:", "error:", " ! "))), lines[-1])
            raise GitError(f"git: {reason.removeprefix('fatal: ').strip()}")
        return output

    def text(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.run(*arguments, stdin=stdin, env=env).decode(errors="surrogateescape").removesuffix("\n")

    def config(self, key: str, *options: str) -> str | None:
        return self.text("config", *options, "--default=", "--get", key) or None

    def git_path(self, name: str) -> Path:
        return self.path / self.text("rev-parse", "--git-path", name)

    def log(self, until: int | None = None) -> list[str]:
        """The commits of HEAD from before `until`, newest first, less merges."""
        cut = () if until is None else (f"--min-age={max(until - 1, 0)}",)
        return self.text("rev-list", "--no-merges", "--ignore-missing", *cut, "HEAD", "--").split()

    def resolve(self, revision: str) -> str:
        try:
            return self.text("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except GitError as error:
            raise UserError(
                f"No commit {revision!r} in {self.path}. Name one that `git log` shows."
            ) from error

    def refs(self, *patterns: str) -> dict[str, str]:
        """Object ids by ref name."""
        listing = self.text("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
        return {name: target for name, _, target in (line.partition(" ") for line in listing.splitlines())}

    def roots(self, *revisions: str) -> tuple[str, ...]:
        """The first commits, which tell one project from another. By default those of every branch."""
        tips = revisions or ("--branches", "--remotes")
        return tuple(sorted(self.text("rev-list", "--max-parents=0", *tips, "--").split()))

    def objects(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The content of each object that exists."""
        for batch in batched(names, _OBJECTS_PER_CALL, strict=False):
            output, position = self.run("cat-file", "--batch", "--buffer", stdin=lines(batch)), 0
            for name in batch:
                start = output.index(b"\n", position) + 1
                size = output[position:start].split()[-1]
                position = start
                if size.isdigit():
                    position += int(size) + 1
                    yield name, output[start : position - 1]

    def commits(self, ids: Iterable[str]) -> dict[str, Commit]:
        """Those that exist."""
        return {name: _parse_commit(name, data) for name, data in self.objects(ids)}

    def close(self) -> None:
        """Ends the git process that serves blobs. It starts again when needed."""
        self._blobs.close()
        self.blob.cache_clear()


class _BlobServer:
    """Apart from Repository, since in a cycle its process would live on until a full collection."""

    def __init__(self, start: Callable[..., Any]) -> None:
        self._start = start
        self._lock = threading.Lock()
        self._process: Any = None

    def read(self, blob: str) -> bytes | None:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._process = self._start("cat-file", "--batch", stdin=subprocess.PIPE)
            self._process.stdin.write(lines([blob]))
            self._process.stdin.flush()
            size = self._process.stdout.readline().rpartition(b" ")[2].strip()
            return self._process.stdout.read(int(size) + 1)[:-1] if size.isdigit() else None

    def close(self) -> None:
        with self._lock:
            self._process = None


def _start(
    launcher: git.Git,
    path: Path,
    environment: Mapping[str, str | None],
    *arguments: str,
    stdin: BinaryIO | int,
    env: Mapping[str, str] | None = None,
) -> Any:
    """The process ends with the last reference to it."""
    if not os.access(path, os.X_OK):  # GitPython would run git in the current folder instead.
        raise GitError(f"Cannot enter {path}. Check that it exists and is yours to read.")
    # GitPython's own readers of objects need git 2.52, which many servers lack.
    return launcher.execute(
        ["git", *arguments], istream=stdin, env={**environment, **(env or {})}, as_process=True
    )


@cache
def _has_git() -> bool:
    return shutil.which("git") is not None


def lines(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()


def _parse_commit(name: str, data: bytes) -> Commit:
    head, _, message = data.decode(errors="replace").partition("\n\n")
    headers = [line.partition(" ")[::2] for line in head.split("\n")]
    fields = dict(headers)
    seconds, _, zone = fields.get("committer", "").rpartition(">")[2].strip().partition(" ")
    hours, minutes = divmod(int(zone[1:]) if zone[1:].isdecimal() else 0, 100)
    return Commit(
        id=name,
        tree=fields["tree"],
        parents=tuple(value for key, value in headers if key == "parent"),
        message=message,
        author_email=fields.get("author", "").rpartition("<")[2].partition(">")[0],
        committed=int(seconds) if seconds.isdecimal() else 0,
        utc_offset=(hours * 3600 + minutes * 60) * (-1 if zone.startswith("-") else 1),
    )
