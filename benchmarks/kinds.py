"""Our patch-set kinds against Gerrit's own, and the time to fetch the same project from a live site.

python -m benchmarks.kinds MIRROR
"""

import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import click

from bot.demo.gerrit import LATEST, ThrowawayGerrit
from bot.git.mirror import Mirror

_PROJECT = "imported"


def _timed(label: str, work: Callable[[], object]) -> None:
    start = time.perf_counter()
    work()
    print(f"{label}: {time.perf_counter() - start:.2f} s")


@click.command()
@click.argument("path", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--gerrit", "version", default=LATEST, show_default=True)
def main(path: Path, version: str) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        ThrowawayGerrit(Path(scratch, "gerrit"), version, mirrors={_PROJECT: path}) as site,
    ):
        gerrit = site.add_user("roundzero", service=True).gerrit
        mirror = Mirror(gerrit, _PROJECT, Path(scratch, "state"))
        _timed("First fetch", mirror.sync)
        _timed("Fetch with nothing new", mirror.sync)
        changes = mirror.source().changes
        pushed = site.add_user("owner").push_change(_PROJECT, {"new.txt": "new"}, branch=_head(mirror))
        _timed("Fetch of one new change", lambda: mirror.fetch_change(pushed.number))
        theirs = {
            (change.number, revision.number): revision.kind
            for change in gerrit.query(f"project:{_PROJECT}", ["ALL_REVISIONS", "SKIP_DIFFSTAT"])
            for revision in change.revisions.values()
        }

    pairs: Counter[tuple[str, str]] = Counter()
    for change in changes:
        for patch_set in change.patch_sets[1:]:
            if patch_set.kind != "submit" and (kind := theirs.get((change.number, patch_set.number))):
                pairs[patch_set.kind, kind] += 1
                if (patch_set.kind == "rework") != (kind == "REWORK"):
                    print(
                        f"Differs: {change.number},{patch_set.number} ours {patch_set.kind}, Gerrit's {kind}"
                    )
    for (ours, kind), count in sorted(pairs.items()):
        print(f"{ours:8} {kind:36} {count:6,}")
    agreed = sum(count for (ours, kind), count in pairs.items() if (ours == "rework") == (kind == "REWORK"))
    print(
        f"Rework or not: {agreed:,} of {pairs.total():,} later patch sets agree "
        f"({agreed / max(pairs.total(), 1):.1%}), in {len(changes):,} changes."
    )


def _head(mirror: Mirror) -> str:
    return mirror.repository.text("symbolic-ref", "--short", "HEAD")


if __name__ == "__main__":
    main()
