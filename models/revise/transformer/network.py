"""The encoder, and a decoder whose output spans BPE pieces and pointers into the source."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from msgspec import Struct
from torch import Tensor, nn
from torch.nn import functional

from models.revise.transformer import encoding
from models.revise.transformer.batches import Grid, Scripts, Sources
from models.revise.transformer.grammar import POINTERS, Kind, State, successors
from models.revise.transformer.layers import (
    Attend,
    DecoderLayer,
    EncoderLayer,
    attention,
    linear,
    norm,
    sinusoids,
)
from models.revise.transformer.vocabulary import END

NEVER = -1e9  # a log-probability
_POINTER_WIDTH = 64
_DISTANCES, _LEVELS = 24, 5
_SAME_WORD_BIAS = 4


class Shape(Struct, frozen=True):
    width: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    whole_method: bool = False  # the paper's decoder, which has no pointers


class Memory(NamedTuple):
    """What the decoder needs of the sources, worked out once however many beams read it."""

    sources: Sources
    states: Tensor
    keys_values: list[Tensor]  # by decoder layer
    pointer_keys: Tensor | None


class Network(nn.Module):
    piece_kinds: Tensor
    piece_bias: Tensor
    pointers_allowed: Tensor

    def __init__(self, shape: Shape, starts_word: Sequence[bool]) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.pieces = nn.Parameter(torch.randn(len(starts_word), width) * 0.5)
        self.features = nn.Parameter(torch.randn(encoding.FEATURES, width) * 0.2)
        self.kinds = nn.Parameter(torch.randn(len(Kind), width) * 0.5)
        self.neighbours = linear(3 * width, width)
        self.encoder = nn.ModuleList(EncoderLayer(width, shape.heads) for _ in range(shape.encoder_layers))
        self.decoder = nn.ModuleList(DecoderLayer(width, shape.heads) for _ in range(shape.decoder_layers))
        self.to_pieces = linear(width, width)
        self.pointers = None if shape.whole_method else _Pointers(width)

        kinds = torch.where(torch.tensor(starts_word), Kind.HEAD, Kind.TAIL)
        kinds[END] = Kind.END
        allowed = successors() | shape.whole_method
        self.register_buffer("piece_kinds", kinds, persistent=False)
        self.register_buffer("piece_bias", ~allowed[:, kinds] * NEVER, persistent=False)
        self.register_buffer("pointers_allowed", allowed[:, Kind.EVERY :], persistent=False)

    def forward(self, sources: Sources, scripts: Scripts) -> Tensor:
        return self.step_likelihoods(self.remember(sources, self.encode(sources)), scripts)

    def encode(self, sources: Sources) -> Tensor:
        table, present = sources.table, sources.present
        pieces = table[..., encoding.PIECE_COLUMNS].flatten(0, 1)
        weights = (pieces > 0) * (pieces > 0).sum(1, keepdim=True).clamp(min=1).rsqrt()
        x = functional.embedding_bag(
            pieces, self.pieces, mode="sum", per_sample_weights=weights.to(self.pieces.dtype)
        )
        x = x + functional.embedding_bag(
            table[..., encoding.FEATURE_COLUMNS].flatten(0, 1), self.features, mode="sum"
        )
        x = _lowered(x).unflatten(0, present.shape) * present[..., None]
        padded = functional.pad(x, (0, 0, 1, 1))
        at = torch.arange(present.shape[1], device=x.device)
        x = x + self.neighbours(torch.cat([padded[:, :-2], x, padded[:, 2:]], dim=-1))
        x = x + (sinusoids(at, self.shape.width) / 2).to(x.dtype)

        # Heads look ever less far, to the left and the right in turn; the first prefers uses of the same word.
        heads = torch.arange(self.shape.heads, device=x.device)[:, None, None]
        ahead = at - at[:, None]
        slopes = 2.0 ** (7 * (heads + 1) / self.shape.heads - 8) * (1 + ((ahead > 0) == (heads % 2 == 0)))
        bias = (-slopes * ahead.abs()).to(x.dtype) + (~present * NEVER).to(x.dtype)[:, None, None]
        alias = table[..., encoding.ALIAS]
        bias[:, 0].add_(alias[:, :, None] == alias[:, None], alpha=_SAME_WORD_BIAS)
        for layer in self.encoder:
            x = layer(x, bias)
        return norm(x)

    def remember(self, sources: Sources, states: Tensor) -> Memory:
        keys_values = [layer.get_submodule("keys_values")(states) for layer in self.decoder]
        return Memory(sources, states, keys_values, self.pointers.key(states) if self.pointers else None)

    def step_likelihoods(self, memory: Memory, scripts: Scripts) -> Tensor:
        """The log-probability of each step of known scripts."""
        grid, numbers = scripts.grid, scripts.grid.spread(scripts.numbers, -1)
        earlier = (numbers[:, :, None] == numbers[:, None]).tril()[:, None]

        def attend(queries: Tensor, keys_values: Tensor) -> Tensor:
            return grid.gather(
                attention(grid.spread(queries), grid.spread(keys_values), self.shape.heads, earlier)
            )

        state = State.before_each(scripts.kind, scripts.value, scripts.step)
        chances = self.next_step(memory, state, scripts.step, grid, [attend] * len(self.decoder))
        first_pointer = len(self.pieces) + (scripts.kind - Kind.EVERY) * memory.states.shape[1]
        columns = scripts.value + first_pointer * (scripts.kind >= Kind.EVERY)
        return -functional.nll_loss(chances, columns, reduction="none")

    def first_step(self, memory: Memory) -> tuple[Tensor, Tensor]:
        """The log-probability of no edit, and for each position the probability that one starts there."""
        count, positions = memory.states.shape[:2]
        state, grid = (
            State.start(count, memory.states.device),
            Grid(torch.arange(count, device=memory.states.device), count, 1),
        )
        alone: Attend = lambda _, keys_values: keys_values[:, self.shape.width :]  # noqa: E731
        chances = self.next_step(memory, state, state.value, grid, [alone] * len(self.decoder))
        return chances[:, END], chances[:, len(self.pieces) :].exp().view(count, POINTERS, positions).sum(1)

    def next_step(
        self, memory: Memory, state: State, step: Tensor, grid: Grid, attends: Sequence[Attend]
    ) -> Tensor:
        """Log-probabilities of each piece, then of each position for each kind of pointer."""
        points = state.kind >= Kind.EVERY
        pointed = memory.states.flatten(0, 1).index_select(
            0, grid.rows * memory.states.shape[1] + state.value * points
        )
        written = functional.embedding(state.value * ~points, self.pieces)
        x = torch.where(points[:, None], pointed, written) + functional.embedding(state.kind, self.kinds)
        x = (x + sinusoids(step, self.shape.width) / 2).to(pointed.dtype)
        for layer, attend, source in zip(self.decoder, attends, memory.keys_values, strict=True):
            x = layer(x, attend, grid, source, memory.sources.present)
        x = norm(x)
        logits = functional.linear(self.to_pieces(x) * self.shape.width**-0.5, self.pieces)
        if self.pointers:
            phase = state.phase
            pointers = self.pointers(x, memory, state, grid, self.pointers_allowed[phase])
            logits = torch.cat(
                [logits + self.piece_bias.to(logits.dtype)[phase], pointers.to(logits.dtype)], dim=1
            )
        return functional.log_softmax(logits, dim=1, dtype=torch.float32)

    def steps_of(self, columns: Tensor, positions: int) -> tuple[Tensor, Tensor]:
        """The kind and value that each column of `next_step` stands for."""
        past = columns - len(self.pieces)
        kinds = torch.where(past < 0, self.piece_kinds[columns * (past < 0)], Kind.EVERY + past // positions)
        return kinds, torch.where(past < 0, columns, past % positions)


class _Pointers(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.key, self.query = linear(width, _POINTER_WIDTH), linear(width, POINTERS * _POINTER_WIDTH)
        self.priors = linear(width, POINTERS + _DISTANCES + _LEVELS, silent=True)

    def forward(self, x: Tensor, memory: Memory, state: State, grid: Grid, kinds_allowed: Tensor) -> Tensor:
        assert memory.pointer_keys is not None
        rows, positions = grid.rows, memory.states.shape[1]
        alias, depth, pointable = memory.sources.table[..., encoding.ALIAS :][rows].unbind(-1)
        queries = grid.spread(self.query(x) * _POINTER_WIDTH**-0.5).view(grid.sources, -1, _POINTER_WIDTH)
        logits = grid.gather(
            (queries @ memory.pointer_keys.mT).view(grid.sources, grid.width, POINTERS, positions)
        )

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
        allowed &= state.in_order(positions, memory.sources.code_start[rows])
        return logits.masked_fill(~allowed, NEVER).flatten(1)


def _lowered(x: Tensor) -> Tensor:
    """Under mixed precision the residual stream is narrow too, since a CPU waits for memory, not for sums."""
    return x.to(torch.get_autocast_dtype(x.device.type)) if torch.is_autocast_enabled(x.device.type) else x
