from hypothesis import given
from hypothesis import strategies as st

from bot.triage.order import in_order
from tests.triage.rows import LONG, QUICK, row


def order(*rows):
    return [listed.change for listed in in_order(rows)]


def test_quick_wins_come_first():
    assert order(row(1, LONG), row(2, None), row(3, QUICK, insertions=60), row(4, QUICK)) == [4, 3, 2, 1]


def test_a_long_wait_moves_up():
    assert order(row(1, QUICK), row(2, LONG, waiting_days=14)) == [2, 1]


def test_a_huge_change_that_was_forgotten_does_not_bury_todays_work():
    assert order(row(1, LONG, insertions=3000, waiting_days=900), row(2, QUICK)) == [2, 1]


def test_a_stack_stays_together_with_its_parent_first():
    stack = row(5, LONG), row(2, QUICK, parent=5), row(1, QUICK, parent=2)
    assert order(*stack, row(7, QUICK, insertions=30), row(8, LONG)) == [7, 5, 2, 1, 8]


def test_failing_and_voted_changes_stand_apart():
    rows = row(1, group="voted"), row(2, group="failing", parent=1), row(3, LONG, parent=2)
    assert order(*rows) == [3, 2, 1]


def test_changes_that_are_each_others_parent_are_both_listed():
    assert sorted(order(row(1, parent=2), row(2, parent=1))) == [1, 2]


@given(st.data())
def test_in_any_forest_each_change_follows_its_parent_within_its_stack(data):
    numbers = data.draw(st.permutations(range(1, 13)))
    parents = {n: data.draw(st.sampled_from([None, *numbers[:index]])) for index, n in enumerate(numbers)}
    listed = order(*(row(n, parent=parents[n], insertions=data.draw(st.integers(0, 500))) for n in numbers))
    assert sorted(listed) == sorted(numbers)
    stack = []
    for number in listed:
        assert parents[number] in (None, *stack)
        stack = [*stack, number] if parents[number] else [number]
