"""Which step may follow which. Training, scoring and the beam all see only well-formed scripts.

script = (EVERY word)* hunk* END
hunk   = INSERT text+ | FROM TO text*
text   = word | COPY UPTO
word   = HEAD TAIL* | WORD
"""

from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor


class Kind(IntEnum):
    END = 0  # It also stands before the first step.
    HEAD = 1  # a piece that starts a word
    TAIL = 2
    # The rest point at a position of the source.
    EVERY = 3  # Replace this name everywhere.
    WORD = 4  # Copy this word.
    INSERT = 5
    FROM = 6
    TO = 7
    COPY = 8
    UPTO = 9


POINTERS = len(Kind) - Kind.EVERY
_FAR = 1 << 16  # beyond any position
_NEXT_HUNK = (Kind.INSERT, Kind.FROM, Kind.END)
_TEXT = (Kind.HEAD, Kind.WORD, Kind.COPY)


class State(NamedTuple):
    """All that the grammar needs of the steps so far, for many scripts at once."""

    kind: Tensor
    value: Tensor  # the last step's piece or position
    reach: Tensor  # the last position that a hunk names; negative until there is one

    @classmethod
    def start(cls, count: int, device: torch.device) -> State:
        zeros = torch.zeros(count, dtype=torch.long, device=device)
        return cls(zeros, zeros, zeros - 2 * _FAR)

    @classmethod
    def before_each(cls, kind: Tensor, value: Tensor, step: Tensor) -> State:
        """For whole scripts laid end to end, where `step` counts from 0 in each."""
        later = step > 0
        kind, value = kind.roll(1) * later, value.roll(1) * later
        apart = (~later).cumsum(0) * 4 * _FAR
        return cls(kind, value, (_reach(kind, value) + apart).cummax(0).values - apart)

    def after(self, parents: Tensor, kind: Tensor, value: Tensor) -> State:
        return State(kind, value, self.reach[parents].maximum(_reach(kind, value)))

    @property
    def phase(self) -> Tensor:
        """The row of `successors`."""
        return self.kind + len(Kind) * (self.reach < 0)

    @property
    def anchor(self) -> Tensor:
        """The position that the next pointer is likely to be near."""
        return torch.where(self.kind >= Kind.EVERY, self.value, self.reach.clamp(min=0))

    def in_order(self, length: int, code_start: Tensor) -> Tensor:
        """[scripts, pointers, positions]: edits run left to right, and a copy stays in code or comment."""
        at = torch.arange(length, device=self.kind.device)
        reach, value, code_start = self.reach[:, None], self.value[:, None], code_start[:, None]
        ahead = at > reach
        anywhere = torch.ones_like(ahead)
        upto = (at > value) & ((at < code_start) | (value >= code_start))
        return torch.stack([at - _FAR > reach, anywhere, ahead, ahead, at >= reach, anywhere, upto], dim=1)


def successors() -> Tensor:
    """[phase, kind]: whether that kind may come next."""
    in_hunks = {
        Kind.INSERT: _TEXT,
        Kind.FROM: (Kind.TO,),
        Kind.COPY: (Kind.UPTO,),
        **dict.fromkeys((Kind.TO, Kind.WORD, Kind.UPTO), (*_TEXT, *_NEXT_HUNK)),
        **dict.fromkeys((Kind.HEAD, Kind.TAIL), (Kind.TAIL, *_TEXT, *_NEXT_HUNK)),
    }
    in_renames = {
        Kind.EVERY: (Kind.HEAD, Kind.WORD),
        **dict.fromkeys((Kind.END, Kind.WORD), (Kind.EVERY, *_NEXT_HUNK)),
        **dict.fromkeys((Kind.HEAD, Kind.TAIL), (Kind.TAIL, Kind.EVERY, *_NEXT_HUNK)),
    }
    rules = (phase.get(last, (Kind.END,)) for phase in (in_hunks, in_renames) for last in Kind)
    return torch.tensor([[kind in allowed for kind in Kind] for allowed in rules])


def _reach(kind: Tensor, value: Tensor) -> Tensor:
    in_hunk = (kind >= Kind.INSERT) & (kind <= Kind.TO)
    return torch.where(in_hunk, value, torch.where(kind == Kind.EVERY, value - _FAR, -2 * _FAR))
