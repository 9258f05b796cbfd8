import math

import numpy as np
import pytest
from sklearn.metrics import f1_score

from models.rounds import metrics
from models.rounds.fitting import calibrate, grow_trees, leaves_of
from models.rounds.paper.graphs import CENTRALITIES, Collaboration, centralities
from models.rounds.paper.method import information_gains, smote
from models.rounds.paper.patch_facts import patch_facts_of
from models.rounds.paper.skipgram import Embeddings
from models.rounds.paper.subject import folds_of, less_active_half
from models.rounds.scorer import Scorer
from models.rounds.training import examples_of
from tests.rounds.histories import past_of, patch, tangle


def test_scores_and_attributions_equal_lightgbms():
    random = np.random.default_rng(0)
    rows = random.normal(size=(800, 12)).round(1)
    booster = grow_trees(rows, rows[:, 0] * rows[:, 1] + np.abs(rows[:, 2]) + rows[:, 3])
    scorer = Scorer([0.0] * 12, [1.0] * 12, [0.0] * 12, 0.0, leaves_of(booster))
    assert scorer.scores(rows) == pytest.approx(booster.predict(rows))
    for row, theirs in zip(rows[:20], booster.predict(rows[:20], pred_contrib=True), strict=True):
        assert scorer.attributions(row) == pytest.approx(theirs[:-1], abs=1e-9)


def test_calibration_recovers_the_chances_and_flags_the_rare_class_early():
    random = np.random.default_rng(0)
    scores = random.normal(size=20_000)
    more = random.random(len(scores)) < 1 / (1 + np.exp(-scores))
    long = more & (random.random(len(scores)) < 1 / (1 + np.exp(3 - scores)))
    fitted = calibrate(scores, more + long.astype(int), np.ones(len(scores)))
    assert (*fitted.rework, *fitted.long) == pytest.approx((1, 0, 1, -3), abs=0.15)
    assert fitted.least_long < 0.3


def test_metrics_match_worked_cases():
    truth, chosen = [0, 0, 1, 1, 2, 0], [0, 1, 1, 0, 1, 0]
    assert metrics.macro_f1(truth, chosen) == pytest.approx(f1_score(truth, chosen, average="macro"))
    assert metrics.calibration_error([0, 0, 0, 1], [(0.95, 0.05, 0)] * 4) == pytest.approx(0.2)
    assert metrics.log_loss([1], [(0.5, 0.25, 0.25)]) == pytest.approx(math.log(4))


def test_folds_train_only_on_what_was_merged_before_their_block():
    examples = examples_of("shop", past_of(tangle(130)))
    folds = folds_of(examples)
    assert len(folds) == 5
    assert np.ptp([fold.test.sum() for fold in folds]) <= 1
    for fold in folds:
        assert examples.closed[fold.train].max() < examples.created[fold.test].min()
    assert less_active_half(list("aabaca" + "dd")).tolist() == [0, 0, 1, 0, 1, 0, 1, 1]


def test_information_gain_is_zero_for_noise():
    classes = np.arange(400) % 2
    rows = np.column_stack([classes, np.random.default_rng(0).random(400), np.ones(400)])
    assert information_gains(rows, classes) == pytest.approx([1, 0, 0])


def test_smote_fills_a_class_with_points_between_its_members():
    rows = np.array([[9.0, 9]] * 10 + [[0, 0], [1, 2]])
    more, classes = smote(rows, np.array([0] * 10 + [2] * 2))
    made = more[12:]
    assert np.bincount(classes).tolist() == [10, 0, 10]
    assert np.allclose(made[:, 1], 2 * made[:, 0])
    assert ((made[:, 0] > 0) & (made[:, 0] < 1)).all()


def test_words_in_like_contexts_get_like_vectors():
    messages = [("fix", noun, "crash") for noun in ("parser", "lexer")]
    messages += [("bump", noun, "version") for noun in ("guava", "junit")]
    parser, lexer, guava, unknown = Embeddings.fit(messages * 2000).of(
        [["parser"], ["lexer"], ["guava"], ["?"]]
    )
    assert np.linalg.norm(parser - lexer) < np.linalg.norm(parser - guava)
    assert not unknown.any()
    assert Embeddings.fit([(), ("once",)]).of([("once",)]).shape == (1, 32)


def test_centralities_follow_reviews_and_shared_files():
    changes = [Collaboration("a", ("b",), ((1,),)), Collaboration("b", ("c",), ((2,),))]
    places = {
        person: dict(zip(CENTRALITIES, row, strict=True)) for person, row in centralities(changes).items()
    }
    assert (places["b"]["direct_betweenness"], places["b"]["shared_betweenness"]) == (0.5, 1)
    assert (places["a"]["shared_betweenness"], places["a"]["shared_degree"]) == (0, 0.5)


def test_path_levels_count_from_the_file_upwards():
    facts = patch_facts_of(
        patch({"a/x/One.py": 1, "a/y/Two.py": 1, "Three.py": 1}, "Fixing it\n\nChange-Id: I1")
    )
    assert facts.level_sizes[:4] == (3, 2, 1, 0)
    assert facts.stems == ("fix", "it")
