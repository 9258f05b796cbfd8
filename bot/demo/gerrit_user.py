"""What a person does on the throwaway Gerrit, through git and through the calls that the browser makes."""

import re
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from bot.gerrit.client import Gerrit, change_path
from bot.gerrit.entities import CommentInfo, CommentRange
from bot.git.repository import Repository
from bot.settings import GerritSettings, Secret

type Files = Mapping[str, str | bytes | None]  # None deletes

_SUGGESTION = re.compile(r"```suggestion\n(.*?)\n```", re.DOTALL)


@dataclass(frozen=True)
class Pushed:
    project: str
    number: int
    patch_set: int
    commit: str
    change_id: str
    branch: str

    @property
    def path(self) -> str:
        """Its REST endpoint."""
        return f"{change_path(self.project, self.number)}/revisions/{self.commit}"


class User:
    def __init__(self, url: str, name: str, password: str, folder: Path) -> None:
        self.name, self.password, self.email = name, password, f"{name}@example.com"
        self.gerrit = Gerrit(GerritSettings(url, name, Secret(password)))
        self._folder = folder

    @property
    def id(self) -> int:
        return self.gerrit.me().id

    def push_branch(
        self, project: str, files: Files, branch: str = "main", message: str = "Add files"
    ) -> str:
        """Commits past review."""
        work = self._work(project)
        commit = self._commit(work, self._tip(project, branch), files, message)
        self.push_commit(project, work, commit, f"refs/heads/{branch}")
        return commit

    def push_change(
        self,
        project: str,
        files: Files,
        message: str = "Change some files",
        branch: str = "main",
        options: Iterable[str] = (),
        parent: str | None = None,
    ) -> Pushed:
        """`options` are such as "wip" and "private". `parent` is a commit, by default the branch's tip."""
        if "\nChange-Id: " not in message:
            message += f"\n\nChange-Id: I{secrets.token_hex(20)}"
        work = self._work(project)
        commit = self._commit(work, parent or self._tip(project, branch), files, message)
        return self.push_for_review(project, work, commit, branch, options)

    def push_patch_set(
        self, pushed: Pushed, files: Files, message: str | None = None, parent: str | None = None
    ) -> Pushed:
        """Amends it. With `parent`, the files that it changed are first put on that commit."""
        work = self._work(pushed.project)
        old = work.commits([pushed.commit])[pushed.commit]
        names = work.text("diff-tree", "-r", "-z", "--name-only", "--no-commit-id", old.id).split("\0")[:-1]
        kept = {name: work.blob(f"{old.id}:{name}") for name in names}
        message = f"{message}\n\nChange-Id: {pushed.change_id}" if message else old.message
        commit = self._commit(work, parent or old.parents[0], kept | dict(files), message)
        return self.push_for_review(pushed.project, work, commit, pushed.branch)

    def push_commit(self, project: str, repository: Repository, commit: str, ref: str) -> None:
        """To any ref; prefix the commit with + to force."""
        url, environment = self.gerrit.git_url(project), self.gerrit.git_environment()
        repository.run("push", "--quiet", "--no-verify", url, f"{commit}:{ref}", env=environment)

    def push_for_review(
        self, project: str, repository: Repository, commit: str, branch: str, options: Iterable[str] = ()
    ) -> Pushed:
        self.push_commit(project, repository, commit, f"refs/for/{branch}%{','.join(options)}".rstrip("%"))
        # The refs, unlike the index, are current as soon as the push returns.
        found = self._server(project).refs(f"--points-at={commit}", "refs/changes")
        return self.current(project, max(int(ref.split("/")[3]) for ref in found))

    def current(self, project: str, number: int) -> Pushed:
        change = self.gerrit.change(project, number, ["CURRENT_REVISION", "SKIP_DIFFSTAT"])
        [(commit, revision)] = change.revisions.items()
        return Pushed(project, number, revision.number, commit, change.change_id, change.branch)

    def comment(
        self,
        pushed: Pushed,
        path: str,
        line: int,
        message: str,
        range: tuple[int, int, int, int] | None = None,
        unresolved: bool = True,
        reply_to: str | None = None,
    ) -> str:
        """Returns its id. `range` is start line, start column, end line, end column."""
        before = {comment.id for comment in self.gerrit.comments(pushed.project, pushed.number)}
        place = {"line": line or None, "range": range and CommentRange(*range), "in_reply_to": reply_to}
        comment = place | {"message": message, "unresolved": unresolved}
        self.gerrit.post(f"{pushed.path}/review", {"comments": {path: [comment]}})
        comments = self.gerrit.comments(pushed.project, pushed.number)
        return next(c.id for c in comments if c.id not in before and c.author.id == self.id)

    def say(self, pushed: Pushed, message: str) -> None:
        """The browser's reply box writes a comment on the whole patch set."""
        self.comment(pushed, "/PATCHSET_LEVEL", 0, message, unresolved=False)

    def vote(self, pushed: Pushed, label: str = "Code-Review", value: int = 1) -> None:
        self.gerrit.post(f"{pushed.path}/review", {"labels": {label: value}})

    def submit(self, pushed: Pushed) -> None:
        self.vote(pushed, "Code-Review", 2)
        self.gerrit.post(f"{pushed.path}/submit")

    def apply_suggestion(self, pushed: Pushed, comment: CommentInfo) -> Pushed:
        """As the browser does: the block replaces the comment's whole lines, and the edit is published."""
        if not (block := _SUGGESTION.search(comment.message)):
            raise ValueError("The comment holds no suggestion block.")
        first, last = (
            (comment.range.start_line, comment.range.end_line) if comment.range else [comment.line] * 2
        )
        last_line = self.read_file(pushed, comment.path).decode().split("\n")[last - 1]
        lines = CommentRange(first, 0, last, len(last_line.encode("utf-16-le")) // 2)
        fix = {"path": comment.path, "range": lines, "replacement": block[1]}
        self.gerrit.post(f"{pushed.path}/fix:apply", {"fix_replacement_infos": [fix]})
        self.gerrit.post(f"{change_path(pushed.project, pushed.number)}/edit:publish")
        return self.current(pushed.project, pushed.number)

    def read_file(self, pushed: Pushed, path: str) -> bytes:
        return self._server(pushed.project).run("cat-file", "blob", f"{pushed.commit}:{path}")

    def _server(self, project: str) -> Repository:
        return Repository(self._folder / "site" / "git" / f"{project}.git")

    def _tip(self, project: str, branch: str) -> str:
        return self._server(project).resolve(f"refs/heads/{branch}")

    def _work(self, project: str) -> Repository:
        """A clone that borrows the server's objects, and so never needs a fetch."""
        folder = self._folder / "clones" / self.name / f"{project}.git"
        if not folder.exists():
            Repository(self._folder).run(
                "clone", "--bare", "--shared", str(self._server(project).path), str(folder)
            )
        return Repository(folder)

    def _commit(self, work: Repository, parent: str, files: Files, message: str) -> str:
        script = [f"commit refs/work\nmark :1\ncommitter {self.name.title()} <{self.email}> now\n".encode()]
        script += [_data(message.rstrip() + "\n"), f"from {parent}\n".encode()]
        for path, content in files.items():
            command = f"D {path}\n" if content is None else f"M 100644 inline {path}\n"
            script += [command.encode(), b"" if content is None else _data(content)]
        script.append(b"\nget-mark :1\nreset refs/work\n")
        return work.text("fast-import", "--quiet", "--date-format=now", stdin=b"".join(script))


def _data(content: str | bytes) -> bytes:
    data = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s" % (len(data), data)
