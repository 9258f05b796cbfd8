"""How long the features, the training and one estimate of review rounds take.

python -m benchmarks.estimates MIRROR
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from bot.git.diffs import load_patches
from bot.learn.rounds import read_past, train_rounds
from bot.learn.rounds_paper import paper_table
from bot.locate import open_sources
from models.patch import Upload
from models.rounds.estimator import Estimator
from models.rounds.training import examples_of

_UPLOADS = 200


def _timed[T](work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def _report[T](label: str, work: Callable[[], T]) -> T:
    result, seconds = _timed(work)
    print(f"{label}: {seconds:.2f} s", flush=True)
    return result


@click.command()
@click.argument("mirror")
@click.option("--paper/--no-paper", default=True, help="Time the paper's features too, which parse Java.")
def main(mirror: str, paper: bool) -> None:
    [source] = open_sources([mirror])
    with tempfile.TemporaryDirectory() as cache:
        source = replace(source, cache=Path(cache))
        _report("Mining and indexing", lambda: read_past(replace(source, changes=source.changes[:-10])))
        past = _report("Ten more changes", lambda: read_past(source))
        _report("Features", lambda: examples_of(source.project, past))
        trained = _report("Training, with features and held-out scores", lambda: train_rounds([source]))
        if paper:
            _report("The paper's features", lambda: paper_table(source, past, [e for e, _ in past.merged()]))

    firsts = {change.patch_sets[0].commit: change for change in source.changes[-_UPLOADS:]}
    uploads = [
        Upload.of(source.project, firsts[commit], firsts[commit].patch_sets[0], patch)
        for commit, patch in load_patches(source.repository, firsts).items()
    ]
    estimator = _report("Loading the model", lambda: Estimator.load(trained.files))
    _report("First estimate, with loading the summary", lambda: estimator.estimate(uploads[-1]))
    times = [1000 * _timed(partial(estimator.estimate, upload, past))[1] for upload in uploads]
    print(
        f"Warm estimate with reasons: median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms"
    )
    print(f"Stored: {sum(map(len, trained.files.values())) / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
