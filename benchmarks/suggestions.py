"""What the bot would have posted on merged changes, how much of it was made, and what each source adds.

python -m benchmarks.suggestions MIRROR... --model DIR --since DATE --until DATE [--out FILE]
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import msgspec

from benchmarks.posts import ALL, SOURCES, Post, replay_posts
from bot.cli.options import date_option
from bot.learn.mining import map_changes
from bot.locate import open_sources
from models.bundle import Bundle
from models.revise.requests import is_request


@click.command(help=__doc__)
@click.argument("mirrors", nargs=-1, required=True)
@click.option("--model", type=Path, required=True)
@date_option("--since", "The first day on which a replayed change began.")
@date_option("--until", "The day after the last.")
@click.option("--out", type=Path, help="Where to write the posts, as JSON lines.")
def main(
    mirrors: tuple[str, ...], model: Path, since: int | None, until: int | None, out: Path | None
) -> None:
    bundle = Bundle.load(model)
    since = max(since or 0, bundle.manifest.until)
    everything: list[Post] = []
    click.echo(
        "| Project | Comments on Java | Requests | Fixes posted | Made | Comments resolved "
        "| Posted on upload | Made | Java changes with one |\n" + "|---" * 9 + "|"
    )
    totals: Counter[str] = Counter()
    for opened in open_sources(mirrors):
        source = replace(
            opened, project=bundle.project(opened.repository.roots(), opened.project) or opened.project
        )
        changes = [
            c for c in source.changes if c.status == "merged" and since <= c.created < (until or 2**62)
        ]
        replayed = map_changes(f"Replaying {source.project}", source, changes, partial(replay_posts, bundle))
        posts = [post for result in replayed for post in result.posts]
        counts = Counter(
            comments=sum(c.path.endswith(".java") for change in changes for c in change.review_comments),
            requests=sum(is_request(change, c) for change in changes for c in change.comments),
            changes=sum(result.touches_java for result in replayed),
        )
        click.echo(_headline(source.project, counts, posts))
        totals += counts
        everything += posts
        if out:
            out.write_bytes(msgspec.json.Encoder().encode_lines(p for p in everything if p.without == ALL))
    click.echo(_headline("All", totals, everything))
    click.echo("\n".join(_left_out(everything)))


def _headline(name: str, counts: Counter[str], posts: Sequence[Post]) -> str:
    fixes, unasked = (_of(posts, trigger, ALL) for trigger in ("comment", "upload"))
    cells = (
        name,
        f"{counts['comments']:,}",
        f"{counts['requests']:,}",
        f"{len(fixes):,}",
        _rate(_made(fixes), len(fixes)),
        _rate(_made(fixes), counts["comments"]),
        f"{len(unasked):,}",
        _rate(_made(unasked), len(unasked)),
        _rate(len({(post.project, post.change) for post in unasked}), counts["changes"]),
    )
    return f"| {' | '.join(cells)} |"


def _left_out(posts: Sequence[Post]) -> Iterator[str]:
    yield "\n| Left out | Fixes made | Change | Made on upload | Change |\n" + "|---" * 5 + "|"
    for without in (ALL, *SOURCES):
        cells = [without or "nothing"]
        for trigger in ("comment", "upload"):
            own = _of(posts, trigger, without)
            cells += [_rate(_made(own), len(own)), f"{_made(own) - _made(_of(posts, trigger, ALL)):+}"]
        yield f"| {' | '.join(cells)} |"


def _of(posts: Sequence[Post], trigger: str, without: str) -> list[Post]:
    return [post for post in posts if (post.trigger, post.without) == (trigger, without)]


def _made(posts: Sequence[Post]) -> int:
    return sum(post.made for post in posts)


def _rate(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / whole:.1%})" if whole else "none"


if __name__ == "__main__":
    main()
