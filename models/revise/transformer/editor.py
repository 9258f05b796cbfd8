"""The trained Transformer as the rest of roundzero sees it: it proposes edits, and scores those of others."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from models.java.layout import lay_out, words_after
from models.java.splice import Splice
from models.revise.transformer.batches import Scripts, Sources, by_length
from models.revise.transformer.beam import search
from models.revise.transformer.encoding import Encoded
from models.revise.transformer.example import UNEDITED_RATIO
from models.revise.transformer.model import Model
from models.revise.transformer.network import Memory
from models.revise.transformer.query import Query
from models.revise.transformer.script import Script
from models.revise.transformer.steps import Step, script_of

_BATCH_POSITIONS = 4096
_LEAST_LIKELY = math.log(5e-4)  # The beam follows nothing less likely.
_SPARE_BEAMS = 2  # Some scripts do not parse, and some make the same edit.


class Score(NamedTuple):
    log_likelihood: float = math.nan
    odds: float = math.nan  # the same, less that of "no edit"
    place: float = math.nan  # of the first step alone, which says where
    steps: float = math.nan


class Edit(NamedTuple):
    splices: tuple[Splice, ...]
    score: Score


class Glance(NamedTuple):
    no_edit: float  # a probability
    starts: list[float]  # for each token of the declaration, the chance that an edit starts there


class _Reading(NamedTuple):
    """One window after the encoder and the decoder's first step."""

    span: range
    source: Encoded
    states: Tensor
    starts: list[float]
    no_edit: float  # a log-probability
    offset: (
        float  # what makes up, in an edit's log-likelihood, for the unedited examples that training left out
    )

    def score(self, steps: int, log_likelihood: float, place: float) -> Score:
        corrected = log_likelihood + self.offset
        return Score(corrected, corrected - self.no_edit, place + self.offset, steps)


@contextmanager
def _one_thread() -> Iterator[None]:
    """The steps are too small to share, and on a busy machine threads spend most of their time waiting."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@dataclass(frozen=True)
class Editor:
    """A query is encoded once for as long as it lives, whatever is asked about it."""

    model: Model | None
    _readings: WeakKeyDictionary[Query, dict[range, _Reading]] = field(default_factory=WeakKeyDictionary)

    @classmethod
    def load(cls, files: Mapping[str, bytes]) -> Self:
        model = Model.load(files)
        return cls(model and model.for_inference())

    @_one_thread()
    def glance(self, queries: Sequence[Query]) -> list[Glance]:
        glances = []
        for query, readings in zip(queries, self._open_readings(queries), strict=True):
            starts = [0.0] * len(query.declaration.words)
            for reading in readings:
                starts[reading.span.start : reading.span.stop] = reading.starts
            glances.append(Glance(math.exp(sum(reading.no_edit for reading in readings)), starts))
        return glances

    @_one_thread()
    def propose(self, queries: Sequence[Query], k: int) -> list[list[Edit]]:
        """At most k for each query, best first. Each parses, and keeps the layout and comments around it."""
        owned = [(at, r) for at, readings in enumerate(self._open_readings(queries)) for r in readings]
        found: list[list[tuple[Score, Script]]] = [[] for _ in queries]
        for model, batch, memory in self._batches([reading for _, reading in owned]):
            beams = search(model.network, memory, k + _SPARE_BEAMS, model.max_steps, least=_LEAST_LIKELY)
            for (at, reading), hypotheses in zip((owned[index] for index in batch), beams, strict=True):
                for steps, log_likelihood, place in hypotheses:
                    script = script_of(steps, reading.source, model.vocabulary).shifted(reading.span.start)
                    found[at].append((reading.score(len(steps), log_likelihood, place), script))
        return [_best_edits(query, scripts, k) for query, scripts in zip(queries, found, strict=True)]

    @_one_thread()
    def score(
        self, queries: Sequence[Query], candidates: Sequence[Sequence[Sequence[Splice]]]
    ) -> list[list[Score]]:
        """Each edit is judged in the window where it starts. All is NaN if it changes no token there."""
        scores = [[Score()] * len(edits) for edits in candidates]
        if self.model is None:
            return scores
        wanted: dict[tuple[int, range], dict[Script, list[int]]] = {}
        for at, (query, edits) in enumerate(zip(queries, candidates, strict=True)):
            for index, splices in enumerate(edits):
                if seen := _in_view(query, splices):
                    wanted.setdefault((at, seen[0]), {}).setdefault(seen[1], []).append(index)
        readings = self._read([(queries[at], span) for at, span in wanted])
        steps: list[list[list[Step]]] = [
            [self.model.steps(script, reading.source) for script in scripts]
            for reading, scripts in zip(readings, wanted.values(), strict=True)
        ]
        groups = list(wanted.items())
        for model, batch, memory in self._batches(readings, [sum(map(len, scripts)) for scripts in steps]):
            with torch.inference_mode():
                chances = model.network.step_likelihoods(
                    memory, Scripts.of([steps[i] for i in batch], model.device)
                )
            each = iter(chances.tolist())
            for index in batch:
                (at, _), scripts = groups[index]
                for script, edits_alike in zip(steps[index], scripts.values(), strict=True):
                    own = [next(each) for _ in script]
                    for edit in edits_alike:
                        scores[at][edit] = readings[index].score(len(own), sum(own), own[0])
        return scores

    def _open_readings(self, queries: Sequence[Query]) -> list[list[_Reading]]:
        spans = [[span for span in q.spans if q.is_open(span)] if self.model else [] for q in queries]
        readings = iter(
            self._read([(q, span) for q, own in zip(queries, spans, strict=True) for span in own])
        )
        return [[next(readings) for _ in own] for own in spans]

    @torch.inference_mode()
    def _read(self, windows: Sequence[tuple[Query, range]]) -> list[_Reading]:
        if (model := self.model) is None:
            return []
        fresh = [(query, span) for query, span in windows if span not in self._readings.setdefault(query, {})]
        encoded = [model.encode(query.window(span)) for query, span in fresh]
        for batch in by_length([len(source.table) for source in encoded], _BATCH_POSITIONS):
            sources = Sources.of([encoded[index] for index in batch], model.device)
            memory = model.network.remember(sources, model.network.encode(sources))
            ends, starts = (chances.tolist() for chances in model.network.first_step(memory))
            for row, index in enumerate(batch):
                (query, span), source = fresh[index], encoded[index]
                no_edit = ends[row] + (math.log(UNEDITED_RATIO) if query.comment is None else 0)
                offset = -math.log(math.exp(no_edit) - math.expm1(ends[row]))
                *inside, at_end = (
                    c * math.exp(offset) for c in starts[row][source.code_start : len(source.table)]
                )
                inside[-1] += at_end
                states = memory.states[row, : len(source.table)].clone()
                self._readings[query][span] = _Reading(span, source, states, inside, no_edit + offset, offset)
        return [self._readings[query][span] for query, span in windows]

    def _batches(
        self, readings: Sequence[_Reading], lengths: Sequence[int] = ()
    ) -> Iterator[tuple[Model, list[int], Memory]]:
        if (model := self.model) is None:
            return
        sizes = [max(len(r.states), lengths[at] if lengths else 0) for at, r in enumerate(readings)]
        for batch in by_length(sizes, _BATCH_POSITIONS):
            with torch.inference_mode():
                sources = Sources.of([readings[index].source for index in batch], model.device)
                known = torch.cat([readings[index].states for index in batch])
                states = known.new_zeros((*sources.present.shape, known.shape[1]))
                states[sources.present] = known
                memory = model.network.remember(sources, states)
            yield model, batch, memory


def _best_edits(query: Query, scripts: list[tuple[Score, Script]], k: int) -> list[Edit]:
    declaration = query.declaration
    edits: list[Edit] = []
    seen = {declaration.words}
    for score, script in sorted(scripts, reverse=True):
        if (
            len(edits) < k
            and not script.opened(declaration.words)
            and (words := script.apply(declaration.words)) not in seen
        ):
            seen.add(words)
            if splices := lay_out(declaration, words):
                edits.append(Edit(splices, score))
    return edits


def _in_view(query: Query, splices: Sequence[Splice]) -> tuple[range, Script] | None:
    words = query.declaration.words
    script = Script.between(words, words_after(query.declaration, splices))
    parts = ((span, script.within(words, span)) for span in query.spans)
    return next(((span, part) for span, part in parts if not part.is_empty), None)
