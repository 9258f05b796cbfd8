"""Our own copy of a live project. It holds only what the account may read, and nothing private."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol, Self

import msgspec
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from bot.gerrit.errors import NotFound, Unavailable
from bot.git.history import change_ref, read_change
from bot.git.repository import GitError, lines
from bot.git.store import Refs, Store, change_folder, folder_name, metas, write_whole
from bot.progress import progress
from bot.source import Source
from models.errors import UserError
from models.history import Change

_BRANCHES, _CHANGES = "refs/heads/", "refs/changes/"
_CHANGES_FETCHED_BY_NAME = 100  # Matching each name against each ref is slow for more.
_STALLED = {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "120"}


class Site(Protocol):
    """What a mirror asks of Gerrit, over REST or SSH."""

    url: str

    def git_url(self, project: str) -> str: ...
    def git_environment(self) -> dict[str, str]: ...
    def can_read(self, project: str) -> bool: ...
    def has_changes(self, project: str) -> bool: ...
    def public_changes(self, project: str, numbers: Collection[int]) -> set[int]: ...


class HiddenRefs(UserError):
    def __init__(self, project: str) -> None:
        super().__init__(
            f"Gerrit has changes in {project}, and git is shown no review refs (refs/changes/*/*/meta). "
            "Take refs/changes from uploadpack.hideRefs, or use a server that holds them."
        )


class Mirror(Store):
    """Safe across threads, processes and crashes."""

    def __init__(self, site: Site, project: str, root: Path) -> None:
        super().__init__(root.absolute() / "mirrors" / folder_name(site.url) / folder_name(project), project)
        self.site = site
        self._refused = self.folder / "refused"  # meta refs that git offers and Gerrit calls private

    @classmethod
    def stored(cls, site: Site, root: Path) -> list[Self]:
        names = (root / "mirrors" / folder_name(site.url)).glob("*/project")
        return [cls(site, name.read_text("utf-8"), root) for name in sorted(names)]

    def source(self) -> Source:
        with self._locked():
            return Source.read(self.project, self.repository, self.cache)

    def offered(self) -> int:
        """How many changes the site would let git fetch."""
        with self._readable():
            return len(metas(self._list_remote()[0]))

    def sync(self) -> bool:
        """Brings all branches and changes up to date. True if something was withdrawn."""
        withdrawals = self.withdrawals
        with self._readable(), progress(f"Fetching {self.project}"):
            remote, head = self._list_remote()
            local = self.repository.refs()
            unwanted = self._unwanted(metas(remote), metas(local))
            # Git's list comes from Gerrit's index, which can lag and leave out old changes.
            unlisted = self.site.public_changes(self.project, metas(local).keys() - metas(remote).keys())
            wanted = {ref: tip for ref, tip in remote.items() if _number(ref) not in unwanted}
            wanted |= {ref: tip for ref, tip in local.items() if _number(ref) in unlisted}
            if wanted != local:
                moved = {_number(ref) for ref, tip in wanted.items() if local.get(ref) != tip} - {0}
                refspecs = _refspecs(moved)
                if len(moved) > _CHANGES_FETCHED_BY_NAME:
                    refspecs = [_refspec(_CHANGES), *(f"^{change_ref(n, '*')}" for n in unwanted | unlisted)]
                with self._updating(_BRANCHES, _CHANGES):
                    self._delete(local.keys() - wanted.keys())
                    self._fetch(refspecs, [_BRANCHES, *map(change_folder, moved & metas(local).keys())])
                self.repository.run("pack-refs", "--all")
                self.repository.run("gc", "--auto", "--quiet")
            branches = (head, f"{_BRANCHES}main", f"{_BRANCHES}master", *wanted)
            if head := next((ref for ref in branches if ref in wanted and not _number(ref)), ""):
                self.repository.run("symbolic-ref", "HEAD", head)
        return self.withdrawals != withdrawals

    def fetch_changes(self, numbers: Collection[int]) -> None:
        """Brings these changes and the branches up to date, and purges those that are private or gone."""
        if len(numbers) > _CHANGES_FETCHED_BY_NAME:
            self.sync()
            return
        with self._readable():
            public = self.site.public_changes(self.project, numbers)
            folders = [change_folder(number) for number in public]
            with self._updating(_BRANCHES, *map(change_folder, numbers)):
                self._delete(self._refs_of(set(numbers) - public))
                if public:
                    self._fetch(_refspecs(public), [_BRANCHES, *folders])
                    if not metas(self.repository.refs(*folders)):
                        raise HiddenRefs(self.project)

    def fetch_change(self, number: int) -> Change | None:
        """With every patch set. None if it is private or gone."""
        self.fetch_changes([number])
        return read_change(self.repository, number)

    @contextmanager
    def _readable(self) -> Iterator[None]:
        """Locks the mirror, and removes it if the project turns out to be gone or closed to us."""
        with self._locked():
            try:
                yield
            except NotFound:
                self._remove()
                raise

    def _unwanted(self, offered: dict[int, str], held: dict[int, str]) -> set[int]:
        """Turning private moves a change's meta ref, so only those that moved are asked about."""
        stored = self._refused.read_bytes() if self._refused.exists() else b"{}"
        refused = dict(msgspec.json.decode(stored, type=dict[int, str]).items() & offered.items())
        asked = {n for n, tip in offered.items() if tip not in (held.get(n), refused.get(n))}
        refused |= {n: offered[n] for n in asked - self.site.public_changes(self.project, asked)}
        write_whole(self._refused, msgspec.json.encode(refused))
        return set(refused)

    def _list_remote(self) -> tuple[Refs, str]:
        listing = self._talk("ls-remote", "--symref", self.site.git_url(self.project))
        head = re.search(r"^ref: (\S+)\tHEAD$", listing, re.MULTILINE)
        found = re.findall(r"^(\w+)\t(refs/(?:heads/|changes/\d\d/\d+/)\S+)$", listing, re.MULTILINE)
        if not any(ref.endswith("/meta") and _number(ref) for _, ref in found) and self.site.has_changes(
            self.project
        ):
            raise HiddenRefs(self.project)
        return {ref: tip for tip, ref in found}, head[1] if head else ""

    def _fetch(self, refspecs: list[str], known: list[str]) -> None:
        # By default git would offer the server each of our refs as a common commit.
        tips = [f"--negotiation-tip={folder}*" for folder in known[: _CHANGES_FETCHED_BY_NAME + 1]]
        options = ("--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--stdin")
        stdin = lines([_refspec(_BRANCHES), *refspecs])
        self._talk(
            "fetch", *options, "--no-recurse-submodules", *tips, self.site.git_url(self.project), stdin=stdin
        )

    @retry(
        retry=retry_if_exception_type(Unavailable),
        stop=stop_after_attempt(3),
        wait=wait_exponential(0.2),
        reraise=True,
    )
    def _talk(self, *arguments: str, stdin: bytes = b"") -> str:
        try:
            return self.repository.text(*arguments, stdin=stdin, env=_STALLED | self.site.git_environment())
        except GitError as error:
            # Git's words do not tell a refusal from an outage, and Gerrit's own answer does.
            if not self.site.can_read(self.project):
                raise NotFound(
                    f"No project {self.project} is readable at {self.site.url}. Check its name, and that "
                    "the account has Read on it.",
                    404,
                ) from None
            raise Unavailable(f"Cannot fetch {self.project} ({error}). Try again later.") from None


def _refspec(folder: str) -> str:
    return f"+{folder}*:{folder}*"


def _refspecs(numbers: Iterable[int]) -> list[str]:
    return [_refspec(change_folder(number)) for number in numbers]


def _number(ref: str) -> int:
    """0 for a branch."""
    return int(ref.split("/")[3]) if ref.startswith(_CHANGES) else 0
