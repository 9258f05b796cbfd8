"""`roundzero study autotransform`"""

from collections.abc import Callable
from typing import Any, Literal

import click
lazy import msgspec

from bot.cli.options import date_option
lazy from bot.learn.autotransform_study import Plan, mine_pairs, study
lazy from bot.locate import open_source
lazy from models.revise.transformer.network import Shape
lazy from models.revise.transformer.protocol import Cell, Split


def _choices[F: Callable[..., Any]](name: str, *values: object, help: str) -> Callable[[F], F]:
    return click.option(name, type=click.Choice(values), multiple=True, default=values, help=help)


@click.command()
@click.argument("name", metavar="SOURCE")
@date_option("--until", "Use only the commits before this day.")
@_choices("--decoder", "script", "whole", help="Edit scripts, or the paper's whole methods.")
@_choices("--bpe", 2000, 5000, help="Pieces in the vocabulary.")
@_choices("--split", "random", "time", help="How the methods are split 80/10/10.")
@_choices("--size", "small", "medium", help="Methods of up to 50 tokens, or up to 100.")
@_choices("--new-tokens", "without", "with", help="Whether the new version has names that the old one lacks.")
@click.option("--separate", is_flag=True, help="Train a model for each size and kind, as the paper does.")
@click.option(
    "--shape",
    type=(
        click.Choice([128, 192, 256, 512]),
        click.Choice([4, 8, 16]),
        click.IntRange(1, 12),
        click.IntRange(1, 12),
    ),
    metavar="WIDTH HEADS ENCODERS DECODERS",
    help="The paper tries from 256 8 1 2 to 512 16 2 4. Default: to suit the device and the time.",
)
@click.option(
    "--minutes", type=click.FloatRange(0.001, 100_000), default=10, show_default=True, help="For each model."
)
@click.option("--max-tests", type=click.IntRange(1), help="Test on a sample of this many methods.")
def autotransform(
    name: str,
    until: int | None,
    decoder: tuple[str, ...],
    bpe: tuple[int, ...],
    split: tuple[Split, ...],
    size: tuple[Literal["small", "medium"], ...],
    new_tokens: tuple[str, ...],
    separate: bool,
    shape: tuple[int, int, int, int] | None,
    minutes: float,
    max_tests: int | None,
) -> None:
    """Rerun the AutoTransform paper's protocol on the commits of HEAD.

    Prints a line of JSON for each cell: how many of the tested methods were rewritten exactly within the best
    1, 5 and 10 answers. An option that picks cells may be repeated; left out, all its values run.

    \b
    Examples:
      roundzero study autotransform shop.git --minutes 2
      roundzero study autotransform shop.git --decoder script --bpe 5000 --split random
    """
    source = open_source(name)
    cells = [Cell(bucket, kind == "with") for bucket in size for kind in new_tokens]
    plan = Plan(decoder, bpe, split, cells, minutes, separate, shape and Shape(*shape), max_tests)
    for row in study(mine_pairs(source.before(until) if until else source), plan):
        click.echo(msgspec.json.encode(row))
