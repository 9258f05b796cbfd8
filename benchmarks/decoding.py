"""Methods a second at k=10: edit scripts against the paper's whole-method decoder, at the same size.

python -m benchmarks.decoding REPOSITORY [--minutes N] [--keep FOLDER]
"""

import time
from pathlib import Path

import click
import torch

from bot.cli.options import FOLDER, date_option
from bot.learn.autotransform_study import Plan, mine_pairs, train_model
from bot.locate import open_sources
from models.revise.transformer.model import Model
from models.revise.transformer.protocol import Pair, partition
from models.revise.transformer.rewriting import rewrite

_K, _PIECES, _ROUNDS = 10, 5000, 3


@click.command(help=__doc__)
@click.argument("name", metavar="REPOSITORY")
@date_option("--until", "Use only the commits before this day.")
@click.option("--minutes", default=5.0, show_default=True, help="Of training, for each decoder.")
@click.option("--methods", default=300, show_default=True)
@click.option("--keep", type=FOLDER, help="Keep the trained models here, and use those that it holds.")
def main(name: str, until: int | None, minutes: float, methods: int, keep: Path | None) -> None:
    [source] = open_sources([name])
    training, validation, tests = partition(mine_pairs(source.before(until) if until else source), "random")
    models = {}
    for decoder in ("script", "whole"):
        folder = keep and keep / decoder
        model = Model.load({file.name: file.read_bytes() for file in folder.glob("*")} if folder else {})
        if model is None:
            model, _ = train_model(
                training, validation, decoder == "whole", _PIECES, Plan((), (), (), (), minutes)
            )
            for file, data in model.files().items() if folder else ():
                assert folder
                folder.mkdir(parents=True, exist_ok=True)
                (folder / file).write_bytes(data)
        models[decoder] = model
    compare(models, tests[:methods])


def compare(models: dict[str, Model], tests: list[Pair]) -> None:
    windows = [pair.example.window for pair in tests]
    truths = [pair.example.script.apply(pair.example.window.words) for pair in tests]
    fast = next(iter(models.values())).for_inference().network.pieces.dtype
    for dtype in dict.fromkeys((torch.float32, fast)):
        speeds = dict.fromkeys(models, 0.0)
        for turn in range(_ROUNDS):
            for decoder, model in models.items():
                model.for_inference().network.to(dtype)
                started = time.perf_counter()
                versions = rewrite(model, windows, _K)
                speeds[decoder] = max(speeds[decoder], len(tests) / (time.perf_counter() - started))
                if turn == _ROUNDS - 1:
                    exact = sum(truth in found[:1] for truth, found in zip(truths, versions, strict=True))
                    click.echo(
                        f"{decoder}, {model.parameters / 1e6:.2f}M parameters, {model.device.type}, {dtype}: "
                        f"{speeds[decoder]:.1f} methods a second; exact at k=1: {exact} of {len(tests)}"
                    )
        click.echo(f"ratio: {speeds['script'] / speeds['whole']:.1f}")


if __name__ == "__main__":
    main()
