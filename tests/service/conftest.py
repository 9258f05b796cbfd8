import logging
import shutil

import pytest

from benchmarks.service.proxy import Proxy
from bot.config import load_config
from bot.service import queue
from bot.service.ledger import Ledger
from bot.service.once import serve_once
from bot.service.status import read_status
from models.history import BOT_TAG
from models.revise.reviser import Reviser
from tests.service.code import ScriptedReviser


class Bot:
    """The bot of one project, which reaches Gerrit through a proxy."""

    def __init__(self, site, user, project, model, folder, proxy):
        self.site, self.user, self.project, self.proxy = site, user, project, proxy
        self.path, self.state = folder / "roundzero.ini", folder / "state"
        self._sections = {
            "gerrit": {"url": proxy.url},
            "bot": {"model": model, "backlog_days": 1, "requests_per_second": 1000},
        }
        self.configure()

    def configure(self, **sections):
        for name, values in sections.items():
            self._sections[name] = self._sections.get(name, {}) | values
        self.config = load_config(
            self.site.write_config(self.path, self.user, [self.project], **self._sections)
        )

    def poll(self, **options):
        serve_once(self.config, **options)

    def lose_state(self):
        shutil.rmtree(self.state)

    def status(self):
        with Ledger(self.state) as ledger:
            return read_status(self.config, ledger)

    def change(self, pushed):
        return self.site.admin.gerrit.change(pushed.project, pushed.number, ["MESSAGES"])

    def posts(self, pushed):
        return [message.message for message in self.change(pushed).messages if message.tag == BOT_TAG]

    def comments(self, pushed):
        return [c for c in self.site.admin.gerrit.comments(pushed.project, pushed.number) if c.tag == BOT_TAG]


@pytest.fixture
def real_bot(site, bot_user, project, demo_model, tmp_path):
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    with Proxy(site.url) as proxy:
        yield Bot(site, bot_user, project, demo_model, tmp_path, proxy)
    root.handlers, root.level = handlers, level  # `serve` sets up its own log.
    logging.getLogger("bot").setLevel(logging.NOTSET)
    logging.captureWarnings(False)


@pytest.fixture
def bot(real_bot, monkeypatch):
    """Its suggestions are scripted, and it hardly waits."""
    monkeypatch.setattr(Reviser, "load", lambda files: ScriptedReviser())
    monkeypatch.setattr(queue, "SETTLE_SECONDS", 2)
    monkeypatch.setattr(queue, "FIRST_BACK_OFF_SECONDS", 0.01)
    return real_bot
