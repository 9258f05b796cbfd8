"""A Gerrit reached through the user's own ssh, for a clone whose owner may have no HTTP password."""

import shlex
import subprocess
from collections.abc import Collection, Iterator
from itertools import batched
from urllib.parse import quote, urlsplit

import msgspec

from bot.gerrit.client import quoted
from bot.gerrit.errors import GerritError, Unavailable

_CHANGES_PER_QUERY = 200
_SSH_FAILED = 255


class _Row(msgspec.Struct, rename="camel"):
    type: str = "change"  # or "stats", or "error"
    number: int = 0
    url: str = ""
    message: str = ""
    more_changes: bool = False


class SshGerrit:
    def __init__(self, url: str, command: str) -> None:
        """`url` is ssh://USER@HOST:PORT, and `command` what git would run for ssh."""
        self.url, self._command = url, command

    def git_url(self, project: str) -> str:
        return f"{self.url}/{quote(project)}"

    def git_environment(self) -> dict[str, str]:
        return {"GIT_SSH_COMMAND": self._command}

    def is_gerrit(self) -> bool:
        try:
            return self._run("version").startswith("gerrit version")
        except Unavailable:
            raise
        except GerritError:
            return False

    def can_read(self, project: str) -> bool:
        return project in self._run("ls-projects", "--prefix", project).splitlines()

    def has_changes(self, project: str) -> bool:
        return self.web_url(project) is not None

    def web_url(self, project: str) -> str | None:
        """Gerrit tells it only as part of a change's link."""
        change = next(self._query(f"project:{quoted(project)} -is:private limit:1"), None)
        return change.url.partition("/c/")[0] if change else None

    def public_changes(self, project: str, numbers: Collection[int]) -> set[int]:
        batches = (
            " OR ".join(f"change:{n}" for n in b) for b in batched(numbers, _CHANGES_PER_QUERY, strict=False)
        )
        queries = (f"project:{quoted(project)} -is:private ({batch})" for batch in batches)
        return {change.number for query in queries for change in self._query(query)}

    def _query(self, query: str) -> Iterator[_Row]:
        start, more = 0, True
        while more:
            output = self._run("query", "--format=JSON", f"--start={start}", query)
            *changes, last = msgspec.json.Decoder(_Row).decode_lines(output)
            if last.type == "error":
                raise GerritError(f"{self.url} refused a query ({last.message}).")
            yield from changes
            start, more = start + len(changes), last.more_changes

    def _run(self, *arguments: str) -> str:
        url = urlsplit(self.url)
        target = f"{url.username}@{url.hostname}" if url.username else str(url.hostname)
        port = ("-p", str(url.port)) if url.port else ()
        ssh = ["sh", "-c", f'{self._command} "$@"', "ssh", "-o", "ConnectTimeout=10", *port, "--", target]
        done = subprocess.run(
            [*ssh, shlex.join(["gerrit", *arguments])],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if done.returncode:
            reason = done.stderr.strip().rpartition("\n")[2].rstrip(".")
            kind = Unavailable if done.returncode == _SSH_FAILED else GerritError
            raise kind(f"ssh to {self.url} failed ({reason}). Check that `git fetch` works.")
        return done.stdout
