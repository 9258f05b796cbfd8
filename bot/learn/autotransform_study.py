"""The AutoTransform paper's protocol, on any git history."""

import random
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from msgspec import Struct
from msgspec.structs import replace

from bot.learn.allocator import keep_freed_memory
from bot.learn.examples import plain_commits
from bot.learn.mining import mine
from bot.progress import progress
from bot.source import Source
from models.errors import UserError
from models.revise.transformer.example import Example
from models.revise.transformer.model import Model
from models.revise.transformer.network import Shape
from models.revise.transformer.protocol import Cell, Pair, Split, classify, method_pairs, partition
from models.revise.transformer.rewriting import rewrite
from models.revise.transformer.sizing import choose_size, learn_vocabulary
from models.revise.transformer.training import Job, fit

KS = (1, 5, 10)
_MIN_PAIRS = 50
_MAX_VALIDATION = 600


@dataclass(frozen=True)
class Plan:
    """A model is trained from scratch for each decoder, BPE size and split."""

    decoders: Sequence[str]  # "script" or "whole"
    pieces: Sequence[int]
    splits: Sequence[Split]
    cells: Collection[Cell]
    minutes: float  # for each model
    separate: bool = False  # and for each cell, as in the paper
    shape: Shape | None = None
    max_tests: int | None = None


class Row(Struct):
    decoder: str
    bpe: int
    split: Split
    size: str  # or "all"
    new_tokens: bool | None  # None: both
    trained_on: int
    epochs: float
    parameters: int
    tested: int
    exact: dict[int, int]  # by k
    methods_per_second: float


def mine_pairs(source: Source) -> list[Pair]:
    found = mine("method pairs", source, plain_commits(source), method_pairs, list[Example], view="uncounted")
    return classify([example for examples in found for example in examples])


def study(pairs: Sequence[Pair], plan: Plan) -> Iterator[Row]:
    """A row for each cell, and one for all the cells of a model that has several."""
    groups = [[cell] for cell in plan.cells] if plan.separate else [list(plan.cells)]
    chosen = [[pair for pair in pairs if pair.cell in cells] for cells in groups]
    if (fewest := min(map(len, chosen))) < _MIN_PAIRS:
        raise UserError(
            f"A model would have only {fewest} edited methods to learn from, and needs {_MIN_PAIRS}. "
            "Name a longer Java history, or choose more cells."
        )
    for decoder, pieces, split, own in product(plan.decoders, plan.pieces, plan.splits, chosen):
        training, validation, tests = partition(own, split)
        model, epochs = train_model(training, validation, decoder == "whole", pieces, plan)
        tests = random.Random(0).sample(tests, min(len(tests), plan.max_tests or len(tests)))
        started = time.perf_counter()
        versions = rewrite(model, [pair.example.window for pair in tests], max(KS))
        speed = round(len(tests) / (time.perf_counter() - started), 1)
        truths = [pair.example.script.apply(pair.example.window.words) for pair in tests]
        cells: list[Cell | None] = [*sorted({pair.cell for pair in tests})]
        for cell in [*cells, None] if len(cells) > 1 else cells:
            among = [at for at, pair in enumerate(tests) if cell in {pair.cell, None}]
            exact = {k: sum(truths[at] in versions[at][:k] for at in among) for k in KS}
            size, new_tokens = cell or ("all", None)
            trained = (len(training), epochs, model.parameters)
            yield Row(decoder, pieces, split, size, new_tokens, *trained, len(among), exact, speed)


def train_model(
    training: Sequence[Pair], validation: Sequence[Pair], whole_method: bool, pieces: int, plan: Plan
) -> tuple[Model, float]:
    """And for how many epochs."""
    examples, held_out = (
        [pair.example for pair in part] for part in (training, validation[:_MAX_VALIDATION])
    )
    keep_freed_memory()
    size = choose_size(len(examples), plan.minutes)
    fresh = Model.new(
        replace(plan.shape or size.shape, whole_method=whole_method), learn_vocabulary(examples, pieces)
    )
    with progress(f"Training on {len(examples):,} methods", 1) as report:
        model, record = fit(
            Job(fresh.files(), examples, held_out, 60 * plan.minutes, size.batch_tokens), report
        )
    return model.for_inference(), round(record.epochs, 2)
