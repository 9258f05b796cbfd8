"""Whole windows rewritten by either decoder, for comparing the two."""

from collections.abc import Sequence

import torch

from models.java.hunks import opened
from models.revise.transformer.batches import Sources, by_length
from models.revise.transformer.beam import search
from models.revise.transformer.model import Model
from models.revise.transformer.query import Window

_BATCH_POSITIONS = 4096


@torch.inference_mode()
def rewrite(model: Model, windows: Sequence[Window], k: int) -> list[list[tuple[str, ...]]]:
    """The new versions that a beam of k finds, best first, less repeats and those with unmatched brackets."""
    encoded = [model.encode(window) for window in windows]
    versions: list[list[tuple[str, ...]]] = [[] for _ in windows]
    for batch in by_length([len(source.table) for source in encoded], _BATCH_POSITIONS):
        sources = Sources.of([encoded[index] for index in batch], model.device)
        memory = model.network.remember(sources, model.network.encode(sources))
        for index, found in zip(batch, search(model.network, memory, k, model.max_steps), strict=True):
            old = windows[index].words
            distinct = dict.fromkeys(model.revised(hypothesis.steps, encoded[index]) for hypothesis in found)
            versions[index] = [new for new in distinct if new != old and opened(new) == opened(old)]
    return versions
