import numpy as np

from models.revise.gate import Gate, Trial
from models.revise.ranker import Finalists, fit_ranker


def trials(confidence, made, count, *, changes=None):
    return [
        Trial(confidence, n < made, (str(confidence), n % (changes or count)), False) for n in range(count)
    ]


def test_the_threshold_is_the_lowest_that_keeps_the_promise():
    gate = Gate.of(trials(0.9, 90, 100) + trials(0.4, 40, 100) + trials(0.3, 20, 200))
    assert [gate.threshold(precision) for precision in (0.5, 0.8, 0.95)] == [0.4, 0.8, None]


def test_the_bound_decides_and_not_the_share():
    assert Gate.of(trials(0.6, 7, 12)).threshold(0.5) is None
    assert Gate.of(trials(0.6, 700, 1200)).threshold(0.5) is not None


def test_many_edits_in_a_few_changes_show_nothing():
    assert Gate.of(trials(0.9, 500, 500, changes=3)).threshold(0.5) is None


def test_sure_edits_carry_no_hopeless_ones():
    assert Gate.of(trials(0.99, 500, 500) + trials(0.01, 0, 100)).threshold(0.5) == 0.5


def test_the_threshold_stays_above_trials_that_failed():
    assert 0.7 < Gate.of(trials(0.9, 90, 100) + trials(0.7, 0, 200)).threshold(0.5) < 0.71


def shortlists(random, count, chance, *, shown=False):
    for number in range(count):
        odds = random.normal(size=1)
        made = random.random(1) < chance(odds)
        yield Finalists(
            odds, np.zeros((1, 1), np.float32), made, np.array([shown]), [""], (str(shown), number), 1
        )


def test_confidence_is_calibrated_on_edits_that_the_bot_did_not_show():
    random = np.random.default_rng(0)
    unseen = shortlists(random, 2000, lambda odds: 1 / (1 + np.exp(1 - 2 * odds)))
    ranker, tried = fit_ranker([*unseen, *shortlists(random, 2000, lambda odds: 0.95, shown=True)])
    confidences = ranker.confidences(np.array([-0.5, 0.5, 1.5]), np.zeros((3, 1), np.float32))
    assert np.allclose(confidences, [0.12, 0.5, 0.88], atol=0.05)
    assert sum(trial.shown for trial in tried) == 2000
