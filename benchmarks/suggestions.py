"""What the bot would have posted on merged changes, how much of it was made, and what each source adds.

python -m benchmarks.suggestions MIRROR... --model DIR --since DATE --until DATE [--out FILE]
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import msgspec

from bot.cli.options import date_option
from bot.learn.mining import map_changes
from bot.learn.replay import events
from bot.locate import open_sources
from bot.policy import Policy, Shown, skip_reason
from bot.review import DEFAULT_CANDIDATES, MAX_JAVA_FILES
from models.bundle import Bundle
from models.change_code import ChangeCode
from models.findings import Suggestion, Trigger
from models.revise.made import made
from models.revise.proposers import PROPOSERS, beam
from models.revise.requests import as_of_comment, is_request
from models.revise.reviser import best_apart
from models.revise.site import comment_site, upload_sites

_ALL = ""
_SOURCES = (*PROPOSERS, beam.SOURCE)


class Post(msgspec.Struct):
    project: str
    change: int
    commit: str
    trigger: Trigger
    comment: str | None
    suggestion: Suggestion
    made: bool
    without: str  # the source that was left out, if any


class Replayed(NamedTuple):
    posts: list[Post]
    touches_java: bool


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
        replayed = map_changes(f"Replaying {source.project}", source, changes, partial(_replay, bundle))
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
            out.write_bytes(msgspec.json.Encoder().encode_lines(p for p in everything if p.without == _ALL))
    click.echo(_headline("All", totals, everything))
    click.echo("\n".join(_left_out(everything)))


def _replay(bundle: Bundle, code: ChangeCode) -> Replayed:
    """Ranks once for each event. Leaving a source out drops its edits, under the same ranker and gate."""
    reviser, policy = bundle.reviser, Policy(bundle.reviser.threshold)
    lore = reviser.ranking.lore_of(code.project)
    shown: dict[str, list[Shown]] = {without: [] for without in (_ALL, *_SOURCES)}
    posts, verdicts = [], {}
    for _, patch_set, comment in sorted(events(code.change), key=lambda event: event.time):
        if patch_set.number not in code.patches or skip_reason(upload := code.upload(patch_set)):
            continue
        if comment:
            site = comment_site(as_of_comment(upload, code.change, comment), comment, lore)
            sites = [site] if site and policy.wants(upload, comment.path) else []
        elif len(upload.patch.java) <= MAX_JAVA_FILES:
            wanted = {path: file for path, file in upload.patch.java.items() if policy.wants(upload, path)}
            sites = upload_sites(replace(upload, patch=replace(upload.patch, java=wanted)), lore)
        else:
            continue
        trigger: Trigger = "comment" if comment else "upload"
        ranked = reviser.rank(sites, DEFAULT_CANDIDATES)
        for without, earlier in shown.items():
            best = best_apart(
                (s for s in ranked if s.source != without), 1 if comment else DEFAULT_CANDIDATES
            )
            for chosen in policy.choose(upload, trigger, best, earlier):
                earlier.append(Shown(patch_set.number, chosen))
                suggestion = msgspec.structs.replace(chosen, alternatives=())
                if (key := (patch_set.number, suggestion)) not in verdicts:
                    verdicts[key] = bool(made(code, *key))
                where = (code.project, code.change.number, patch_set.commit)
                posts.append(
                    Post(
                        *where,
                        trigger,
                        comment.message if comment else None,
                        suggestion,
                        verdicts[key],
                        without,
                    )
                )
    return Replayed(posts, any(patch.java for patch in code.patches.values()))


def _headline(name: str, counts: Counter[str], posts: Sequence[Post]) -> str:
    fixes, unasked = (_of(posts, trigger, _ALL) for trigger in ("comment", "upload"))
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
    for without in (_ALL, *_SOURCES):
        cells = [without or "nothing"]
        for trigger in ("comment", "upload"):
            own = _of(posts, trigger, without)
            cells += [_rate(_made(own), len(own)), f"{_made(own) - _made(_of(posts, trigger, _ALL)):+}"]
        yield f"| {' | '.join(cells)} |"


def _of(posts: Sequence[Post], trigger: str, without: str) -> list[Post]:
    return [post for post in posts if (post.trigger, post.without) == (trigger, without)]


def _made(posts: Sequence[Post]) -> int:
    return sum(post.made for post in posts)


def _rate(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / whole:.1%})" if whole else "none"


if __name__ == "__main__":
    main()
