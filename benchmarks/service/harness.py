"""A throwaway Gerrit, an owner who uploads to it, and `serve` as a process of its own."""

import json
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, Self

import click
import psutil

from bot.config import load_config
from bot.demo.code import JavaClass, Method, method_name
from bot.demo.gerrit import ThrowawayGerrit
from bot.git.repository import Repository
from bot.service.ledger import Ledger
from bot.service.queue import Queue

ROUNDZERO = str(Path(sys.executable).with_name("roundzero"))
model_option = click.option(
    "--model",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    required=True,
    help="A bundle, such as the one that `roundzero demo` leaves.",
)
_STACK = 10
_PATIENCE = 900


class Entry(NamedTuple):
    time: float
    level: str
    message: str


class Bot:
    """Its log is kept across restarts."""

    def __init__(self, config: Path) -> None:
        self.config = config
        self.log: list[Entry] = []

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def start(self) -> None:
        self.process = subprocess.Popen([ROUNDZERO, "serve", "--config", self.config], stderr=subprocess.PIPE)
        threading.Thread(target=self._read, args=[self.process.stderr], daemon=True).start()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    @property
    def megabytes(self) -> float:
        return float(psutil.Process(self.process.pid).memory_info().rss) / 1e6

    def said(self, text: str) -> list[Entry]:
        return [entry for entry in self.log if text in entry.message]

    def wait_for(self, text: str, count: int = 1) -> Entry:
        """Until the log has said this so many times."""
        self._wait(lambda: len(self.said(text)) >= max(count, 1))
        return self.said(text)[-1]

    def wait_until_idle(self, quiet: float = 10) -> None:
        """Until the queue is empty, and the log has been silent for a while."""
        with Ledger(load_config(self.config).bot.state_dir) as ledger:
            self._wait(lambda: self.log[-1].time < time.time() - quiet and not Queue(ledger).waiting())

    def _wait(self, condition: Callable[[], bool]) -> None:
        started = time.time()
        while not condition():
            heard = max(started, *(entry.time for entry in self.log[-1:]), 0)
            if self.process.poll() is not None or time.time() > heard + _PATIENCE:
                raise click.ClickException(f"The bot got no further. Its last words: {self.log[-3:]}")
            time.sleep(0.2)

    def _read(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            if line.startswith(b"{"):
                entry = json.loads(line)
                moment = datetime.fromisoformat(entry["time"]).timestamp()
                self.log.append(Entry(moment, entry["level"], entry["message"]))
            if not line.startswith(b"{") or "trace" in entry:
                sys.stderr.buffer.write(line)


class Stage:
    def __init__(self, site: ThrowawayGerrit) -> None:
        self.site, self.folder = site, site.folder
        self.owner, self.bot_user = site.add_user("owner"), site.add_user("roundzero", service=True)
        self._random = Random(0)

    def configure(self, projects: Iterable[str], **sections: Mapping[str, object]) -> Path:
        """With the event stream on."""
        key, hosts = self.folder / "key", self.folder / "known_hosts"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        self.site.add_ssh_key(self.bot_user, key.with_suffix(".pub").read_text())
        host_keys = (path.read_text() for path in (self.site.site / "etc").glob("ssh_host_*.pub"))
        hosts.write_text("".join(f"[127.0.0.1]:{self.site.ssh_port} {line}" for line in host_keys))
        stream = {"host": "127.0.0.1", "port": self.site.ssh_port, "key_file": key, "known_hosts": hosts}
        path = self.folder / "roundzero.ini"
        return self.site.write_config(
            path, self.bot_user, projects, stream=stream, log={"format": "json"}, **sections
        )

    def upload(self, project: str, count: int) -> None:
        """In stacks, to be quick. Each change adds a class in the demo's style, with some of its slips."""
        server = self.site.repository(project)
        if not (work := self.folder / "stacks" / project).exists():
            Repository(self.folder).run("clone", "--bare", "--shared", str(server.path), str(work))
        clone = Repository(work)
        for first in range(0, count, _STACK):
            script = f"reset refs/stack\nfrom {server.resolve('main')}\n"
            script += "".join(self._commit() for _ in range(min(_STACK, count - first)))
            clone.run("fast-import", "--quiet", "--force", "--date-format=now", stdin=script.encode())
            self.owner.push_commit(project, clone, "refs/stack", "refs/for/main")

    def _commit(self) -> str:
        random = self._random
        java = JavaClass.invent(random, random.randrange(10**6))
        text = java.with_method(Method.invent(random, method_name(random), 0.5)).render(random)[0]
        message = f"Add {java.name}\n\nChange-Id: I{secrets.token_hex(20)}\n"
        return (
            f"commit refs/stack\ncommitter Owner <{self.owner.email}> now\ndata {len(message)}\n{message}"
            f"M 100644 inline {java.path}\ndata {len(text)}\n{text}\n"
        )


@contextmanager
def staged(**options: Any) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory() as folder, ThrowawayGerrit(Path(folder), ssh=True, **options) as site:
        yield Stage(site)
