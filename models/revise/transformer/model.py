"""A network with its vocabulary: how they are stored, and where they run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Self

import msgspec
import safetensors.torch
import torch

from models.revise.transformer.encoding import Encoded, encode, encode_pieces
from models.revise.transformer.network import Network, Shape
from models.revise.transformer.query import Window
from models.revise.transformer.script import Script
from models.revise.transformer.steps import Step, method_steps, script_of, script_steps, text_of
from models.revise.transformer.vocabulary import Vocabulary

_SHAPE, _VOCABULARY, _WEIGHTS = "transformer.json", "transformer.bpe", "transformer.safetensors"


@dataclass(frozen=True)
class Model:
    vocabulary: Vocabulary
    network: Network

    @classmethod
    def new(cls, shape: Shape, vocabulary: Vocabulary, seed: int = 0) -> Self:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            return cls(vocabulary, Network(shape, len(vocabulary), vocabulary.first_head))

    @classmethod
    def load(cls, files: Mapping[str, bytes]) -> Self | None:
        """None where there was nothing to train on."""
        if _WEIGHTS not in files:
            return None
        model = cls.new(msgspec.json.decode(files[_SHAPE], type=Shape), Vocabulary(files[_VOCABULARY]))
        model.network.load_state_dict(safetensors.torch.load(files[_WEIGHTS]))
        return model

    def files(self, dtype: torch.dtype = torch.float16) -> dict[str, bytes]:
        weights = {name: tensor.to("cpu", dtype) for name, tensor in self.network.state_dict().items()}
        return {
            _SHAPE: msgspec.json.encode(self.network.shape),
            _VOCABULARY: self.vocabulary.stored,
            _WEIGHTS: safetensors.torch.save(weights),
        }

    def for_inference(self) -> Self:
        """A CPU decodes no faster in bfloat16, and in float32 an answer does not depend on its batch."""
        device = best_device()
        self.network.to(device, torch.float32 if device.type == "cpu" else fast_dtype(device)).requires_grad_(
            False
        )
        return self

    @property
    def device(self) -> torch.device:
        return self.network.pieces.device

    @property
    def parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.network.parameters())

    @property
    def max_steps(self) -> int:
        return 256 if self.network.shape.whole_method else 32

    def encode(self, window: Window) -> Encoded:
        return (encode_pieces if self.network.shape.whole_method else encode)(window, self.vocabulary)

    def steps(self, script: Script, source: Encoded) -> list[Step]:
        """Only the start of a very long edit, which still teaches where edits begin."""
        steps: Iterator[Step] = (
            method_steps(script.apply(source.words[source.code_start : -1]), self.vocabulary)
            if self.network.shape.whole_method
            else script_steps(script, source, self.vocabulary)
        )
        return list(islice(steps, self.max_steps))

    def revised(self, steps: list[Step], source: Encoded) -> tuple[str, ...]:
        """The window's code after these steps."""
        if self.network.shape.whole_method:
            return text_of(steps, (), self.vocabulary)
        return script_of(steps, source, self.vocabulary).apply(source.words[source.code_start : -1])


def best_device() -> torch.device:
    return (
        torch.device("cuda", torch.cuda.current_device())
        if torch.cuda.is_available()
        else torch.device("cpu")
    )


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32
