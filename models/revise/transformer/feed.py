"""Which examples the trainer sees when."""

import random
from collections.abc import Iterator, Sequence
from functools import lru_cache

from models.revise.transformer.batches import Scripts, Sources, by_length
from models.revise.transformer.encoding import Encoded
from models.revise.transformer.example import Example
from models.revise.transformer.model import Model
from models.revise.transformer.query import Task
from models.revise.transformer.steps import Step

type Batch = tuple[Sources, Scripts]

# How often an example is drawn, at the start and at the end. Commits are plentiful, and reviews are the job.
_WEIGHTS: dict[Task, tuple[float, float]] = {"commit": (1, 0.1), "upload": (1, 1.5), "comment": (4, 4)}
_BATCHES_PER_POOL = 24
_USUAL_LENGTH = 64


class Feed:
    def __init__(self, model: Model, examples: Sequence[Example], tokens: int, seed: int) -> None:
        self._model, self._tokens = model, tokens
        self._random = random.Random(seed)
        self._by_task = {
            task: found for task in _WEIGHTS if (found := [e for e in examples if e.task == task])
        }
        self._streams = {task: self._shuffled_forever(found) for task, found in self._by_task.items()}
        self._pool_size = min(len(examples), _BATCHES_PER_POOL * tokens // _USUAL_LENGTH)
        self._pool: list[list[tuple[Encoded, list[Step]]]] = []
        # A GPU learns from an example in less time than the host takes to encode it again.
        self._prepared = lru_cache(maxsize=100_000 if model.device.type == "cpu" else None)(self._prepare)
        self.drawn = 0

    def next(self, progress: float) -> Batch:
        if not self._pool:
            shares = [
                len(found) * (_WEIGHTS[task][0] * (1 - progress) + _WEIGHTS[task][1] * progress)
                for task, found in self._by_task.items()
            ]
            tasks = self._random.choices([*self._by_task], shares, k=self._pool_size)
            self._pool = self._grouped([next(self._streams[task]) for task in tasks])
            self._random.shuffle(self._pool)
        self.drawn += len(self._pool[-1])
        return self._collated(self._pool.pop())

    def in_order(self, examples: Sequence[Example]) -> Iterator[Batch]:
        return map(self._collated, self._grouped(examples))

    def _grouped(self, examples: Sequence[Example]) -> list[list[tuple[Encoded, list[Step]]]]:
        prepared = [self._prepared(example) for example in examples]
        batches = by_length([len(source.table) for source, _ in prepared], self._tokens)
        return [[prepared[index] for index in batch] for batch in batches]

    def _collated(self, batch: list[tuple[Encoded, list[Step]]]) -> Batch:
        device = self._model.device
        return Sources.of([source for source, _ in batch], device), Scripts.of(
            [[s] for _, s in batch], device
        )

    def _prepare(self, example: Example) -> tuple[Encoded, list[Step]]:
        source = self._model.encode(example.window)
        return source._replace(words=()), self._model.steps(example.script, source)

    def _shuffled_forever(self, examples: list[Example]) -> Iterator[Example]:
        while True:
            yield from self._random.sample(examples, len(examples))
