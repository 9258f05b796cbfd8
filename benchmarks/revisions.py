"""How often the Transformer alone writes a method's next version exactly, on changes after its cut-off.

python -m benchmarks.revisions REPOSITORY --model BUNDLE --since DATE [--until DATE]
"""

from collections import Counter
from functools import partial
from pathlib import Path

import click

from bot.cli.options import FOLDER, date_option
from bot.learn.mining import map_changes
from bot.locate import open_sources
from models.bundle import Bundle
from models.change_code import ChangeCode
from models.java.layout import words_after
from models.revise.transformer.example import MAX_JAVA_FILES, revisions

_KS = (1, 5, 10)


@click.command(help=__doc__)
@click.argument("name", metavar="REPOSITORY")
@click.option("--model", type=FOLDER, required=True)
@date_option("--since", "Test on merged changes begun from this day.", required=True)
@date_option("--until", "And before this day.")
def main(name: str, model: Path, since: int, until: int | None) -> None:
    bundle = Bundle.load(model)
    if since < bundle.manifest.until:
        raise click.UsageError("The bundle has seen history after --since.")
    [source] = open_sources([name])
    changes = [
        change
        for change in source.changes
        if change.status == "merged" and change.rounds > 1 and since <= change.created < (until or 2**63)
    ]
    found = map_changes("Revising", source, changes, partial(count_exact, bundle), view="uncounted")
    counts = sum(found, Counter[tuple[str, int]]())
    for bucket in ("small", "medium", "large", "all"):
        total = counts[bucket, 0]
        rates = (f"k={k}: {counts[bucket, k]} ({counts[bucket, k] / max(total, 1):.2%})" for k in _KS)
        click.echo(f"{source.project}, {bucket}: {total} revised methods; exact at {', '.join(rates)}")


def count_exact(bundle: Bundle, code: ChangeCode) -> Counter[tuple[str, int]]:
    """By bucket and k. Under k=0, all that were revised."""
    counts: Counter[tuple[str, int]] = Counter()
    editor = bundle.reviser.editor
    if not editor or any(len(patch.java) > MAX_JAVA_FILES for patch in code.patches.values()):
        return counts
    revised = [(query, new) for query, new in revisions(code) if new and new.kind == "method"]
    for (query, new), edits in zip(revised, editor.propose([q for q, _ in revised], max(_KS)), strict=True):
        old = query.declaration
        versions = [words_after(old, edit.splices) for edit in edits]
        hits = [0, *(k for k in _KS if new.words in versions[:k])]
        counts.update((bucket, k) for bucket in (old.bucket, "all") for k in hits)
    return counts


if __name__ == "__main__":
    main()
