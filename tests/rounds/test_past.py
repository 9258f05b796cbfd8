import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.history import Change, PatchSet, StatusChange, Vote
from models.rounds import past as past_module
from models.rounds.features import features_of
from models.rounds.paper.patch_facts import patch_facts_of
from models.rounds.paper.table import Table
from models.rounds.past import Past
from models.rounds.surroundings import Surroundings
from tests.rounds.histories import before, episodes, past_of, patch, tangle


def features(past, number):
    return features_of(Surroundings(past.episodes[number], past))


def paper_row(history, number):
    past = past_of(history)
    facts = {change.number: patch_facts_of(first) for change, first in history}
    return Table.of("shop", past, facts, list(past.episodes.values())).examples.rows[number - 1]


@settings(max_examples=25)
@given(st.integers(0, 99), st.integers(1, 70), st.sampled_from([10, 4000]))
def test_features_do_not_depend_on_anything_after_the_upload(seed, number, window):
    history = tangle(70, seed)
    cut = before(history[:number], history[number - 1][0].created + 1)
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(past_module, "WINDOW", window)
        assert features(past_of(cut), number) == features(past_of(history), number)


@pytest.mark.parametrize("number", [60, 110])
def test_the_papers_features_do_not_either(number):
    history = tangle(130)
    row = paper_row(history, number)
    assert np.array_equal(
        row, paper_row(before(history[:number], history[number - 1][0].created + 1), number)
    )
    assert row[-6:].any()  # The graphs were not empty.


def test_an_update_equals_a_fresh_index_and_leaves_the_old_one_alone():
    history = tangle(80)
    early = before(history, history[50][0].created)
    old = past_of(early)
    moved = [pair for pair in history if pair not in early and pair[0].number != 7]
    assert old.updated(episodes(moved), gone=[7]) == past_of(
        [pair for pair in history if pair[0].number != 7]
    )
    assert old == past_of(early)


def test_a_summary_answers_as_the_whole_history_does(monkeypatch):
    monkeypatch.setattr(past_module, "WINDOW", 30)
    *history, last = tangle(120)
    [episode] = episodes([last])
    whole = past_of(before(history, episode.time + 1))
    summary = Past().updated(whole.summary(episode.time))
    assert len(summary.episodes) < 45
    assert features_of(Surroundings(episode, summary)) == features_of(Surroundings(episode, whole))


def test_reviewers_are_people_who_judged_merged_changes_to_the_files():
    def reviewed(number, path, *votes):
        cast = tuple(Vote(1, person, number * 10, label, 1) for person, label in votes)
        first = PatchSet(1, f"c{number}", "1@s", number * 10, "main")
        merged = (StatusChange("merged", number * 10 + 5),)
        return Change(number, f"I{number}", "1@s", (first,), merged, votes=cast), patch({path: 1})

    past = past_of(
        [
            reviewed(1, "a", ("2@s", "Code-Review"), ("9@s", "Verified")),
            reviewed(2, "a", ("3@s", "Code-Review"), ("1@s", "Code-Review")),
            reviewed(3, "a", ("3@s", "Code-Review")),
            reviewed(4, "b", ("4@s", "Code-Review")),
        ]
    )
    assert past.reviewers_of(["a"], 100) == ["3@s", "2@s"]
    assert past.reviewers_of(["a"], 100, but="3@s") == ["2@s"]
    assert past.reviewers_of(["a"], 25) == ["2@s"]
