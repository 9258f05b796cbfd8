"""Gerrit's REST calls, typed."""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, overload
from urllib.parse import quote, unquote, urlsplit

import msgspec

from bot.gerrit.entities import AccountInfo, ChangeInfo, CommentInfo
from bot.gerrit.errors import Conflict, GerritError, NotFound, Rejected, Unavailable, Unloadable
from bot.gerrit.rest import Rest
from bot.git.credentials import http_environment
from models.errors import UserError

_PAGE = 500
_CHANGES_ASKED_SINGLY = 20


class _Paging(msgspec.Struct, rename={"number": "_number", "more": "_more_changes"}):
    number: int
    project: str = ""
    more: bool = False


class Gerrit(Rest):
    def me(self) -> AccountInfo:
        return self._me

    @cached_property
    def _me(self) -> AccountInfo:
        try:
            return self.get("accounts/self", AccountInfo)
        except NotFound:
            raise GerritError(f"No Gerrit answers at {self.url}. Check the URL and its sub-path.") from None

    def account(self, name: str | int) -> AccountInfo | None:
        """By username, email or number."""
        try:
            return self.get(f"accounts/{quote(str(name), safe='')}", AccountInfo)
        except NotFound, Rejected:
            return None

    def projects(self) -> list[str]:
        """The active projects with code that this account can see."""
        names: dict[str, None] = {}
        while True:  # The account's query limit can cut a page short.
            page = self.get("projects/", dict[str, Any], {"state": "ACTIVE", "n": _PAGE, "S": len(names)})
            if page.keys() <= names.keys():
                break
            names |= dict.fromkeys(page)
        # The filter type=CODE would have the server open every repository.
        return sorted(names.keys() - {"All-Projects", "All-Users"})

    def can_read(self, project: str) -> bool:
        try:
            return self.get(project_path(project), dict[str, Any]).get("state") != "HIDDEN"
        except NotFound, Conflict:
            self._require_gerrit()
            return False

    @overload
    def query(
        self, query: str, options: Sequence[str] = (), *, limit: int | None = None
    ) -> Iterator[ChangeInfo]: ...
    @overload
    def query[T](
        self, query: str, options: Sequence[str] = (), *, limit: int | None = None, model: type[T]
    ) -> Iterator[T]: ...
    def query(
        self, query: str, options: Sequence[str] = (), *, limit: int | None = None, model: Any = ChangeInfo
    ) -> Iterator[Any]:
        """The most recently updated first, each once, though updates shift the pages."""
        seen: set[tuple[str, int]] = set()
        start = 0
        while limit is None or len(seen) < limit:
            size = min(_PAGE, limit - len(seen)) if limit else _PAGE
            page = self.get("changes/", list[Any], {"q": query, "o": list(options), "n": size, "S": start})
            paging = msgspec.convert(page, list[_Paging])
            for change, place in zip(page, paging, strict=True):
                if (key := (place.project, place.number)) not in seen:
                    seen.add(key)
                    yield msgspec.convert(change, model)
            if not (paging and paging[-1].more):
                return
            start += len(page)

    def change(self, project: str, number: int, options: Sequence[str] = ()) -> ChangeInfo:
        return self.get(change_path(project, number), ChangeInfo, {"o": list(options)})

    def find_change(self, name: str, options: Sequence[str] = ()) -> ChangeInfo:
        """By number, PROJECT~NUMBER, URL or Change-Id."""
        if "://" in name:
            name = self._name_in(name)
        project, _, key = name.rpartition("~")
        if not re.fullmatch(r"[0-9]{1,9}|I[0-9a-f]{7,40}", key):
            raise UserError(f"{name!r} names no change. Give its number, URL or Change-Id.")
        found = list(
            self.query(f"change:{key}" + (f" project:{quoted(project)}" if project else ""), limit=5)
        )
        if len(found) > 1:
            choices = ", ".join(f"{change.project}~{change.number} ({change.branch})" for change in found)
            raise UserError(f"{name} fits several changes. Name one of {choices}.")
        if found:
            return self.change(found[0].project, found[0].number, options)
        raise NotFound(f"No change {name} is visible at {self.url}. Check the number and the account.", 404)

    def comments(self, project: str, number: int) -> list[CommentInfo]:
        """Oldest first."""
        by_path = self.get(f"{change_path(project, number)}/comments", dict[str, list[CommentInfo]])
        comments = (msgspec.structs.replace(c, path=path) for path, found in by_path.items() for c in found)
        return sorted(comments, key=lambda comment: comment.updated)

    def has_changes(self, project: str) -> bool:
        return any(self.query(f"project:{quoted(project)} -is:private", ["SKIP_DIFFSTAT"], limit=1))

    def public_changes(self, project: str, numbers: Collection[int]) -> set[int]:
        """Those that exist and are not private. Git may offer private changes that REST would not list."""
        listed: set[int] = set()
        if len(numbers) > _CHANGES_ASKED_SINGLY:
            query = f"project:{quoted(project)} -is:private"
            for change in self.query(
                query, ["SKIP_DIFFSTAT"], limit=max(2 * len(numbers), _PAGE), model=_Paging
            ):
                listed.add(change.number)
        # The index lags and has limits, so the rest are asked for by name.
        answers = {number: number in listed or self._is_public(project, number) for number in numbers}
        public = {number for number, answer in answers.items() if answer}
        if len(public) < len(numbers):
            self._require_gerrit()
        if broken := {number for number, answer in answers.items() if answer is None}:
            raise Unloadable(broken, public)
        return public

    def change_url(self, project: str, number: int) -> str:
        return f"{self.url}/c/{quote(project)}/+/{number}"

    def git_url(self, project: str) -> str:
        return f"{self.url}{'/a' if self.credentials else ''}/{quote(project)}"

    def git_environment(self) -> dict[str, str]:
        return http_environment(self.url, self.credentials, self.ca_file)

    def _require_gerrit(self) -> None:
        """A proxy with no Gerrit behind it can say 404 to everything, which must not pass for a deletion."""
        try:
            self.get("config/server/version", str)
        except NotFound:
            raise Unavailable(
                f"No Gerrit answers at {self.url}. Check the URL, and that it is running."
            ) from None

    def _is_public(self, project: str, number: int) -> bool | None:
        try:
            return not self.change(project, number, ["SKIP_DIFFSTAT"]).is_private
        except NotFound, Conflict:
            return False
        except Unavailable as error:
            if error.status != 500:
                raise
            return None

    def _name_in(self, url: str) -> str:
        link, site = urlsplit(url), urlsplit(self.url)
        place = unquote((link.path.rstrip("/") + link.fragment).removeprefix(site.path))
        match = re.match(r"/(?:c/(?:(.+?)/\+/)?)?(\d+)(?:/|$)", place)
        if link.hostname != site.hostname or not match:
            raise UserError(f"That URL is no change at {self.url}. Give the change's number.")
        return f"{match[1]}~{match[2]}" if match[1] else match[2]


def project_path(project: str) -> str:
    return f"projects/{quote(project, safe='')}"


def change_path(project: str, number: int) -> str:
    return f"changes/{quote(project, safe='')}~{number}"


def quoted(text: str) -> str:
    """A value in a query, whatever it holds."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def after(time: float) -> str:
    """Matches changes that were updated at or after this time."""
    return f'after:"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S} +0000"'
