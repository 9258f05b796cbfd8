"""Windows and scripts, many at a time, as tensors.

Sizes are rounded up, because a CPU takes longer to compile a bfloat16 kernel for a new size than to run it.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from models.revise.transformer.encoding import Encoded
from models.revise.transformer.grammar import Kind
from models.revise.transformer.steps import Step


class Sources(NamedTuple):
    table: Tensor  # [sources, positions, columns], padded with zeros
    present: Tensor  # [sources, positions]
    code_start: Tensor

    @classmethod
    def of(cls, sources: Sequence[Encoded], device: torch.device) -> Self:
        lengths = np.array([len(source.table) for source in sources])
        present = np.arange(rounded(int(lengths.max()))) < lengths[:, None]
        table = np.zeros((*present.shape, sources[0].table.shape[1]), np.int64)
        table[present] = np.concatenate([source.table for source in sources])
        code_start = np.array([source.code_start for source in sources])
        return cls(*(_sent(array, device) for array in (table, present, code_start)))


class Grid(NamedTuple):
    """The decoder works on a flat list of steps or beams. Attention needs them in a row for each source."""

    cells: Tensor  # for each, source * width + its place in that row
    sources: int
    width: int

    @property
    def rows(self) -> Tensor:
        return self.cells // self.width

    def spread(self, flat: Tensor, fill: float = 0) -> Tensor:
        grid = flat.new_full((self.sources * self.width, *flat.shape[1:]), fill)
        return grid.index_copy_(0, self.cells, flat).view(self.sources, self.width, *flat.shape[1:])

    def gather(self, grid: Tensor) -> Tensor:
        return grid.flatten(0, 1).index_select(0, self.cells)


class Scripts(NamedTuple):
    """Known scripts end to end, and then empty ones as padding. A source may have any number."""

    kind: Tensor
    value: Tensor
    step: Tensor  # counts from 0 in each script
    grid: Grid
    length: int  # less the padding
    writing: dict[Kind, Tensor]  # the steps that write a HEAD or a TAIL, padded with one past the last

    @classmethod
    def of(cls, by_source: Sequence[Sequence[Sequence[Step]]], device: torch.device) -> Self:
        rows = [
            [(*step, at) for script in scripts for at, step in enumerate(script)] for scripts in by_source
        ]
        lengths = np.array([len(row) for row in rows])
        width, length = 16 * -(-int(lengths.max()) // 16), int(lengths.sum())
        cells = np.argsort(np.arange(width) >= lengths[:, None], axis=None, kind="stable")[: rounded(length)]
        steps = np.zeros((len(cells), 3), np.int64)
        steps[:length] = [step for row in rows for step in row]
        kind, value, step = _sent(steps, device).T
        writing = {}
        for sort in (Kind.HEAD, Kind.TAIL):
            found = np.flatnonzero(steps[:, 0] == sort)
            padded = np.pad(found, (0, rounded(len(found) + 1) - len(found)), constant_values=len(cells))
            writing[sort] = _sent(padded, device)
        grid = Grid(_sent(cells, device), len(rows), width)
        return cls(kind, value, step, grid, length, writing)

    @property
    def numbers(self) -> Tensor:
        """Which script each step belongs to."""
        return (self.step == 0).cumsum(0) - 1


def rounded(size: int) -> int:
    """Up to a multiple of 8, with four sizes to each doubling."""
    unit = max(8, 1 << max(size.bit_length() - 3, 0))
    return -(-size // unit) * unit


def by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices in batches of like length, each at most `budget` long in all once padded."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    done = 0
    while done < len(order):
        count = max(budget // rounded(lengths[order[done]]), 1)
        yield order[done : done + count]
        done += count


def _sent(array: NDArray[Any], device: torch.device) -> Tensor:
    """From pinned memory, so that the host prepares the next batch while a GPU works on this one."""
    tensor = torch.from_numpy(array)
    return tensor if device.type == "cpu" else tensor.pin_memory().to(device, non_blocking=True)
