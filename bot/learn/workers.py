"""Training under `torchrun`. The first worker runs the command, and the others share its steps."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

lazy import torch
lazy from torch import distributed

from bot.learn.allocator import keep_freed_memory
lazy from models.revise.transformer.training import Job, fit

_PATIENCE = timedelta(days=7)  # The others wait while the first reads and mines.


@contextmanager
def training_group() -> Iterator[bool]:
    """Yields whether this process is to do the command's work. The others have done theirs by then."""
    if worker_count() == 1:
        yield True
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group(
        "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo", timeout=_PATIENCE
    )
    if distributed.get_rank() == 0:
        yield True  # If this fails, torchrun ends the others.
        share(None)
    else:
        while job := share(None):
            keep_freed_memory()
            fit(job)
        yield False
    distributed.destroy_process_group()


def worker_count() -> int:
    return int(os.environ["WORLD_SIZE"]) if "TORCHELASTIC_RUN_ID" in os.environ else 1


def share(job: Job | None) -> Job | None:
    """The first worker's job, on every worker. None sends the others home."""
    carried = [job]
    if distributed.is_initialized():
        distributed.broadcast_object_list(carried, src=0, device=torch.device("cpu"))
    return carried[0]
