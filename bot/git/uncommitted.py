"""The index or the working tree as a commit, made without writing to the user's repository."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.git.diffs import load_patch
from bot.git.repository import Repository
from models.errors import UserError
from models.patch import Patch


@contextmanager
def uncommitted_patch(repository: Repository, *, working_tree: bool, amend: bool) -> Iterator[Patch]:
    """What `git commit` would record, or with `amend`, `git commit --amend`. Readable within the context."""
    if repository.text("rev-parse", "--is-bare-repository") == "true":
        raise UserError(f"{repository.path} has no working tree. Name a commit instead.")
    if repository.run("ls-files", "--unmerged"):
        raise UserError("Some files have merge conflicts. Resolve them and `git add` them first.")
    # Under `git commit -a`, a hook is given an index of its own.
    index = repository.path / (os.environ.get("GIT_INDEX_FILE") or repository.git_path("index"))
    objects = repository.git_path("objects")
    head = repository.commits(["HEAD"]).get("HEAD")
    parents = () if head is None else head.parents if amend else (repository.resolve("HEAD"),)
    if (merging := repository.git_path("MERGE_HEAD")).exists():
        parents += tuple(merging.read_text().split())
    email = head.author_email if head and amend else repository.config("user.email") or "unknown"
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "objects/info").mkdir(parents=True)
        (scratch / "objects/info/alternates").write_bytes(bytes(objects) + b"\n")
        if index.exists():
            shutil.copy2(index, scratch / "index")
        environment = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_OBJECT_DIRECTORY": f"{scratch}/objects"}
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_NAME": "roundzero", f"GIT_{role}_EMAIL": email}
        with closing(Repository(repository.path, environment)) as copy:
            options = (
                "-c",
                "core.splitIndex=false",
                "-c",
                "core.safecrlf=false",
                "-c",
                "core.fsmonitor=false",
            )
            if working_tree:
                copy.run(*options, "add", "--update")
                new_java = copy.run("ls-files", "-z", "--others", "--exclude-standard", "--", "*.java")
                copy.run(*options, "update-index", "--add", "-z", "--stdin", stdin=new_java)
            commit = copy.text(
                *("commit-tree", "--no-gpg-sign", copy.text(*options, "write-tree")),
                *(argument for parent in parents for argument in ("-p", parent)),
                stdin=head.message.encode() if head and amend else b"",
            )
            yield load_patch(copy, commit)
