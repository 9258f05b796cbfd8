"""A real Gerrit to throw away, on loopback only: it lets anyone become any account."""

import configparser
import re
import shutil
import socket
import subprocess
import uuid
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

import requests
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from bot.cache import cache_dir
from bot.demo.gerrit_jars import java_command
from bot.demo.gerrit_user import Files, User
from bot.gerrit.client import project_path
from bot.gerrit.errors import NotFound
from bot.git.history import meta_tips
from bot.git.repository import Repository
from models.errors import UserError

LATEST = "3.14.6"
_START_SECONDS = 300
_FIRST_ACCOUNT = 9_000_000  # above the accounts of an imported history
_SETTINGS = {
    "auth.type": "DEVELOPMENT_BECOME_ANY_ACCOUNT",
    "sendemail.enable": "false",
    "gerrit.basePath": "git",
    "cache.directory": "cache",
    "httpd.requestLog": "false",
    "sshd.requestLog": "false",
    "plugins.checkFrequency": "0",
    "receive.timeout": "10min",
}
_DEVELOPER_RIGHTS = (
    "revert",
    "push",
    "create",
    "delete",
    "submit",
    "forgeCommitter",
    "forgeServerAsCommitter",
)


class ThrowawayGerrit:
    """`mirrors` are imported with their reviews, `plugins` installed, and `settings` go in gerrit.config."""

    def __init__(
        self,
        folder: Path,
        version: str = LATEST,
        *,
        ssh: bool = False,
        sub_path: str = "",
        mirrors: Mapping[str, Path] = frozendict(),
        plugins: Iterable[Path] = (),
        settings: Mapping[str, str] = frozendict(),
        jars: Path | None = None,
    ) -> None:
        self.folder, self.version = folder.absolute(), version
        self.site = self.folder / "site"
        self.log = self.folder / "gerrit.log"
        self.port, ssh_port = _free_ports()
        self.ssh_port = ssh_port if ssh else None
        self.url = f"http://127.0.0.1:{self.port}{sub_path}"
        self.admin = User(self.url, "admin", "secret", self.folder)
        self._java = java_command(version, jars or cache_dir() / "gerrit", self.folder / "home")
        self._mirrors, self._plugins, self._settings = mirrors, plugins, settings
        self._daemon: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self._create()
        try:
            self.start()
            self._let_developers_work()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        daemon = self._daemon = self._launch("daemon", "--console-log", "--headless")
        not_yet = retry_if_exception_type(requests.ConnectionError)
        for attempt in Retrying(retry=not_yet, stop=stop_after_delay(_START_SECONDS), wait=wait_fixed(0.2)):
            with attempt, requests.Session() as session:
                if daemon.poll() is not None:
                    raise UserError(f"The throwaway Gerrit did not start. See {self.log}.")
                session.trust_env = False
                session.get(f"{self.url}/config/server/version", timeout=_START_SECONDS).raise_for_status()

    def stop(self) -> None:
        if daemon := self._daemon:
            with suppress(subprocess.TimeoutExpired):
                daemon.communicate(timeout=60)
            daemon.kill()
            self._daemon = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def add_user(self, name: str, *, service: bool = False, password: str | None = None) -> User:
        """A developer, who may approve and submit, or a service user with no more than a new site grants."""
        user = User(self.url, name, password or uuid.uuid4().hex, self.folder)
        account = {"name": name.title(), "email": user.email, "http_password": user.password}
        self.admin.gerrit.put(
            f"accounts/{name}", account | {"groups": ["Service Users" if service else "Developers"]}
        )
        return user

    def add_ssh_key(self, user: User, public_key: str) -> None:
        url, account = f"{self.url}/a/accounts/self/sshkeys", (user.name, user.password)
        headers = {"Content-Type": "text/plain"}
        requests.post(url, public_key, auth=account, headers=headers, timeout=60).raise_for_status()

    def add_project(self, name: str, files: Files | None = None) -> str:
        """Its branch main holds `files`, or an empty commit."""
        self.admin.gerrit.put(project_path(name), {"branches": ["main"], "create_empty_commit": True})
        if files:
            self.admin.push_branch(name, files)
        return name

    def repository(self, project: str) -> Repository:
        """The server's own copy."""
        return Repository(self.site / "git" / f"{project}.git")

    def write_config(
        self, path: Path, user: User, projects: Iterable[str], **sections: Mapping[str, object]
    ) -> Path:
        """A bot's config, with its state beside it. `sections` add and replace keys."""
        parser = configparser.ConfigParser(interpolation=None)
        parser["gerrit"] = {"url": self.url, "username": user.name, "password": user.password}
        parser["bot"] = {"projects": ", ".join(f'"{name}"' for name in projects), "state_dir": "state"}
        parser["health"] = {"port": "0"}
        parser.read_dict(sections)
        path.touch(mode=0o600)
        with path.open("w", encoding="utf-8") as file:
            parser.write(file)
        return path

    def _create(self) -> None:
        if self.site.exists():
            raise UserError(f"{self.site} exists. A throwaway Gerrit needs a new folder.")
        for folder in (self.site / "etc", self.site / "plugins", self.folder / "home"):
            folder.mkdir(parents=True)
        mirrors = {name: Repository.find(path) for name, path in self._mirrors.items()}
        settings = _SETTINGS | {"gerrit.serverId": _server_id(mirrors.values())} | dict(self._settings)
        settings["httpd.listenUrl"] = settings["gerrit.canonicalWebUrl"] = f"{self.url}/"
        settings["sshd.listenAddress"] = f"127.0.0.1:{self.ssh_port}" if self.ssh_port else "off"
        self._configure(settings)
        self._run("init", "--batch", "--dev", "--no-auto-start", "--skip-plugins")
        self._configure(settings)  # Init rewrites some, and drops the sub-path.
        for plugin in self._plugins:
            shutil.copy(plugin, self.site / "plugins")
        if mirrors:
            self._import(mirrors)

    def _configure(self, settings: Mapping[str, str]) -> None:
        for key, value in settings.items():
            Repository(self.site).run("config", "--file=etc/gerrit.config", key, value)

    def _import(self, mirrors: Mapping[str, Repository]) -> None:
        for name, mirror in mirrors.items():
            Repository(self.site).run("clone", "--mirror", "--", str(mirror.path), f"git/{name}.git")
            self.repository(name).run("update-ref", "-d", "refs/meta/config")
        last_change = max((n for mirror in mirrors.values() for n in meta_tips(mirror)), default=0)
        starts = {"All-Projects": ("changes", last_change + 1), "All-Users": ("accounts", _FIRST_ACCOUNT)}
        for project, (sequence, start) in starts.items():
            blob = self.repository(project).text("hash-object", "-w", "--stdin", stdin=b"%d" % start)
            self.repository(project).run("update-ref", f"refs/sequences/{sequence}", blob)
        self._run("reindex")

    def _let_developers_work(self) -> None:
        group = self.admin.gerrit.put("groups/Developers")["id"]
        rights = {name: {"rules": {group: {"action": "ALLOW", "force": True}}} for name in _DEVELOPER_RIGHTS}
        rights["label-Code-Review"] = {"rules": {group: {"action": "ALLOW", "min": -2, "max": 2}}}
        self.admin.gerrit.post(
            "projects/All-Projects/access", {"add": {"refs/heads/*": {"permissions": rights}}}
        )
        with suppress(NotFound):  # Only recent versions start with this rule.
            self.admin.gerrit.delete("projects/All-Projects/submit_requirements/No-Unresolved-Comments")

    def _launch(self, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as log:
            command = [*self._java, program, "-d", str(self.site), *arguments]
            return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, cwd=self.folder)

    def _run(self, program: str, *arguments: str) -> None:
        with self._launch(program, *arguments) as process:
            # Reindex fails if any change lacks a commit, and has indexed the others.
            if process.wait() and program != "reindex":
                raise UserError(f"Gerrit's {program} failed. See {self.log}.")


def _free_ports() -> tuple[int, int]:
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


def _server_id(mirrors: Iterable[Repository]) -> str:
    """Gerrit reads only the changes that bear its own id."""
    ids: Counter[str] = Counter()
    for mirror in mirrors:
        tips = mirror.commits(meta_tips(mirror).values()).values()
        ids.update(m[1] for tip in tips if (m := re.fullmatch(r"\d+@(.+)", tip.author_email)))
    return max(ids, key=ids.__getitem__, default=str(uuid.uuid4()))
