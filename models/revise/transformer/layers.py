"""The Transformer's blocks: normalised first, with no biases."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.revise.transformer.batches import Grid

NEVER = -1e9  # a log-probability

type Attend = Callable[[Tensor, Tensor], Tensor]  # queries, keys and values side by side


def norm(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:])


def linear(inputs: int, outputs: int, *, silent: bool = False) -> nn.Linear:
    """A silent layer starts at zero, so that a new block passes its input through."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.normal_(layer.weight, std=0 if silent else inputs**-0.5)
    return layer


def attention(queries: Tensor, keys_values: Tensor, heads: int, mask: Tensor | None) -> Tensor:
    """[batch, length, width] in and out."""
    q, k, v = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in (queries, *keys_values.chunk(2, dim=-1)))
    if q.is_cpu and q.dtype == torch.bfloat16:  # Here the fused kernel takes two to four times as long.
        scores = (q * q.shape[-1] ** -0.5) @ k.mT
        read = (scores if mask is None else scores.add_(mask)).softmax(-1) @ v
    else:
        read = functional.scaled_dot_product_attention(q, k, v, attn_mask=mask)
    return torch.flatten(read.transpose(1, 2), 2)


def as_mask(visible: Tensor, like: Tensor) -> Tensor:
    """What attention adds to its scores."""
    return like.new_full(visible.shape, NEVER).masked_fill_(visible, 0)


def sinusoids(positions: Tensor, width: int) -> Tensor:
    angles = positions[..., None] * torch.logspace(0, -3, width // 2, device=positions.device)
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


class FeedForward(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.up, self.down = linear(width, 4 * width), linear(4 * width, width, silent=True)

    def forward(self, x: Tensor) -> Tensor:
        hidden: Tensor = self.down(functional.relu(self.up(norm(x))))
        return x + hidden


class SelfAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.keys_values = linear(width, width), linear(width, 2 * width)
        self.out = linear(width, width, silent=True)

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        normed = norm(x)
        attended: Tensor = self.out(attend(self.query(normed), self.keys_values(normed)))
        return x + attended


class EncoderLayer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.own, self.feed = SelfAttention(width), FeedForward(width)

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        fed: Tensor = self.feed(self.own(x, lambda q, kv: attention(q, kv, self.heads, bias)))
        return fed


class DecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.own, self.feed = SelfAttention(width), FeedForward(width)
        self.query, self.keys_values = linear(width, width), linear(width, 2 * width)
        self.out = linear(width, width, silent=True)

    def forward(self, x: Tensor, attend: Attend, grid: Grid, source: Tensor, mask: Tensor) -> Tensor:
        """All steps or beams of one source are queries to its one set of keys and values, `source`."""
        x = self.own(x, attend)
        read = attention(grid.spread(self.query(norm(x))), source, self.heads, mask)
        fed: Tensor = self.feed(x + self.out(grid.gather(read)))
        return fed
