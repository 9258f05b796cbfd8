"""A site with many projects: the pace of the first start, its resumption, and the cost of an idle poll.

python -m benchmarks.service.projects --model DIR
"""

import time
from collections import Counter
from pathlib import Path

import click

from benchmarks.service.harness import Bot, Stage, model_option, staged
from benchmarks.service.proxy import Proxy
from bot.gerrit.client import project_path

_KINDS = ("java", "empty", "unreadable", "without-java")
_POLL_SECONDS, _IDLE_SECONDS = 2, 30


def _add(stage: Stage, kind: str, name: str) -> None:
    admin = stage.site.admin.gerrit
    if kind == "empty":
        admin.put(project_path(name))
        return
    stage.site.add_project(name)
    if kind == "unreadable":
        rights = {"read": {"rules": {"global:Anonymous-Users": {"action": "BLOCK"}}}}
        admin.post(f"{project_path(name)}/access", {"add": {"refs/*": {"permissions": rights}}})
    elif kind == "java":
        stage.upload(name, 1)
    else:
        stage.owner.push_change(name, {"notes.txt": name})


@click.command()
@model_option
@click.option("--projects", default=400, show_default=True)
def main(model: Path, projects: int) -> None:
    with staged() as stage, Proxy(stage.site.url) as proxy:
        names = {f"{_KINDS[n % len(_KINDS)]}-{n}": _KINDS[n % len(_KINDS)] for n in range(projects)}
        for name, kind in names.items():
            _add(stage, kind, name)
        readable = sum(kind != "unreadable" for kind in names.values())
        settings = {"model": model, "poll_seconds": _POLL_SECONDS}
        with Bot(stage.configure(["*"], gerrit={"url": proxy.url}, bot=settings)) as bot:
            started = time.time()
            bot.wait_for(": read ", readable // 2)
            bot.kill()
            bot.start()
            bot.wait_for("; 0 projects to go")
            seconds, reads = (
                time.time() - started,
                Counter(e.message.split(":")[0] for e in bot.said(": read ")),
            )
            click.echo(f"First start, killed half-way: {len(reads)} of {readable} read in {seconds:.0f} s")
            click.echo(f"  {len(proxy.requests) / seconds:.1f} requests a second")
            click.echo(f"  Read twice: {reads.total() - len(reads)}")

            stage.upload("java-0", 1)
            bot.wait_for(": posted")
            bot.wait_until_idle()
            proxy.requests.clear()
            time.sleep(_IDLE_SECONDS)
            polls = sum(request.is_query and "S=0" in request.path for request in proxy.requests)
            click.echo(f"Idle for {_IDLE_SECONDS} s: {polls} polls, {len(proxy.requests)} requests")
            click.echo(f"Posts: {len(bot.said(': posted'))}, for the 1 change uploaded after the start")


if __name__ == "__main__":
    main()
