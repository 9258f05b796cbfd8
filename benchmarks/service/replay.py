"""The whole loop on real changes. Writes every review as posted, with the time from upload to comment.

A mirror is imported into a throwaway Gerrit as it stood on a day, and a bundle is trained from that server.
With `serve` running, Java changes of the following year are uploaded, and their owners ask for suggestions.

python -m benchmarks.service.replay MIRROR --out DIR
"""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.service.harness import ROUNDZERO, Bot, Stage, staged
from benchmarks.service.rewind import Gaps, rewind
from bot.dates import parse_time
from bot.demo.gerrit_user import Pushed, User
from bot.git.history import meta_tips
from bot.git.repository import Repository
from bot.learn.mining import load_code
from bot.locate import open_sources
from bot.policy import skip_reason
from bot.source import Source
from models.bundle import MANIFEST, Bundle
from models.history import BOT_TAG, account
from models.patch import Upload

_PROJECT = "imported"
_YEAR = 365 * 86400


class _Replayed(NamedTuple):
    reviewed: float  # seconds from the end of the push until Gerrit has accepted the review
    answered: float
    text: str


def _java_uploads(source: Source, since: int, branch: str, count: int) -> list[Upload]:
    """First patch sets, evenly spread over the year."""
    changes = [c for c in source.changes if since <= c.created < since + _YEAR]
    changes = [c for c in changes if c.patch_sets[0].branch == branch and c.patch_sets[0].number == 1]
    codes = load_code(source.project, source.repository, changes, view="first")
    uploads = [code.upload(code.change.patch_sets[0]) for code in codes if code.patches]
    uploads = [upload for upload in uploads if upload.patch.java and not skip_reason(upload)]
    return [uploads[index] for index in sorted({n * len(uploads) // count for n in range(count)})]


def _add_accounts(stage: Stage, numbers: set[int]) -> None:
    """With the numbers that they have in the imported history, which only NoteDb itself can give them."""
    script = "".join(
        f"commit refs/users/{number % 100:02}/{number}\ncommitter Admin <admin@example.com> now\ndata 0\n"
        f"M 100644 inline account.config\ndata <<END\n[account]\nfullName = Account {number}\nEND\n"
        for number in numbers
    )
    stage.site.repository("All-Users").run(
        "fast-import", "--quiet", "--date-format=now", stdin=script.encode()
    )


def _sign_in(stage: Stage, number: int) -> User:
    admin, user = stage.site.admin.gerrit, User(stage.site.url, f"account{number}", "secret", stage.folder)
    admin.put(f"accounts/{number}/username", {"username": user.name})
    admin.put(f"accounts/{number}/password.http", {"http_password": user.password})
    admin.put(f"groups/Developers/members/{number}")
    return user


def _transcript(user: User, pushed: Pushed) -> Iterator[str]:
    comments = user.gerrit.comments(_PROJECT, pushed.number)
    messages = [
        m for m in user.gerrit.change(_PROJECT, pushed.number, ["MESSAGES"]).messages if m.tag == BOT_TAG
    ]
    yield from (f"~~~~ message\n{message.message}\n~~~~" for message in messages)
    for comment in (comment for comment in comments if comment.tag == BOT_TAG):
        first = comment.range.start_line if comment.range else comment.line
        replaced = "\n".join(
            user.read_file(pushed, comment.path).decode().split("\n")[first - 1 : comment.line]
        )
        yield f"~~~~ {comment.path}, lines {first} to {comment.line}\n{replaced}\n~~~~"
        yield f"~~~~ comment\n{comment.message}\n~~~~"


def _owners(stage: Stage, past: Source, uploads: list[Upload], bundle: Bundle) -> list[User]:
    """The authors upload as themselves, and past reviewers get accounts so that they can be named."""
    authors = [account(bundle.person(upload.patch.commit.author_email) or "") for upload in uploads]
    reviewers = (account(person) for change in past.changes for person in change.human_reviewers)
    _add_accounts(stage, {n for n in (*authors, *reviewers) if n and n != stage.site.admin.id})
    users = {
        number: _sign_in(stage, number) for number in set(authors) if number and number != stage.site.admin.id
    }
    return [users.get(number or 0, stage.owner) for number in authors]


def _replay(stage: Stage, bot: Bot, then: Repository, gaps: Gaps, upload: Upload, owner: User) -> _Replayed:
    commit, branch = upload.patch.commit, then.text("symbolic-ref", "--short", "HEAD")
    parent, pushed_commit = commit.parents[0], commit.id
    if commit.id in gaps.commits:
        parent = gaps.copy(then, then.commits([parent])[parent], "HEAD")
        pushed_commit = gaps.copy(then, commit, parent)
    owner.push_commit(_PROJECT, then, f"+{parent}", f"refs/heads/{branch}")
    owner.push_commit(_PROJECT, then, pushed_commit, f"refs/for/{branch}")
    uploaded = time.time()
    number = max(meta_tips(stage.site.repository(_PROJECT)))
    reviewed = bot.wait_for(f"~{number}: posted").time - uploaded
    owner.say(pushed := owner.current(_PROJECT, number), "/roundzero suggest")
    asked = time.time()
    answered = bot.wait_for(f"~{number}: posted", 2).time - asked
    title = f"{commit.id[:10]} {commit.message.splitlines()[0]}"
    times = f"Reviewed {reviewed:.1f} s after the upload, and answered {answered:.1f} s after the command."
    click.echo(f"{title}\n  {times}")
    return _Replayed(reviewed, answered, "\n\n".join([f"## {title}", times, *_transcript(owner, pushed)]))


def _summary(label: str, seconds: list[float]) -> str:
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    spread = f"median {statistics.median(seconds):.1f} s, p95 {p95:.1f} s, longest {max(seconds):.1f} s"
    return f"{label}, {len(seconds)} changes: {spread}"


@click.command()
@click.argument("mirror")
@click.option(
    "--out", type=Path, required=True, help="For reviews.md and the bundle, which a rerun uses again."
)
@click.option("--day", default="2024-01-01", show_default=True)
@click.option("--changes", default=30, show_default=True)
@click.option("--minutes", default=3.0, show_default=True)
def main(mirror: str, out: Path, day: str, changes: int, minutes: float) -> None:
    [source], cut_off, model = open_sources([mirror]), parse_time(day), out.absolute() / "model"
    branch = source.repository.text("symbolic-ref", "--short", "HEAD")
    uploads = _java_uploads(source, cut_off, branch, changes)
    gaps = Gaps.of(source.repository)
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        then = rewind(source, cut_off, Path(scratch, "then.git"), gaps)
        stage = stack.enter_context(staged(mirrors={_PROJECT: then.path}))
        stage.site.admin.gerrit.put(f"projects/{_PROJECT}/config", {"require_change_id": "FALSE"})
        config = stage.configure([_PROJECT], bot={"model": model}, learning={"retrain_days": 0})
        if not (model / MANIFEST).exists():
            url = f"{stage.site.url}/{_PROJECT}"
            options = ["--config", config, "--model", model, "--minutes", minutes]
            subprocess.run([ROUNDZERO, "train", url, *map(str, options)], check=True)
        owners = _owners(stage, source.before(cut_off), uploads, Bundle.load(model))
        with Bot(config) as bot:
            click.echo(bot.wait_for(": read ").message)
            done = [_replay(stage, bot, then, gaps, *pair) for pair in zip(uploads, owners, strict=True)]
    (out / "reviews.md").write_text("\n\n".join(replayed.text for replayed in done) + "\n", "utf-8")
    click.echo(_summary("Upload to comment", [replayed.reviewed for replayed in done]))
    click.echo(_summary("Command to answer", [replayed.answered for replayed in done]))


if __name__ == "__main__":
    main()
