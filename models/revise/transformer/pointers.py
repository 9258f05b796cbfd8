"""The part of the decoder's output that points into the source."""

import torch
from torch import Tensor, nn

from models.revise.transformer import encoding
from models.revise.transformer.batches import Grid, Sources
from models.revise.transformer.grammar import POINTERS, State
from models.revise.transformer.layers import NEVER, linear

_WIDTH = 64
_DISTANCES, _LEVELS = 24, 5


class Pointers(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.key, self.query = linear(width, _WIDTH), linear(width, POINTERS * _WIDTH)
        self.priors = linear(width, POINTERS + _DISTANCES + _LEVELS, silent=True)

    def forward(
        self, x: Tensor, keys: Tensor, sources: Sources, state: State, grid: Grid, kinds_allowed: Tensor
    ) -> Tensor:
        """Logits, as [steps, pointers * positions]."""
        rows, positions = grid.rows, keys.shape[1]
        alias, depth, pointable = sources.table[..., encoding.ALIAS :][rows].unbind(-1)
        queries = grid.spread(self.query(x) * _WIDTH**-0.5).view(grid.sources, -1, _WIDTH)
        logits = grid.gather((queries @ keys.mT).view(grid.sources, grid.width, POINTERS, positions))

        # The end of a span is found by how far it lies from the start, and in how many more brackets.
        by_kind, by_distance, by_level = self.priors(x).float().split([POINTERS, _DISTANCES, _LEVELS], dim=1)
        anchor = state.anchor[:, None]
        distance = (torch.arange(positions, device=x.device) - anchor + 1).clamp(0, _DISTANCES - 1)
        level = (depth - depth.gather(1, anchor) + _LEVELS // 2).clamp(0, _LEVELS - 1)
        logits = (
            logits
            + by_kind[..., None]
            + (by_distance.gather(1, distance) + by_level.gather(1, level))[:, None]
        )

        # EVERY and WORD mean a word, not a place: its first use gets the chances of all.
        of_words = logits[:, :2].masked_fill(pointable[:, None] & 2 == 0, NEVER)
        peak = of_words.detach().amax(dim=2, keepdim=True)
        summed = torch.zeros_like(of_words).scatter_add(
            2, alias[:, None].expand_as(of_words), (of_words - peak).clamp(min=-60).exp()
        )
        logits = torch.cat([summed.clamp(min=1e-30).log() + peak, logits[:, 2:]], dim=1)

        bits = (1 << torch.arange(POINTERS, device=x.device)).to(torch.uint8)
        repeated = alias != torch.arange(positions, device=x.device)
        pointable = (pointable & ~(3 * repeated)).to(torch.uint8)
        allowed = (pointable[:, None] & (bits * kinds_allowed)[..., None]).bool()
        allowed &= state.in_order(positions, sources.code_start[rows])
        return logits.masked_fill(~allowed, NEVER).flatten(1)
