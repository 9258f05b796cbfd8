import pytest
import torch

from models.revise.transformer.batches import Scripts
from models.revise.transformer.beam import search
from models.revise.transformer.grammar import POINTERS, Kind
from models.revise.transformer.layers import attention
from models.revise.transformer.model import Model, best_device
from models.revise.transformer.steps import script_of
from models.revise.transformer.vocabulary import END, UNKNOWN
from tests.transformer.tiny import ending_soon, random_model, remember, windows

MAX_STEPS = 24


@pytest.fixture(params=sorted({"cpu", best_device().type}))
def device(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["script", "whole"])
def model(request, device):
    return random_model(request.param, device)


def beams(model, chosen, k, **options):
    return search(model.network, remember(model, [model.encode(w) for w in chosen]), k, MAX_STEPS, **options)


def uncached(model, window, scripts):
    """Each script's log-likelihood, from one pass over all its steps."""
    memory = remember(model, [model.encode(window)])
    chances = model.network.step_likelihoods(memory, Scripts.of([scripts], model.device))
    return chances.split([len(steps) for steps in scripts])


def all_steps(model, window):
    pieces = [
        (Kind.TAIL if p < model.vocabulary.first_head else Kind.HEAD, p)
        for p in range(1, len(model.vocabulary))
    ]
    kinds = range(Kind.EVERY, Kind.EVERY + POINTERS) if model.network.pointers else ()
    return [
        (Kind.END, END),
        *pieces,
        *((kind, at) for kind in kinds for at in range(len(model.encode(window).table))),
    ]


def same(found, expected):
    assert [h.steps for h in found] == [h.steps for h in expected]
    assert [h.log_likelihood for h in found] == pytest.approx([h.log_likelihood for h in expected], abs=1e-3)


def test_cached_equals_uncached(model):
    for window, found in zip(windows(), beams(model, windows(), 8), strict=True):
        assert len(found) == 8
        for hypothesis, chances in zip(found, uncached(model, window, [h.steps for h in found]), strict=True):
            assert hypothesis.log_likelihood == pytest.approx(float(chances.sum()), abs=1e-3)
            assert hypothesis.first_step == pytest.approx(float(chances[0]), abs=1e-3)


def test_batched_equals_single(model):
    for window, found in zip(windows(), beams(model, windows(), 5), strict=True):
        same(found, beams(model, [window], 5)[0])


def test_lockstep_equals_dropping_beams(model):
    for found, expected in zip(
        beams(model, windows(), 5, lockstep=True), beams(model, windows(), 5, lockstep=False), strict=True
    ):
        same(found, expected)


def test_beam_of_one_is_greedy_and_each_step_sums_to_one(model):
    window = windows()[0]
    options, steps = all_steps(model, window), []
    while (Kind.END, END) not in steps and len(steps) < MAX_STEPS:
        chances = [float(c[-1]) for c in uncached(model, window, [[*steps, option] for option in options])]
        assert float(torch.tensor(chances).exp().sum()) == pytest.approx(1, abs=1e-3)
        banned = {(Kind.TAIL, UNKNOWN), *([] if steps else [(Kind.END, END)])}
        steps.append(
            max((c, option) for c, option in zip(chances, options, strict=True) if option not in banned)[1]
        )
    assert [h.steps for h in beams(model, [window], 1)[0]] == [steps]


def test_even_a_random_model_writes_only_well_formed_scripts(device):
    model = random_model(device=device)
    for window, found in zip(windows(), beams(model, windows(), 200), strict=True):
        assert len(found) == 200
        for hypothesis in found:
            script = script_of(hypothesis.steps, model.encode(window), model.vocabulary)
            edges = [edge for hunk in script.hunks for edge in hunk[:2]]
            assert not script.is_empty
            assert edges == sorted(edges) and all(0 <= edge <= len(window.words) for edge in edges)
            assert all(hunk.size and "" not in window.words[hunk.start : hunk.end] for hunk in script.hunks)
            assert len(dict(script.renames).keys() & window.words) == len(script.renames)
            assert (Kind.TAIL, UNKNOWN) not in hypothesis.steps


def test_nothing_less_likely_than_the_floor_is_returned(model):
    [found] = beams(model, windows()[:1], 6)
    floor = (found[2].log_likelihood + found[3].log_likelihood) / 2
    same(beams(model, windows()[:1], 6, least=floor)[0], found[:3])


def test_reloaded_equals_saved(model):
    reloaded = ending_soon(Model.load(model.files(torch.float32)))
    same(beams(reloaded, windows(), 3)[1], beams(model, windows(), 3)[1])


def test_attention_in_bfloat16_agrees_with_the_fused_kernel():
    noise = torch.Generator().manual_seed(0)
    queries, keys_values, mask = (
        torch.randn(shape, generator=noise) for shape in ((2, 5, 8), (2, 7, 16), (2, 2, 5, 7))
    )
    narrow = attention(queries.bfloat16(), keys_values.bfloat16(), 2, mask.bfloat16())
    assert torch.allclose(narrow.float(), attention(queries, keys_values, 2, mask), atol=0.05)
