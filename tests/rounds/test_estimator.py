import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from msgspec.structs import replace as altered

from models.errors import UserError
from models.findings import ROUNDS, Estimate
from models.patch import Upload
from models.rounds.estimator import Estimator
from models.rounds.passed import after_rounds
from models.rounds.training import inherited_examples, train_estimator
from models.rounds.wording import chances, headline
from tests.rounds.histories import HOUR, before, estimator_of, past_of, patch, tangle, train, upload_of

HISTORY = tangle(300)
NOW = HISTORY[-1][0].created + 200 * HOUR
SMALL = {"src/1/F1.java": 1}
LARGE = {f"src/{n % 4}/F{n}.java": 90 for n in range(9)}


@pytest.fixture(scope="module")
def trained():
    return train(HISTORY)


@pytest.fixture(scope="module")
def estimator(trained):
    return Estimator.load(trained.files)


def local(files, message="Fix the parser", project="shop", owner="1@site", **commit):
    return Upload(project, patch(files, message, **commit), owner, NOW)


def test_it_learns_that_size_matters_and_says_so(trained, estimator):
    small, large = estimator.estimate(local(SMALL)), estimator.estimate(local(LARGE))
    assert (small.rounds, large.rounds) == ("1", ">6")
    assert sum(large.probabilities) == pytest.approx(1)
    assert small.reasons[0].text.startswith("1 line added in 1 file; the usual change here adds ")
    assert small.reasons[0].weight < 0 < large.reasons[0].weight
    assert small.reasons[0].advice is None
    assert "split" in large.reasons[0].advice
    assert "test" in large.reasons[0].advice
    assert trained.scores["top_features"][0]["feature"] == "size"
    assert trained.scores["held_out"]["macro_f1"] > trained.scores["held_out"]["majority_macro_f1"] + 0.2


def test_a_change_with_a_test_is_not_told_to_add_one(estimator):
    reason = estimator.estimate(local(LARGE | {"src/test/FTest.java": 5})).reasons[0]
    assert "test" not in reason.advice


def test_no_reason_tells_of_the_owners_record(estimator):
    past = past_of(HISTORY)
    told = [estimator.estimate(upload_of(*pair), past).reasons for pair in HISTORY[200:]]
    assert max(map(len, told)) <= 4
    assert {reason.feature for reasons in told for reason in reasons}.isdisjoint({"record", "reviewers"})


def test_an_unwritten_message_counts_as_a_plain_one(estimator):
    staged, plain = estimator.estimate(local(LARGE, "")), estimator.estimate(local(LARGE))
    assert staged.probabilities == pytest.approx(plain.probabilities, abs=0.1)
    assert not any("message" in f"{reason.text} {reason.advice}" for reason in staged.reasons)


@pytest.mark.parametrize("stranger", [{"project": "other"}, {"owner": None}, {"owner": "99@site"}])
def test_strangers_get_an_estimate(estimator, stranger):
    large = estimator.estimate(local(LARGE, **stranger))
    assert large.probabilities[0] < 0.2 < estimator.estimate(local(SMALL, **stranger)).probabilities[0]
    assert ("here" in large.reasons[0].text) == ("project" not in stranger)


def test_a_local_commit_that_was_uploaded_is_estimated_as_that_change(estimator):
    change, first = HISTORY[250]
    assert estimator.estimate(Upload("shop", first, None, NOW)) == estimator.estimate(
        upload_of(change, first)
    )


def test_later_patch_sets_only_rule_out_passed_classes(estimator):
    past = past_of(HISTORY)
    change, first = next(pair for pair in HISTORY[200:] if pair[0].rounds > 6)
    opening = estimator.estimate(upload_of(change, first), past)
    second, seventh = (
        estimator.estimate(Upload.of("shop", change, change.patch_sets[n], patch(SMALL)), past)
        for n in (1, 6)
    )
    _, few, many = opening.probabilities
    assert second.probabilities == pytest.approx((0, few / (few + many), many / (few + many)))
    assert second.reasons[0].text == f"in the first patch set, {opening.reasons[0].text}"
    assert (seventh.rounds, seventh.probabilities) == (">6", (0, 0, 1))


def test_training_on_a_history_cut_off_after_the_upload_gives_the_same_estimate():
    change, first = HISTORY[120]
    cut = before(HISTORY[:121], change.created + 1)
    until = HISTORY[100][0].created
    upload = upload_of(change, first)
    assert estimator_of(before(cut, until)).estimate(upload, past_of(cut)) == estimator_of(
        before(HISTORY, until)
    ).estimate(upload, past_of(HISTORY))


@pytest.mark.parametrize("most_rounds", [1, 6, 12])
def test_fifty_changes_get_a_plain_result_and_no_class_that_never_came(most_rounds):
    trained = train(tangle(50, most_rounds=most_rounds))
    assert trained.scores["held_out"] is None
    assert "rough" in trained.summary[0]
    estimate = Estimator.load(trained.files).estimate(local(LARGE))
    assert trained.scores["classes"][ROUNDS.index(estimate.rounds)]
    assert all(0 < chance < 1 for chance in estimate.probabilities)


def test_too_little_history_is_refused_unless_another_project_lends_its_own(trained):
    young = {"young": past_of(tangle(8, seed=1))}
    with pytest.raises(UserError, match="Too little review history"):
        train_estimator(young, [], personal=True)
    continued = train_estimator(young, inherited_examples(trained.files, but=()), personal=True)
    small, large = (
        Estimator.load(continued.files).estimate(local(f, project="young")) for f in (SMALL, LARGE)
    )
    assert small.probabilities[0] > 0.5 > large.probabilities[0]
    assert not inherited_examples(trained.files, but={"shop"})


def test_an_old_summary_does_not_claim_that_changes_are_still_open():
    history = [
        (altered(change, status_changes=()), first) if change.number > 295 else (change, first)
        for change, first in HISTORY
    ]
    estimator = estimator_of(history[200:])
    stacked = local(LARGE, parent="300/1")
    month_later, year_later = (replace(stacked, created=NOW + hours * HOUR) for hours in (700, 9000))
    assert estimator.estimate(month_later) == estimator.estimate(year_later)
    assert not any("open" in reason.text for reason in estimator.estimate(month_later).reasons)


def test_predicting_imports_no_slow_library():
    code = "import sys, models.rounds.estimator; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "numpy" in loaded.split()
    assert {"torch", "sklearn", "scipy", "lightgbm", "networkx"}.isdisjoint(loaded.split())


def test_each_class_is_worded_with_its_own_chance():
    estimate = Estimate(">6", (0.315, 0.44, 0.245), ())
    assert headline(estimate) == "Raised risk of a long review (24% chance of more than 6 rounds)"
    assert chances(estimate) == "1 round 32%, 2 to 6 rounds 44%, more than 6 rounds 24%"
    assert np.sum(after_rounds(Estimate("1", (1.0, 0.0, 0.0), ()), 2).probabilities) == 1
