"""Methods a second at k=10: edit scripts against the paper's whole-method decoder, at the same size.

python -m benchmarks.decoding REPOSITORY [--minutes N] [--keep FOLDER]
"""

import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import torch

from bot.cli.options import FOLDER, date_option
from bot.learn.allocator import keep_freed_memory
from bot.learn.autotransform_study import Plan, mine_pairs, train_model
from bot.locate import open_sources
from models.revise.transformer.model import Model, best_device, fast_dtype
from models.revise.transformer.protocol import Pair, partition
from models.revise.transformer.rewriting import rewrite

_K, _PIECES, _WARM_UP = 10, 5000, 10


@click.command(help=__doc__)
@click.argument("name", metavar="REPOSITORY")
@date_option("--until", "Use only the commits before this day.")
@click.option("--minutes", default=10.0, show_default=True, help="Of training, for each decoder.")
@click.option("--methods", default=200, show_default=True)
@click.option("--keep", type=FOLDER, help="Keep the trained models here, and use those that it holds.")
def main(name: str, until: int | None, minutes: float, methods: int, keep: Path | None) -> None:
    [source] = open_sources([name])
    training, validation, tests = partition(mine_pairs(source.before(until) if until else source), "random")
    with TemporaryDirectory() as temporary:
        folders = [(keep or Path(temporary)) / decoder for decoder in ("script", "whole")]
        for folder in folders:
            if not folder.exists():
                plan = Plan((), (), (), (), minutes)
                model, _ = train_model(training, validation, folder.name == "whole", _PIECES, plan)
                folder.mkdir(parents=True)
                for file, data in model.files().items():
                    (folder / file).write_bytes(data)
        compare(folders, tests[:methods])


def compare(folders: Sequence[Path], tests: Sequence[Pair]) -> None:
    keep_freed_memory()
    device, windows = best_device(), [pair.example.window for pair in tests]
    truths = [pair.example.script.apply(pair.example.window.words) for pair in tests]
    for dtype in dict.fromkeys((fast_dtype(device), torch.float32)):
        seconds = []
        for folder in folders:
            model = Model.load({file.name: file.read_bytes() for file in folder.iterdir()})
            assert model is not None
            model.network.to(device, dtype)
            rewrite(model, windows[:_WARM_UP], _K)
            started = time.perf_counter()
            versions = rewrite(model, windows, _K)
            seconds.append(time.perf_counter() - started)
            exact = sum(truth in found[:1] for truth, found in zip(truths, versions, strict=True))
            click.echo(
                f"{folder.name}, {model.parameters / 1e6:.2f}M parameters, {device.type}, {dtype}: "
                f"{len(tests) / seconds[-1]:.1f} methods a second; exact at k=1: {exact} of {len(tests)}"
            )
        click.echo(f"ratio: {seconds[1] / seconds[0]:.1f}")


if __name__ == "__main__":
    main()
