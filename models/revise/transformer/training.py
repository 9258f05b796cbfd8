"""The one trainer: bounded by the clock, alone or as one of several workers."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import torch
from msgspec import Struct
from torch import distributed
lazy from torch.nn.parallel import DistributedDataParallel

from models.revise.transformer.example import Example
from models.revise.transformer.feed import Feed
from models.revise.transformer.model import Model, best_device, fast_dtype
from models.revise.transformer.optimizer import Optimizer

_MAX_EPOCHS = 40
_WARM_UP_STEPS = 20
_DECAY_SHARE = 0.7  # The learning rate falls to zero over this last part of the training.
_STEPS_BETWEEN_CHECKS = 50
_PATIENCE = 2  # checks with no better held-out loss
_COOL_DOWN = 0.25  # of the steps so far, once more would only overfit
_HALF_WEIGHT_STEP = 6
_SECONDS_BETWEEN_CHECKPOINTS = 30


@dataclass(frozen=True)
class Job:
    files: Mapping[str, bytes]  # the model to start from
    examples: Sequence[Example]
    held_out: Sequence[Example]
    seconds: float
    batch_tokens: int
    pace: float = 1  # of the full learning rate
    resumed: dict[str, Any] | None = None  # what `save` was given


class Record(Struct):
    """How far a training has come."""

    steps: int = 0
    seconds: float = 0
    epochs: float = 0
    progress: float = 0  # from 0 to 1
    best_loss: float = math.inf
    misses: int = 0
    last_step: int | None = None  # set when overfitting begins

    def advance(self, seconds: float, epochs: float, limit: float) -> None:
        self.steps, self.seconds, self.epochs = self.steps + 1, self.seconds + seconds, self.epochs + epochs
        if self.last_step is not None:
            self.progress += (1 - self.progress) / max(self.last_step - self.steps + 1, 1)
        self.progress = max(self.progress, self.seconds / limit, self.epochs / _MAX_EPOCHS)

    def note_loss(self, loss: float) -> None:
        self.misses = 0 if loss < self.best_loss else self.misses + 1
        self.best_loss = min(self.best_loss, loss)
        if self.misses >= _PATIENCE and self.last_step is None:
            self.last_step = round(self.steps * (1 + _COOL_DOWN))


def fit(
    job: Job,
    report: Callable[[float], None] = lambda progress: None,
    save: Callable[[dict[str, Any]], None] = lambda checkpoint: None,
) -> tuple[Model, Record]:
    """In a process group every worker calls it with the same job, and the first one's clock rules."""
    rank, workers = (
        (distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else (0, 1)
    )
    device = best_device()
    dtype = fast_dtype(device)
    model = Model.load(job.resumed["files"] if job.resumed else job.files)
    assert model is not None
    network = model.network.to(device)
    shared = DistributedDataParallel(network, broadcast_buffers=False) if workers > 1 else network
    optimizer, record = Optimizer(network, dtype), Record()
    if job.resumed:
        optimizer.restore(job.resumed["optimizer"])
        record = Record(**job.resumed["record"])
    feed = Feed(model, job.examples, job.batch_tokens, seed=record.steps * workers + rank)
    checked, saved = (record.steps, record.epochs), record.seconds
    while record.progress < 1:
        started, drawn = time.monotonic(), feed.drawn
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            sources, scripts = feed.next(record.progress)
            chances = shared(sources, scripts)
        # The far end of a long script is seldom predictable, and seldom reached.
        weights = (
            1 if network.shape.whole_method else 1 / (1 + scripts.step[: scripts.length] / _HALF_WEIGHT_STEP)
        )
        (-chances * weights).mean().backward()
        optimizer.step(
            job.pace * min((record.steps + 1) / _WARM_UP_STEPS, 1, (1 - record.progress) / _DECAY_SHARE)
        )
        due = record.steps >= checked[0] + _STEPS_BETWEEN_CHECKS and record.epochs >= checked[1] + 1
        if rank == 0 and due and job.held_out:
            checked = record.steps, record.epochs
            record.note_loss(mean_loss(model, job.held_out))
        record.advance(
            time.monotonic() - started, (feed.drawn - drawn) * workers / len(job.examples), job.seconds
        )
        if workers > 1:
            progress = torch.tensor(record.progress, dtype=torch.float64)
            distributed.broadcast(progress, src=0)
            record.progress = progress.item()
        report(record.progress)
        if record.seconds >= saved + _SECONDS_BETWEEN_CHECKPOINTS and record.progress < 1:
            saved = record.seconds
            save(
                {
                    "files": model.files(torch.float32),
                    "optimizer": optimizer.state(),
                    "record": msgspec.structs.asdict(record),
                }
            )
    return model, record


@torch.no_grad()
def mean_loss(model: Model, examples: Sequence[Example]) -> float:
    """In nats for each example."""
    dtype = fast_dtype(model.device)
    with torch.autocast(model.device.type, dtype, enabled=dtype != torch.float32):
        batches = Feed(model, (), 4096, 0).in_order(examples)
        return -sum(float(model.network(*batch).sum()) for batch in batches) / len(examples)
