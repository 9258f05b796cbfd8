"""Times `roundzero triage` on a throwaway Gerrit whose open changes the bot has all estimated."""

import secrets
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import batched
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import click
import msgspec

from bot.demo.gerrit import LATEST, ThrowawayGerrit
from bot.demo.gerrit_user import User
from bot.gerrit.posting import Post, send
from bot.gerrit.wording import estimate_text, review_text
from bot.git.repository import Repository
from bot.triage.listing import OPTIONS, WAITING_FOR_ME
from models.findings import Estimate, Reason

_PROJECT = "tools"
_STACK = 5
_RUNS = 5


@click.command(help=__doc__)
@click.option("--changes", default=500, show_default=True)
@click.option("--gerrit", "version", default=LATEST, show_default=True)
def main(changes: int, version: str) -> None:
    with TemporaryDirectory() as folder, ThrowawayGerrit(Path(folder), version) as site:
        reviewer = fill(site, changes)
        time_triage(site.write_config(Path(folder) / "reviewer.ini", reviewer, [_PROJECT]), reviewer, changes)


def fill(site: ThrowawayGerrit, changes: int) -> User:
    """Returns the reviewer that the changes wait for."""
    owner, reviewer, bot = (
        site.add_user("owner"),
        site.add_user("reviewer"),
        site.add_user("bot", service=True),
    )
    server, chance = site.repository(site.add_project(_PROJECT)), Random(0)
    server.run("clone", "--bare", "--shared", ".", str(site.folder / "work.git"))
    work = Repository(site.folder / "work.git")
    for numbers in batched(range(changes), _STACK, strict=False):
        script = "reset refs/stack\nfrom refs/heads/main\n"
        for number in numbers:
            script += (
                f"commit refs/stack\ncommitter Owner <{owner.email}> now\n"
                f"data <<END\nAdd part {number}\n\nChange-Id: I{secrets.token_hex(20)}\nEND\n"
                f"M 100644 inline part{number}.txt\ndata <<END\n{'line\n' * chance.randint(1, 200)}END\n"
            )
        work.run("fast-import", "--quiet", "--force", "--date-format=now", stdin=script.encode())
        owner.push_commit(_PROJECT, work, "refs/stack", f"refs/for/main%r={reviewer.email}")
    reasons = (Reason("files", "14 files; the usual change here has 3", 1, "Split it."),) * 3
    for change in [*bot.gerrit.query("is:open", ["CURRENT_REVISION"])]:
        quick = chance.random()
        estimate = Estimate(
            "1" if quick > 0.5 else "2-6", (quick, 0.9 * (1 - quick), 0.1 * (1 - quick)), reasons
        )
        message = partial(review_text, estimate_text(estimate, [reviewer.id]), (), False)
        send(bot.gerrit, change, Post(change.current_revision or "", message))
    return reviewer


def time_triage(config: Path, reviewer: User, changes: int) -> None:
    def run(output: str) -> bytes:
        program = str(Path(sys.executable).with_name("roundzero"))
        command = [program, "triage", f"--config={config}", f"--format={output}"]
        return subprocess.run(command, capture_output=True, check=True).stdout

    started = time.perf_counter()
    rows = msgspec.json.decode(run("json"))
    print(f"{'first run, cold server':<24}{time.perf_counter() - started:.2f} s")
    if (estimated := sum(row["estimate"] is not None for row in rows)) != changes:
        raise click.ClickException(f"Only {estimated} of {changes} changes were listed with an estimate.")
    for output in ("table", "json", "csv", "html"):
        _report(output, partial(run, output))
    _report("Gerrit's answer alone", lambda: [*reviewer.gerrit.query(f"is:open {WAITING_FOR_ME}", OPTIONS)])


def _report(name: str, work: Callable[[], object]) -> None:
    seconds = []
    for _ in range(_RUNS):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    print(f"{name:<24}{median(seconds):.2f} s (median of {_RUNS}; {min(seconds):.2f} to {max(seconds):.2f})")


if __name__ == "__main__":
    main()
