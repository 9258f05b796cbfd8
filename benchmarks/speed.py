"""Times each command on a mirror, and mining beside PyDriller, which needs git 2.52 or newer."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import click
import pydriller

from benchmarks.commands import run_roundzero
from bot.dates import day
from bot.git.diffs import load_patches
from bot.git.history import change_ref, meta_tips
from bot.git.repository import Repository, lines
from bot.review import review_upload
from bot.source import Source
from models.bundle import Bundle
from models.patch import Upload

type Row = tuple[str, str]
_SAMPLE = 9


def mining(repository: Repository, commits: int) -> Iterator[Row]:
    """Both in this process, on the same commits, and on Java files only."""
    chosen = repository.log()[:commits]

    def ours() -> int:
        patches = load_patches(repository, chosen, count_lines=False).values()  # as `train` mines methods
        return sum(len(file.changed_methods) for patch in patches for file in patch.unread().java.values())

    def theirs() -> int:
        git = pydriller.Git(str(repository.path))
        files = (file for commit in chosen for file in git.get_commit(commit).modified_files)
        return sum(
            len(file.changed_methods) for file in files if file.filename.endswith(".java") and file.new_path
        )

    (our_seconds, our_methods), (their_seconds, their_methods) = _timed(ours), _timed(theirs)
    yield f"Changed methods of {len(chosen)} commits", f"{our_seconds:.2f} s, {our_methods:,} methods"
    ratio = their_seconds / our_seconds
    yield (
        "The same with PyDriller",
        f"{their_seconds:.1f} s, {their_methods:,} methods: {ratio:.1f} times as long",
    )


def reading(repository: Repository, scratch: Path) -> Iterator[Row]:
    newest = sorted(meta_tips(repository).items())[-10:]
    repository.run(
        "update-ref", "--stdin", stdin=lines(f"delete {change_ref(number)}" for number, _ in newest)
    )
    first, _ = _timed(lambda: Source.read("project", repository, scratch / "reading"))
    repository.run("update-ref", "--stdin", stdin=lines(f"create {change_ref(n)} {tip}" for n, tip in newest))
    again, source = _timed(lambda: Source.read("project", repository, scratch / "reading"))
    yield f"Reading {len(source.changes):,} changes", f"{first:.1f} s"
    yield "Again after 10 new changes", f"{again:.2f} s: {first / again:.0f} times as fast"
    yield (
        "`history`, empty cache",
        f"{run_roundzero('history', repository.path, cache=scratch).seconds:.1f} s",
    )


def checking(repository: Repository, model: Path, scratch: Path) -> Iterator[Row]:
    yield (
        "`--help`",
        f"{median(run_roundzero('--help', cache=scratch).seconds for _ in range(_SAMPLE)):.2f} s",
    )
    patches = load_patches(repository, repository.log()[:300])
    for name, java in (("a commit with Java", True), ("a commit without Java", False)):
        commits = [commit for commit, patch in patches.items() if bool(patch.java) == java]
        costs = [
            run_roundzero("check", commit, "--model", model, cache=scratch, cwd=repository.path).seconds
            for commit in Random(0).sample(commits, min(_SAMPLE, len(commits)))
        ]
        if costs:
            yield (
                f"`check`, {name}",
                f"median {median(costs):.2f} s, slowest {max(costs):.2f} s of {len(costs)}",
            )


def reviewing(repository: Repository, model: Path) -> Iterator[Row]:
    """In this process, as the bot does it. The first review loads the models, and is left out."""
    bundle = Bundle.load(model)
    project = bundle.project(repository.roots(), "") or ""
    patches = [patch for patch in load_patches(repository, repository.log()[:300]).values() if patch.java]
    uploads = (Upload(project, p, bundle.person(p.commit.author_email), p.commit.committed) for p in patches)
    _, *seconds = (_timed(partial(review_upload, upload, bundle))[0] for upload in uploads)
    yield (
        "A warm review of a commit with Java",
        f"median {median(seconds):.2f} s, p95 {quantiles(seconds, n=20)[-1]:.2f} s of {len(seconds)}",
    )


def replaying(repository: Repository, model: Path, scratch: Path) -> Iterator[Row]:
    since = Bundle.load(model).manifest.until
    span = ("--since", day(since + 86399), "--until", day(since + 365 * 86400))
    cost = run_roundzero(
        "backtest", repository.path, "--model", model, *span, "--out", scratch / "out", cache=scratch
    )
    yield "`backtest`, the year after the cut-off", str(cost)


def _timed[T](work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


@click.command(help=__doc__)
@click.argument("mirror", type=click.Path(exists=True, path_type=Path))
@click.option("--model", type=click.Path(exists=True, resolve_path=True, path_type=Path), required=True)
@click.option("--commits", default=200, show_default=True, help="How many to mine.")
@click.option(
    "--only", type=click.Choice(["mining", "reading", "check", "review", "backtest"]), multiple=True
)
def main(mirror: Path, model: Path, commits: int, only: tuple[str, ...]) -> None:
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        # A copy, since refs are hidden from it for a while and PyDriller writes to its config.
        copy = Repository(scratch / mirror.name)
        Repository(scratch).run(
            "clone", "--mirror", "--shared", str(mirror.absolute()), str(copy.path / ".git")
        )
        copy.run("config", "core.bare", "false")
        parts = {
            "mining": mining(copy, commits),
            "reading": reading(copy, scratch),
            "check": checking(copy, model, scratch),
            "review": reviewing(copy, model),
            "backtest": replaying(copy, model, scratch),
        }
        click.echo("| Work | Result |\n|---|---|")
        for part in only or parts:
            for work, result in parts[part]:
                click.echo(f"| {work} | {result} |")


if __name__ == "__main__":
    main()
