"""Batched beam search, with cached keys and values."""

from typing import NamedTuple

import torch
from torch import Tensor

from models.revise.transformer.batches import Grid, rounded
from models.revise.transformer.grammar import Kind, State
from models.revise.transformer.layers import NEVER, attention
from models.revise.transformer.network import Memory, Network
from models.revise.transformer.steps import Step
from models.revise.transformer.vocabulary import END, UNKNOWN

_STEPS_BETWEEN_SYNCS = 8


class Hypothesis(NamedTuple):
    steps: list[Step]
    log_likelihood: float
    first_step: float  # its log-probability


class KeyCache:
    """One layer's keys and values for every step so far, as [steps, beams, 2 * width]."""

    def __init__(self, heads: int) -> None:
        self._heads = heads
        self._past: Tensor | None = None
        self.parents = torch.empty(0)  # the beam that each present one grew from

    def __call__(self, queries: Tensor, keys_values: Tensor) -> Tensor:
        past = keys_values.new_empty((1 if self._past is None else len(self._past) + 1, *keys_values.shape))
        if self._past is not None:
            torch.index_select(self._past, 1, self.parents, out=past[:-1])
        past[-1] = keys_values
        self._past = past
        return attention(queries[:, None], past.transpose(0, 1), self._heads, None)[:, 0]


@torch.inference_mode()
def search(
    network: Network,
    memory: Memory,
    k: int,
    max_steps: int,
    *,
    least: float = NEVER / 2,
    lockstep: bool | None = None,
) -> list[list[Hypothesis]]:
    """For each source, its k likeliest outputs that are not empty and likelier than `least`, best first.

    A beam is dropped once it ends or falls behind k that have ended. In `lockstep` it only stops counting:
    then every tensor keeps its size, and a GPU need not wait for the host.
    """
    count, positions = memory.states.shape[:2]
    device = memory.states.device
    lockstep = device.type != "cpu" if lockstep is None else lockstep
    grid = Grid(torch.arange(count, device=device) * k, count, k)
    state, scores = State.start(count, device), torch.zeros(count, device=device)
    paths = torch.zeros((count, max_steps), dtype=torch.long, device=device)
    ended_scores = torch.full((count, k), least, device=device)
    ended_paths = paths.new_zeros((count, k, max_steps))
    caches = [KeyCache(network.shape.heads) for _ in network.decoder]
    for step in range(max_steps):
        chances = network.next_step(memory, state, torch.full((1,), step, device=device), grid, caches)
        chances[:, UNKNOWN] = NEVER
        if step == 0:
            chances[:, END] = NEVER
            first_chances = chances
        best, columns = chances.topk(k, dim=1)
        scores, chosen = grid.spread(scores[:, None] + best, NEVER).flatten(1).topk(k, dim=1)
        parents = grid.spread(torch.arange(len(columns), device=device)).gather(1, chosen // k)
        columns = columns[parents, chosen % k]
        paths = paths[parents]
        paths[..., step] = columns

        ends = columns == END
        ended_scores, kept = torch.cat([ended_scores, scores.where(ends, NEVER)], dim=1).topk(k, dim=1)
        ended_paths = torch.cat([ended_paths, paths], dim=1).take_along_dim(kept[..., None], dim=1)
        alive = (~ends & (scores > ended_scores[:, -1:])).flatten()
        if (not lockstep or step % _STEPS_BETWEEN_SYNCS == 0) and not alive.any():
            break
        grid = grid._replace(
            cells=(~alive).argsort(stable=True)[: None if lockstep else rounded(int(alive.sum()))]
        )
        scores = scores.flatten().where(alive, NEVER)[grid.cells]
        parents, paths = grid.gather(parents), grid.gather(paths)
        state = state.after(parents, *network.steps_of(grid.gather(columns), positions))
        for cache in caches:
            cache.parents = parents
    kinds, values = network.steps_of(ended_paths, positions)
    firsts = first_chances.gather(1, ended_paths[..., 0])
    return [
        [
            Hypothesis(_until_end(*path), score, first)
            for score, first, *path in zip(*row, strict=True)
            if path[0][0] != Kind.END
        ]
        for row in zip(ended_scores.tolist(), firsts.tolist(), kinds.tolist(), values.tolist(), strict=True)
    ]


def _until_end(kinds: list[int], values: list[int]) -> list[Step]:
    return list(zip(kinds[: kinds.index(Kind.END) + 1], values, strict=False))
