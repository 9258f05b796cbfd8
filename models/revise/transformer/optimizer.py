"""Muon for the matrices and AdamW for the tables."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from models.revise.transformer.network import Network

_MOMENTUM = 0.9
MATRIX_RATE, TABLE_RATE, DECAY = 0.008, 0.05, 0.05


class Optimizer:
    """torch's own Muon takes one matrix at a time, and always in bfloat16, which most CPUs only emulate."""

    def __init__(self, network: Network, dtype: torch.dtype) -> None:
        self._dtype = dtype
        self._adam = torch.optim.AdamW(
            network.parameters(recurse=False), betas=(0.9, 0.99), weight_decay=0, fused=True
        )
        alike: defaultdict[torch.Size, list[Tensor]] = defaultdict(list)
        for matrix in (parameter for child in network.children() for parameter in child.parameters()):
            alike[matrix.shape].append(matrix)
        self._matrices = list(alike.values())
        self._momenta = [
            torch.zeros(len(group), *group[0].shape, device=group[0].device) for group in self._matrices
        ]

    @torch.no_grad()
    def step(self, pace: float) -> None:
        """Applies and clears the gradients, at this share of the full learning rate."""
        self._adam.param_groups[0]["lr"] = TABLE_RATE * pace
        self._adam.step()
        self._adam.zero_grad()
        rate = MATRIX_RATE * pace
        for matrices, momentum in zip(self._matrices, self._momenta, strict=True):
            gradients = torch.stack([m.grad for m in matrices if m.grad is not None])
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            updates = _orthogonal(gradients.lerp_(momentum, _MOMENTUM).to(self._dtype))
            torch._foreach_mul_(matrices, 1 - rate * DECAY)
            torch._foreach_sub_(
                matrices,
                updates.float().contiguous().unbind(),
                alpha=rate * 0.2 * max(matrices[0].shape) ** 0.5,
            )
            for matrix in matrices:
                matrix.grad = None

    def state(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "momenta": self._momenta}

    def restore(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        for momentum, stored in zip(self._momenta, state["momenta"], strict=True):
            momentum.copy_(stored)


def _orthogonal(x: Tensor) -> Tensor:
    """Brings the singular values of each matrix near 1, by Keller Jordan's Newton-Schulz iteration."""
    if x.shape[1] > x.shape[2]:
        return _orthogonal(x.mT).mT
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
