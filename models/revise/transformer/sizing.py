"""A new model, as large as the device, the data and the time can train."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import torch

from models.revise.transformer.example import Example
from models.revise.transformer.model import best_device, fast_dtype
from models.revise.transformer.network import Shape
from models.revise.transformer.vocabulary import Vocabulary

_GPU_IN_CORES = 100  # a rough guess, not measured
_EXAMPLES_FOR_VOCABULARY = 20_000


class Size(NamedTuple):
    shape: Shape
    pieces: int
    batch_tokens: int


# Each with the fewest examples, and minutes of one core that has bfloat16, that it needs.
_SIZES = (
    (500_000, 3000, Size(Shape(512, 8, 6, 4), 8000, 16384)),
    (150_000, 300, Size(Shape(256, 4, 4, 3), 8000, 8192)),
    (30_000, 25, Size(Shape(192, 4, 3, 2), 5000, 4096)),
    (3000, 1.5, Size(Shape(128, 4, 2, 2), 4000, 2048)),
    (0, 0, Size(Shape(64, 2, 2, 1), 1000, 1024)),
)


def choose_size(examples: int, minutes: float, workers: int = 1) -> Size:
    device = best_device()
    cores = _GPU_IN_CORES if device.type == "cuda" else torch.get_num_threads()
    effort = minutes * workers * cores / (2 if fast_dtype(device) == torch.float32 else 1)
    return next(size for least, needed, size in _SIZES if examples >= least and effort >= needed)


def learn_vocabulary(examples: Sequence[Example], pieces: int) -> Vocabulary:
    """A capitalised word that only comments use may be someone's name, and never becomes a piece."""
    counts: Counter[str] = Counter()
    for example in random.Random(0).sample(examples, min(len(examples), _EXAMPLES_FOR_VOCABULARY)):
        window, script = example.window, example.script
        counts.update({*window.words, *filter(str.islower, window.comment)})
        counts.update(word for hunk in script.hunks for word in hunk.words)
        counts.update(other for _, other in script.renames)
    return Vocabulary.learn(counts, pieces)
