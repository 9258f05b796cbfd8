"""No review lost or doubled, while the bot is killed, Gerrit restarts and a tenth of replies are spoilt.

python -m benchmarks.service.soak --model DIR
"""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import click

from benchmarks.service.harness import Bot, Stage, model_option, staged
from benchmarks.service.proxy import Forward, Proxy, Reply, Request
from bot.gerrit.posted import parse_estimate
from models.history import BOT_TAG

_PROJECT = "soak"
_TIMEOUT = 5
_FAULTS = ("dropped", "delayed", "429", "500", "503")


class _Spoiler:
    """Half of the spoilt requests have reached Gerrit. A delay can outlast the bot's time-out."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.posting = threading.Event()
        self._random = Random(0)

    def __call__(self, request: Request, forward: Forward) -> Reply | None:
        if request.posts_review:
            self.posting.set()
        if self._random.random() >= 0.1:
            return forward(request)
        fault, arrives = self._random.choice(_FAULTS), self._random.random() < 0.5
        self.counts.update([fault, "of them posts"] if request.posts_review else [fault])
        reply = forward(request) if arrives else None
        if fault == "delayed":
            time.sleep(self._random.uniform(0, 1.5 * _TIMEOUT) if request.posts_review else 0.5)
            return reply or forward(request)
        return None if fault == "dropped" else Reply(int(fault))


def _count_posts(stage: Stage) -> Counter[str]:
    counts: Counter[str] = Counter()
    for change in stage.owner.gerrit.query(f"project:{_PROJECT}", ["MESSAGES"]):
        posts = [message.message for message in change.messages if message.tag == BOT_TAG]
        comments = [(c.path, c.line, c.message) for c in stage.owner.gerrit.comments(_PROJECT, change.number)]
        counts["changes"] += 1
        counts["with exactly one review"] += len(posts) == 1 and bool(parse_estimate(posts[0]))
        counts["suggestions"] += len(comments)
        counts["repeated posts"] += max(len(posts) - 1, 0) + len(comments) - len(set(comments))
    return counts


@click.command()
@model_option
@click.option("--changes", default=500, show_default=True)
@click.option("--kills", default=20, show_default=True)
def main(model: Path, changes: int, kills: int) -> None:
    spoiler, random = _Spoiler(), Random(1)
    with staged() as stage, Proxy(stage.site.url) as proxy:
        stage.site.add_project(_PROJECT)
        gerrit = {"url": proxy.url, "timeout_seconds": _TIMEOUT}
        with (
            Bot(stage.configure([_PROJECT], gerrit=gerrit, bot={"model": model})) as bot,
            ThreadPoolExecutor() as pool,
        ):
            bot.wait_for(": read ")
            proxy.fault, started = spoiler, time.time()
            burst = pool.submit(stage.upload, _PROJECT, changes)
            for kill in range(1, kills + 1):
                bot.wait_for(": posted", int(0.8 * changes * kill / kills))
                if kill % 2:
                    time.sleep(random.uniform(0, 1))
                else:  # The worst moment: with a post on its way.
                    spoiler.posting.clear()
                    spoiler.posting.wait(60)
                bot.kill()
                bot.start()
                if kill in (kills // 3, 2 * kills // 3):
                    burst.result()
                    stage.site.restart()
            bot.wait_until_idle()
        counts = _count_posts(stage)
        click.echo(f"{kills} kills and 2 restarts of Gerrit in {time.time() - started:.0f} s")
        click.echo(f"Requests: {len(proxy.requests):,}; spoilt: {dict(spoiler.counts)}")
        click.echo(dict(counts))
    if counts["with exactly one review"] != changes or counts["repeated posts"]:
        raise click.ClickException("A review was lost or doubled.")


if __name__ == "__main__":
    main()
