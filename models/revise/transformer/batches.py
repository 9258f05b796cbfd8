"""Windows and scripts, many at a time, as tensors."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from models.revise.transformer.encoding import Encoded
from models.revise.transformer.steps import Step


class Sources(NamedTuple):
    table: Tensor  # [sources, positions, columns], padded with zeros
    present: Tensor  # [sources, positions]
    code_start: Tensor

    @classmethod
    def of(cls, sources: Sequence[Encoded], device: torch.device) -> Self:
        lengths = np.array([len(source.table) for source in sources])
        present = np.arange(lengths.max()) < lengths[:, None]
        table = np.zeros((*present.shape, sources[0].table.shape[1]), np.int64)
        table[present] = np.concatenate([source.table for source in sources])
        code_start = np.array([source.code_start for source in sources])
        return cls(*(torch.from_numpy(array).to(device) for array in (table, present, code_start)))


class Grid(NamedTuple):
    """The decoder works on a flat list of steps or beams, with no padding. Attention needs them by source."""

    cells: Tensor  # for each, source * width + its place in that source's row
    sources: int
    width: int

    @property
    def rows(self) -> Tensor:
        return self.cells // self.width

    def spread(self, flat: Tensor, fill: float = 0) -> Tensor:
        grid = flat.new_full((self.sources * self.width, *flat.shape[1:]), fill)
        return grid.index_copy_(0, self.cells, flat).unflatten(0, (self.sources, self.width))

    def gather(self, grid: Tensor) -> Tensor:
        return grid.flatten(0, 1).index_select(0, self.cells)


class Scripts(NamedTuple):
    """Known scripts, end to end. A source may have any number of them."""

    kind: Tensor
    value: Tensor
    step: Tensor  # counts from 0 in each script
    grid: Grid

    @classmethod
    def of(cls, by_source: Sequence[Sequence[Sequence[Step]]], device: torch.device) -> Self:
        rows = [
            [(*step, at) for script in scripts for at, step in enumerate(script)] for scripts in by_source
        ]
        lengths = np.array([len(row) for row in rows])
        cells = np.flatnonzero(np.arange(lengths.max()) < lengths[:, None])
        kind, value, step = torch.from_numpy(np.array([step for row in rows for step in row])).to(device).T
        return cls(kind, value, step, Grid(torch.from_numpy(cells).to(device), len(rows), int(lengths.max())))

    @property
    def numbers(self) -> Tensor:
        """Which script each step belongs to."""
        return (self.step == 0).cumsum(0) - 1


def by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices in batches of like length, each at most `budget` long in all once padded."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
