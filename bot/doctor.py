"""Tests of a config against its site. Each failure says how to mend it, and none changes anything there."""

import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from bot.config import Config
from bot.dates import day
from bot.gerrit.client import Gerrit, change_path, quoted
from bot.gerrit.entities import AccountInfo, ChangeInfo
from bot.gerrit.errors import Forbidden
from bot.git.mirror import Mirror
from bot.settings import matches
from models.bundle import MANIFEST, Bundle
from models.errors import UserError
from models.numbers import counted
lazy from bot.gerrit.stream import open_stream
lazy from models.revise.transformer.model import best_device

type Verdict = Literal["ok", "warning", "failed", "skipped"]
type _Answer = tuple[Verdict, str]

_PROJECTS_TRIED = 5  # Listing a project's refs is work for the server.


class Finding(NamedTuple):
    check: str
    verdict: Verdict
    text: str


def examine(config: Config) -> Iterator[Finding]:
    site = _Site(config)
    yield _run("config", lambda: _file(config))
    yield (account := _run("account", site.account))
    needs_account = {"projects": site.projects, "review refs": site.review_refs, "hashtags": site.hashtags}
    for name, check in needs_account.items() if config.has_bot else ():
        yield (
            Finding(name, "skipped", "Needs the account.")
            if account.verdict == "failed"
            else _run(name, check)
        )
    if config.has_bot:
        for name, local in {"stream": _stream, "state": _state, "bundle": _bundle, "device": _device}.items():
            yield _run(name, partial(local, config))


def _run(name: str, check: Callable[[], _Answer]) -> Finding:
    try:
        return Finding(name, *check())
    except UserError as error:
        return Finding(name, "failed", str(error))


class _Site:
    def __init__(self, config: Config) -> None:
        self._config = config

    @cached_property
    def _gerrit(self) -> Gerrit:
        return Gerrit(self._config.gerrit)

    @cached_property
    def _visible(self) -> list[str]:
        return self._gerrit.projects()

    @cached_property
    def _watched(self) -> list[str]:
        return [*filter(self._config.watches, self._visible)]

    def account(self) -> _Answer:
        gerrit = self._gerrit
        me = gerrit.me()
        signed_in = f"Signed in to {gerrit.url} as {me.username or me.id}."
        url = urlsplit(gerrit.url)
        if url.scheme == "http" and url.hostname not in ("localhost", "127.0.0.1", "::1"):
            return "warning", f"{signed_in} The password travels in the clear: use https."
        if not self._config.has_bot:
            return "ok", signed_in
        if gerrit.get("accounts/self/capabilities", dict[str, Any]).get("administrateServer"):
            return "warning", f"{signed_in} It is an administrator. Give the bot an account of its own."
        if not gerrit.get("accounts/self/detail", AccountInfo).is_service:
            return "warning", f"{signed_in} Add it to Service Users, to keep it out of attention sets."
        return "ok", signed_in

    def projects(self) -> _Answer:
        config = self._config
        patterns = (*config.bot.projects, *config.overrides, *config.learning.open_projects)
        idle = [p for p in dict.fromkeys(patterns) if not any(matches(name, (p,)) for name in self._visible)]
        unmatched = f"No visible project matches {', '.join(idle)}. Check the spelling, and grant Read."
        if not self._watched:
            return "failed", unmatched if idle else "[bot] exclude_projects leaves no project. Narrow it."
        shadowed = sum(config.project(name).shadow for name in self._watched)
        found = f"Watching {len(self._watched)} of {len(self._visible)}, {shadowed} in shadow mode."
        bot = config.bot
        if unknown := [n for n in (*bot.bot_accounts, *bot.opt_out) if not (idle or self._gerrit.account(n))]:
            return "warning", f"{found} Gerrit shows no account {', '.join(unknown)}. Check the spelling."
        return ("warning", f"{found} {unmatched}") if idle else ("ok", found)

    def review_refs(self) -> _Answer:
        tried = [change.project for change in self._samples(self._watched)]
        if not tried:
            return (
                "warning",
                "No change is visible in those projects. If they have some, grant Read on refs/heads/*.",
            )
        with tempfile.TemporaryDirectory() as scratch:
            offered = sum(Mirror(self._gerrit, project, Path(scratch)).offered() for project in tried)
        return "ok", f"Git offers {counted(offered, 'change')} in {', '.join(tried)}."

    def hashtags(self) -> _Answer:
        wanted = [name for name in self._watched if self._config.project(name).hashtags]
        if not (samples := self._samples(wanted, "-owner:self")):
            return "skipped", "No change to try them on." if wanted else "They are off."
        for change in samples:
            try:
                # An edit of nothing: Gerrit checks the permission, and records nothing.
                self._gerrit.post(f"{change_path(change.project, change.number)}/hashtags")
            except Forbidden:
                return (
                    "failed",
                    f"Refused in {change.project}. Grant Edit Hashtags on refs/heads/*, or turn them off.",
                )
        return "ok", f"Allowed in {', '.join(change.project for change in samples)}."

    def _samples(self, projects: list[str], condition: str = "") -> list[ChangeInfo]:
        """One change each, from the first few of these projects that have any."""
        queries = (f"project:{quoted(project)} -is:private {condition}".strip() for project in projects)
        found = (
            change for query in queries for change in self._gerrit.query(query, ["SKIP_DIFFSTAT"], limit=1)
        )
        return [*islice(found, _PROJECTS_TRIED)]


def _file(config: Config) -> _Answer:
    settings = config.gerrit
    secret = config.path if settings.password else settings.password_file
    if secret and secret.exists() and secret.stat().st_mode & stat.S_IROTH:
        return "warning", f"Other users can read the password. Run: chmod 600 {secret}"
    return "ok", f"{config.path}" + (
        "" if config.has_bot else " has no [bot] section, so it serves for triage alone."
    )


def _stream(config: Config) -> _Answer:
    if config.stream is None:
        return (
            "skipped",
            f"No [stream] key_file, so new work waits up to {config.bot.poll_seconds:g} s for the poll.",
        )
    with open_stream(config.stream):
        return "ok", f"Events come from {config.stream.host} port {config.stream.port}."


def _state(config: Config) -> _Answer:
    folder = config.bot.state_dir
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return "failed", f"Cannot write in {nearest}. Give it to the bot's user, or change [bot] state_dir."
    if nearest == folder and folder.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        return "warning", f"Other users can enter {folder}. Run: chmod 700 {folder}"
    return "ok", f"{folder}, with {shutil.disk_usage(nearest).free / 1e9:,.0f} GB free."


def _bundle(config: Config) -> _Answer:
    folder = config.bot.model
    if not (folder / MANIFEST).exists():
        return "ok", f"None in {folder}, so `serve` trains its own from the site."
    manifest = Bundle.load(folder).manifest
    learned = ", ".join(project.name for project in manifest.projects)
    return "ok", f"Learned from {learned}, up to {day(manifest.until)}."


def _device(_: Config) -> _Answer:
    device = best_device()
    return "ok", f"{device.type.upper()}, with {os.process_cpu_count()} processor cores."
