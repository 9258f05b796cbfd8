"""The demo's steps: generate, train, replay, and review on a real Gerrit."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from bot.config import load_config
from bot.demo.history import generate
from bot.demo.writer import BRANCH
from bot.git.repository import Repository
from bot.learn.replay import backtest
from bot.learn.training import train
from bot.locate import open_sources
from bot.progress import progress
from bot.report.backtest import write_backtest
from bot.settings import ProjectSettings
from models.bundle import Bundle, prepare_folder
from models.errors import UserError
from models.history import BOT_TAG
lazy from bot.demo.gerrit import ThrowawayGerrit
lazy from bot.service.once import serve_once

_MINUTES = 0.3
_SHARE_LEARNED = 0.8
_PROJECT = "shop"


def demo_repository(folder: Path) -> Repository:
    """One left by an earlier demo is used as it is, with whatever the user has tried in it."""
    if folder.exists() and any(folder.iterdir()):
        if (folder / ".git").is_dir() and (earlier := Repository(folder.absolute())).config("roundzero.demo"):
            return earlier
        raise UserError(f"{folder} holds something other than a demo. Choose another folder with --out.")
    try:
        with progress("Generating a history"):
            repository = generate(folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # Half a history would bar the next run.
        raise
    repository.run("config", "roundzero.model", "../model")
    repository.run("config", "roundzero.demo", "true")
    return repository


def learn_and_replay(repository: Repository, out: Path) -> Bundle:
    """Trains on the earlier changes, and writes the report on the later ones."""
    prepare_folder(out / "model")
    (source,) = open_sources([str(repository.path)])
    cut_off = source.changes[int(len(source.changes) * _SHARE_LEARNED)].created
    bundle = train([source], until=cut_off, minutes=_MINUTES)
    bundle.save(out / "model")
    write_backtest(replace(backtest(source, bundle, ProjectSettings(), cut_off), generated=True), out)
    return bundle


def review_on_gerrit(repository: Repository, model: Path) -> list[tuple[str, str]]:
    """Uploads HEAD, lets the bot poll, and reads back each post with its place."""
    with (
        TemporaryDirectory() as scratch,
        progress("Reviewing on a throwaway Gerrit"),
        ThrowawayGerrit(Path(scratch), mirrors={_PROJECT: repository.path}) as site,
    ):
        owner, bot = site.add_user("owner"), site.add_user("roundzero", service=True)
        settings = {"model": model.absolute(), "backlog_days": 1}
        config = load_config(
            site.write_config(Path(scratch) / "roundzero.ini", bot, [_PROJECT], bot=settings)
        )
        # Gerrit makes no change of a commit that one of its branches holds.
        served = site.repository(_PROJECT)
        served.run("symbolic-ref", "HEAD", BRANCH)
        for branch in served.refs("refs/heads").keys() - {BRANCH}:
            served.run("update-ref", "-d", branch)
        pushed = owner.push_for_review(_PROJECT, repository, repository.resolve("HEAD"), "main")
        serve_once(config)
        messages = owner.gerrit.change(_PROJECT, pushed.number, ["MESSAGES"]).messages
        comments = owner.gerrit.comments(_PROJECT, pushed.number)
    posts = [(f"Change {pushed.number}", message.message) for message in messages if message.tag == BOT_TAG]
    if not posts:
        raise UserError("The bot posted nothing on the demo's change. Run the demo again in a new folder.")
    return posts + [(f"{comment.path}:{comment.line}", comment.message) for comment in comments]
