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
    NEVER,
    Attend,
    DecoderLayer,
    EncoderLayer,
    as_mask,
    attention,
    linear,
    norm,
    sinusoids,
)
from models.revise.transformer.pointers import Pointers
from models.revise.transformer.vocabulary import END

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
    mask: Tensor
    keys_values: list[Tensor]  # by decoder layer
    pointer_keys: Tensor


class Network(nn.Module):
    """A step is chosen in two parts, so that training seldom pays for the whole vocabulary.

    First come its choices: END, HEAD, TAIL, and each position for each pointer. Then comes the piece, if any.
    """

    allowed: Tensor

    def __init__(self, shape: Shape, pieces: int, first_head: int) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.pieces = nn.Parameter(torch.randn(pieces, width) * 0.5)
        self.features = nn.Parameter(torch.randn(encoding.FEATURES, width) * 0.2)
        self.kinds = nn.Parameter(torch.randn(len(Kind), width) * 0.5)
        self.neighbours = linear(3 * width, width)
        self.encoder = nn.ModuleList(EncoderLayer(width, shape.heads) for _ in range(shape.encoder_layers))
        self.decoder = nn.ModuleList(DecoderLayer(width, shape.heads) for _ in range(shape.decoder_layers))
        self.to_pieces = linear(width, width)
        self.to_kinds = linear(width, Kind.EVERY, silent=True)
        self.pointers = None if shape.whole_method else Pointers(width)
        self._spans = {Kind.TAIL: slice(END + 1, first_head), Kind.HEAD: slice(first_head, pieces)}
        self.register_buffer("allowed", successors() | shape.whole_method, persistent=False)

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

        # Heads look ever less far, to the left and the right in turn; the first prefers the same word.
        heads = torch.arange(self.shape.heads, device=x.device)[:, None, None]
        ahead = at - at[:, None]
        slopes = 2.0 ** (7 * (heads + 1) / self.shape.heads - 8) * (1 + ((ahead > 0) == (heads % 2 == 0)))
        bias = (-slopes * ahead.abs()).to(x.dtype) + as_mask(present, x)[:, None, None]
        alias = table[..., encoding.ALIAS]
        bias[:, 0].add_(alias[:, :, None] == alias[:, None], alpha=_SAME_WORD_BIAS)
        for layer in self.encoder:
            x = layer(x, bias)
        return norm(x)

    def remember(self, sources: Sources, states: Tensor) -> Memory:
        keys_values = [layer.get_submodule("keys_values")(states) for layer in self.decoder]
        mask = as_mask(sources.present, states)[:, None, None]
        return Memory(
            sources, states, mask, keys_values, self.pointers.key(states) if self.pointers else states
        )

    def step_likelihoods(self, memory: Memory, scripts: Scripts) -> Tensor:
        """The log-probability of each step of known scripts."""
        grid, numbers = scripts.grid, scripts.grid.spread(scripts.numbers, -1)
        earlier = as_mask((numbers[:, :, None] == numbers[:, None]).tril(), memory.states)[:, None]

        def attend(queries: Tensor, keys_values: Tensor) -> Tensor:
            return grid.gather(
                attention(grid.spread(queries), grid.spread(keys_values), self.shape.heads, earlier)
            )

        state = State.before_each(scripts.kind, scripts.value, scripts.step)
        x, choices = self._decode(memory, state, scripts.step, grid, [attend] * len(self.decoder))
        place = Kind.EVERY + (scripts.kind - Kind.EVERY) * memory.states.shape[1] + scripts.value
        chosen = choices.gather(1, torch.where(scripts.kind < Kind.EVERY, scripts.kind, place)[:, None])[:, 0]
        chosen = functional.pad(chosen, (0, 1))
        for kind, steps in scripts.writing.items():
            real, span = steps % len(x), self._spans[kind]
            pieces = (scripts.value[real].clamp(span.start, span.stop - 1) - span.start)[:, None]
            chosen = chosen.index_add(0, steps, self._piece_chances(x[real], kind).gather(1, pieces)[:, 0])
        return chosen[: scripts.length]

    def first_step(self, memory: Memory) -> tuple[Tensor, Tensor]:
        """The log-probability of no edit, and for each position the probability that one starts there."""
        (count, positions), device = memory.states.shape[:2], memory.states.device
        state, grid = State.start(count, device), Grid(torch.arange(count, device=device), count, 1)

        def attend(queries: Tensor, keys_values: Tensor) -> Tensor:
            return keys_values[:, self.shape.width :]

        _, choices = self._decode(memory, state, state.value, grid, [attend] * len(self.decoder))
        return choices[:, Kind.END], choices[:, Kind.EVERY :].exp().view(count, POINTERS, positions).sum(1)

    def next_step(
        self, memory: Memory, state: State, step: Tensor, grid: Grid, attends: Sequence[Attend]
    ) -> Tensor:
        """Log-probabilities of END and each piece, then of each position for each kind of pointer."""
        x, choices = self._decode(memory, state, step, grid, attends)
        pieces = (self._piece_chances(x, kind).add_(choices[:, kind, None]) for kind in self._spans)
        return torch.cat([choices[:, Kind.END, None], *pieces, choices[:, Kind.EVERY :]], dim=1)

    def steps_of(self, columns: Tensor, positions: int) -> tuple[Tensor, Tensor]:
        """The kind and value that each column of `next_step` stands for."""
        past = columns - len(self.pieces)
        written = torch.where(columns < self._spans[Kind.HEAD].start, Kind.TAIL, Kind.HEAD) * (columns != END)
        kinds = torch.where(past < 0, written, Kind.EVERY + past // positions)
        return kinds, torch.where(past < 0, columns, past % positions)

    def _decode(
        self, memory: Memory, state: State, step: Tensor, grid: Grid, attends: Sequence[Attend]
    ) -> tuple[Tensor, Tensor]:
        """What the piece is read from, and the log-probabilities of the choices."""
        points = state.kind >= Kind.EVERY
        pointed = memory.states.flatten(0, 1).index_select(
            0, grid.rows * memory.states.shape[1] + state.value * points
        )
        written = functional.embedding(state.value * ~points, self.pieces)
        x = torch.where(points[:, None], pointed, written) + functional.embedding(state.kind, self.kinds)
        x = (x + sinusoids(step, self.shape.width) / 2).to(pointed.dtype)
        for layer, attend, source in zip(self.decoder, attends, memory.keys_values, strict=True):
            x = layer(x, attend, grid, source, memory.mask)
        x, allowed = norm(x), self.allowed[state.phase]
        logits = self.to_kinds(x).float().masked_fill(~allowed[:, : Kind.EVERY], NEVER)
        if self.pointers:
            places = self.pointers(
                x, memory.pointer_keys, memory.sources, state, grid, allowed[:, Kind.EVERY :]
            )
            logits = torch.cat([logits, places], dim=1)
        return self.to_pieces(x) * self.shape.width**-0.5, logits.log_softmax(1)

    def _piece_chances(self, x: Tensor, kind: Kind) -> Tensor:
        return functional.linear(x, self.pieces[self._spans[kind]]).log_softmax(1, dtype=torch.float32)


def _lowered(x: Tensor) -> Tensor:
    """Under mixed precision the residual stream is narrow too, since a CPU waits for memory, not for sums."""
    return x.to(torch.get_autocast_dtype(x.device.type)) if torch.is_autocast_enabled(x.device.type) else x
