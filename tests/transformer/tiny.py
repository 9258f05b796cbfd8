"""Small untrained models, and code for them to read."""

from collections import Counter
from functools import cache

import torch

from models.java.file import JavaFile
from models.java.tokens import token_texts
from models.revise.transformer.batches import Sources
from models.revise.transformer.model import Model
from models.revise.transformer.network import Shape
from models.revise.transformer.query import Query
from models.revise.transformer.vocabulary import Vocabulary

METHODS = [
    "void f() { }",
    'int size(List<Item> items) { if (items.size() == 0) return 0; log("a b"); return items.size(); }',
    "void g(int tmp) { int n = tmp + 1; for (int i = 0; i < n; i++) { h(tmp, i); } }",
]


def method(text):
    return JavaFile(f"class A {{\n    {text}\n}}\n".encode()).methods[0]


def windows():
    queries = [
        *(Query(method(text)) for text in METHODS),
        Query(method(METHODS[2]), None, "Call `tmp` total", (25, 28)),
    ]
    return [query.window(query.spans[0]) for query in queries]


@cache
def vocabulary():
    return Vocabulary.learn(Counter(token_texts(" ".join(METHODS * 4).encode())), 160)


def random_model(whole_method=False, device="cpu"):
    """No layer is left silent, so that each one matters."""
    model = Model.new(Shape(32, 2, 2, 2, whole_method), vocabulary())
    noise = torch.Generator().manual_seed(1)
    for parameter in model.network.requires_grad_(False).parameters():
        parameter.add_(torch.randn(parameter.shape, generator=noise) * 0.2)
    model.network.to(device)
    return ending_soon(model)


def ending_soon(model):
    bias = torch.tensor([8.0, 2, 0], device=model.device)
    model.network.to_kinds.register_forward_hook(lambda _, __, logits: logits + bias)
    return model


def remember(model, encoded):
    sources = Sources.of(encoded, model.device)
    return model.network.remember(sources, model.network.encode(sources))
