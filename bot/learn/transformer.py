"""Trains the Transformer on the examples of several sources."""

import hashlib
import logging
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import msgspec
import torch

from bot.cache import Cache
from bot.learn.allocator import keep_freed_memory
from bot.learn.examples import mine_examples
from bot.learn.workers import share, worker_count
from bot.progress import progress
from bot.source import Source
from models.bundle import Trained
from models.revise.transformer.example import Example
from models.revise.transformer.model import Model
from models.revise.transformer.sizing import choose_size, learn_vocabulary
from models.revise.transformer.training import Job, fit, mean_loss

log = logging.getLogger(__name__)
_MIN_EXAMPLES = 20
_PARENT_PACE = 0.25  # A small project should add to what its parent knows, not overwrite it.
_HELD_OUT_SHARE, _MAX_HELD_OUT = 0.05, 600


def train_transformer(
    sources: Sequence[Source], *, minutes: float, parent_files: Mapping[str, bytes] | None = None
) -> Trained:
    """An interrupted training goes on from its checkpoint when it is started again."""
    by_change = [found for source in sources for found in mine_examples(source) if found] if minutes else []
    return train_on(by_change, minutes, Model.load(parent_files or {}), sources[0].cache)


def train_on(
    by_change: Sequence[list[Example]], minutes: float, parent: Model | None, folder: Path
) -> Trained:
    counts = Counter(example.task for examples in by_change for example in examples)
    if counts.total() < _MIN_EXAMPLES:
        cause = (
            f"history holds only {counts.total()} examples of edited Java"
            if minutes
            else "it was given no time"
        )
        kept = ", so it stays as it was" if parent else ""
        return Trained(
            parent.files() if parent else {}, {}, (f"The Transformer was not trained: {cause}{kept}.",)
        )
    examples, held_out = _split(by_change, min(_HELD_OUT_SHARE * counts.total(), _MAX_HELD_OUT))
    size = choose_size(len(examples), minutes, worker_count())
    checkpoint = _Checkpoint(folder, by_change, (minutes, parent and parent.files()))
    if resumed := checkpoint.read():
        log.warning("Resuming the Transformer's training at %.0f%%.", 100 * resumed["record"]["progress"])
    files = (
        {} if resumed else (parent or Model.new(size.shape, learn_vocabulary(examples, size.pieces))).files()
    )
    job = Job(
        files, examples, held_out, 60 * minutes, size.batch_tokens, _PARENT_PACE if parent else 1, resumed
    )
    share(job)
    keep_freed_memory()
    with progress("Training the Transformer", 1) as report:
        model, record = fit(job, report, checkpoint.write)
    checkpoint.path.unlink(missing_ok=True)

    by_task = {task: found for task in counts if (found := [e for e in held_out if e.task == task])}
    scores = {
        "examples": dict(counts),
        "parameters": model.parameters,
        "device": model.device.type,
        "workers": worker_count(),
        "steps": record.steps,
        "epochs": round(record.epochs, 2),
        "seconds": round(record.seconds, 1),
        "held_out_loss": {task: round(mean_loss(model, found), 3) for task, found in by_task.items()},
    }
    summary = (
        f"The Transformer ({model.parameters / 1e6:.1f}M parameters) trained for {record.seconds:.0f} s on "
        f"{counts['commit']:,} edits from commits, {counts['upload']:,} uploads and "
        f"{counts['comment']:,} comments."
    )
    return Trained(model.files(), scores, (summary,))


def _split(by_change: Sequence[list[Example]], wanted: float) -> tuple[list[Example], list[Example]]:
    """Whole changes are held out, since one change makes the same edit in many places."""
    examples: list[Example] = []
    held_out: list[Example] = []
    for found in random.Random(0).sample(by_change, len(by_change)):
        (held_out if len(held_out) + len(found) <= wanted else examples).extend(found)
    return examples, held_out


class _Checkpoint:
    def __init__(self, folder: Path, by_change: Sequence[list[Example]], settings: object) -> None:
        self.path = folder / "transformer-checkpoint"
        self._cache = Cache(self.path, bytes, ("models/revise/transformer/*.py",))
        self._learned = {_digest(settings), *map(_digest, by_change)}

    def read(self) -> dict[str, Any] | None:
        """History may have grown since. But what has left it, or lies past the cut-off, must go."""
        stored = self._cache.read()
        if not stored or not self._learned.issuperset(msgspec.msgpack.decode(stored["learned"])):
            return None
        checkpoint: dict[str, Any] = torch.load(BytesIO(stored["state"]), "cpu", weights_only=True)
        return checkpoint

    def write(self, checkpoint: dict[str, Any]) -> None:
        torch.save(checkpoint, state := BytesIO())
        self._cache.write({"learned": msgspec.msgpack.encode(self._learned), "state": state.getvalue()})


def _digest(value: object) -> bytes:
    return hashlib.blake2b(msgspec.msgpack.encode(value), digest_size=12).digest()
