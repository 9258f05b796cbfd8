"""Our own copy of a live project. It holds only what the account may read, and nothing private."""

import logging
import re
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol, Self, cast

import msgspec
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_incrementing

from bot.gerrit.errors import NotFound, Unavailable, Unloadable
from bot.git.history import read_change
from bot.git.repository import GitError, lines
from bot.git.store import Refs, Store, change_folder, folder_name, metas, write_whole
from bot.progress import progress
from bot.source import Source
from models.errors import UserError
from models.history import Change

log = logging.getLogger(__name__)
_BRANCHES, _CHANGES = "refs/heads/", "refs/changes/"
_CHANGES_FETCHED_BY_NAME = 100  # Matching each name against each ref is slow for more.
_ATTEMPTS, _PAUSE_SECONDS = 3, 0.5
_FETCH_OPTIONS = (
    *("--quiet", "--stdin", "--no-prune", "--no-tags"),
    *("--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"),
)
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


def _again_if[F: Callable[..., object]](error: type[Exception]) -> Callable[[F], F]:
    pause, stop = wait_incrementing(_PAUSE_SECONDS, _PAUSE_SECONDS), stop_after_attempt(_ATTEMPTS)
    return cast(
        Callable[[F], F], retry(retry=retry_if_exception_type(error), stop=stop, wait=pause, reraise=True)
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
                with self._updating(_BRANCHES, _CHANGES):
                    self._delete(local.keys() - wanted.keys())
                    self._fetch(moved, branches=True, but=unwanted)
                    self.repository.run("pack-refs", "--all")
                    self.repository.run("gc", "--auto", "--quiet")
            branches = (head, f"{_BRANCHES}main", f"{_BRANCHES}master", *wanted)
            if head := next((ref for ref in branches if ref in wanted and not _number(ref)), ""):
                self.repository.run("symbolic-ref", "HEAD", head)
        return self.withdrawals != withdrawals

    def fetch_changes(self, numbers: Collection[int]) -> None:
        """Brings these changes up to date, and purges those that are private or gone."""
        if len(numbers) > _CHANGES_FETCHED_BY_NAME:
            self.sync()
            return
        with self._readable():
            public, broken = self._ask(numbers)
            with self._updating(_BRANCHES, *map(change_folder, numbers)):
                self._delete(self._refs_of(set(numbers) - public - broken))
                if public:
                    # Branches, once we hold them, spare later fetches the history below each change.
                    self._fetch(public, branches=not self.repository.refs("--count=1", _BRANCHES))
                    if not self._refs_of(public):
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

    def _ask(self, numbers: Collection[int]) -> tuple[set[int], set[int]]:
        """Those that are public, and those that Gerrit cannot load."""
        try:
            return self.site.public_changes(self.project, numbers), set()
        except Unloadable as error:
            log.warning("Left out of %s for now. %s", self.project, error)
            return error.public, error.broken

    def _unwanted(self, offered: dict[int, str], held: dict[int, str]) -> set[int]:
        """Turning private moves a change's meta ref, so only those that moved are asked about."""
        stored = self._refused.read_bytes() if self._refused.exists() else b"{}"
        refused = dict(msgspec.json.decode(stored, type=dict[int, str]).items() & offered.items())
        asked = {n for n, tip in offered.items() if tip not in (held.get(n), refused.get(n))}
        public, broken = self._ask(asked)
        if doubtful := broken & held.keys():  # It may have turned private, and may only be a hiccup.
            raise Unloadable(doubtful, public)
        refused |= {n: offered[n] for n in asked - public - broken}
        write_whole(self._refused, msgspec.json.encode(refused))
        return refused.keys() | broken

    @_again_if(HiddenRefs)
    def _list_remote(self) -> tuple[Refs, str]:
        listing = self._talk("ls-remote", "--symref", self.site.git_url(self.project))
        head = re.search(r"^ref: (\S+)\tHEAD$", listing, re.MULTILINE)
        found = re.findall(r"^(\w+)\t(refs/(?:heads/|changes/\d\d/\d+/)\S+)$", listing, re.MULTILINE)
        refs = {ref: tip for tip, ref in found}
        if not metas(refs) and self.site.has_changes(self.project):
            raise HiddenRefs(self.project)
        return refs, head[1] if head else ""

    def _fetch(self, numbers: set[int], *, branches: bool, but: Collection[int] = ()) -> None:
        """Just after a push git can be shown no changes, so this prunes nothing, and asks again."""
        few = len(numbers) <= _CHANGES_FETCHED_BY_NAME
        folders = [*map(change_folder, numbers)] if few else [_CHANGES]
        refspecs = [f"+{folder}*:{folder}*" for folder in [_BRANCHES] * branches + folders]
        refspecs += [] if few else [f"^{change_folder(number)}*" for number in but]
        # By default git would offer the server each of our refs as a common commit.
        tips = [f"--negotiation-tip={folder}*" for folder in [_BRANCHES, *(folders if few else ())]]
        url = self.site.git_url(self.project)
        for attempt in range(_ATTEMPTS):
            time.sleep(attempt * _PAUSE_SECONDS)
            self._talk("fetch", *_FETCH_OPTIONS, *tips, url, stdin=lines(refspecs))
            if not numbers or numbers <= metas(self.repository.refs(*folders)).keys():
                break

    @_again_if(Unavailable)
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


def _number(ref: str) -> int:
    """0 for a branch."""
    return int(ref.split("/")[3]) if ref.startswith(_CHANGES) else 0
