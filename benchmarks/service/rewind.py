"""A mirror as it stood on an earlier day."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bot.git.history import change_ref, meta_tips
from bot.git.repository import Repository, lines
from bot.source import Source
from models.patch import Commit


@dataclass(frozen=True)
class Gaps:
    """Some copies lack their largest files, and no server can send a commit that descends from one."""

    paths: frozenset[str]
    commits: frozenset[str]

    @classmethod
    def of(cls, mirror: Repository) -> Self:
        objects = mirror.text("rev-list", "--all", "--objects", "--missing=print", "--quiet").split()
        lacking = {name.removeprefix("?") for name in objects}
        log = (
            "log",
            "--all",
            "--reverse",
            "--topo-order",
            "--format=%H %P",
            "--raw",
            "--no-abbrev",
            "--no-renames",
        )
        paths, commits, commit = set[str](), set[str](), ""
        for line in filter(None, mirror.text(*log).split("\n")) if lacking else ():
            if not line.startswith(":"):
                commit, *parents = line.split()
                commits.update([commit] * (not commits.isdisjoint(parents)))
            elif line.split()[3] in lacking:
                paths.add(line.partition("\t")[2])
                commits.add(commit)
        return cls(frozenset(paths), frozenset(commits))

    def copy(self, repository: Repository, commit: Commit, parent: str) -> str:
        """The commit on another parent, less the lacking files."""
        env = {"GIT_INDEX_FILE": str(repository.path / "copy-index")}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": "Owner", f"GIT_{role}_EMAIL": commit.author_email}
        repository.run("read-tree", commit.tree, env=env)
        removals = lines(f"0 {'0' * len(commit.id)}\t{path}" for path in self.paths)
        repository.run("update-index", "--index-info", stdin=removals, env=env)
        tree = repository.text("write-tree", env=env)
        return repository.text("commit-tree", "-p", parent, tree, stdin=commit.message.encode(), env=env)


def rewind(source: Source, time: int, folder: Path, gaps: Gaps) -> Repository:
    """Its refs lead only to what was known before `time`, and to no gap."""
    mirror = source.repository
    # Links, since Gerrit is slow on objects borrowed from another repository.
    mirror.run("clone", "--bare", "--quiet", "--", str(mirror.path), str(folder))
    tips = meta_tips(mirror)
    listing = mirror.text("rev-list", "--timestamp", "--parents", "--stdin", stdin=lines(tips.values()))
    updates = {name: (int(at), parents) for at, name, *parents in map(str.split, listing.splitlines())}
    refs = {}
    for change in source.before(time).changes:
        if not gaps.commits.isdisjoint(patch_set.commit for patch_set in change.patch_sets):
            continue
        tip = tips[change.number]
        while updates[tip][0] >= time:
            tip = updates[tip][1][0]
        refs[change_ref(change.number)] = tip
        refs |= {
            change_ref(change.number, patch_set.number): patch_set.commit for patch_set in change.patch_sets
        }
    for branch in mirror.refs("refs/heads"):
        earlier = mirror.text("rev-list", "--first-parent", f"--before={time - 1} +0000", branch).split()
        if commit := next((commit for commit in earlier if commit not in gaps.commits), None):
            refs[branch] = commit
    (folder / "packed-refs").write_bytes(lines(f"{refs[name]} {name}" for name in sorted(refs)))
    return Repository(folder)
