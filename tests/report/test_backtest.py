import json

import pytest
from msgspec.structs import replace
from sklearn.metrics import f1_score

from bot.report.backtest import summarize, write_backtest
from bot.report.backtest_data import Gate
from bot.report.examples import diff_lines, pick_examples
from tests.report.backtests import backtest, calibrated_rows, estimate_row, full_backtest, suggestion_row


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def posts(made, of):
    return [suggestion_row(number, number < made) for number in range(of)]


def test_the_summary_follows_from_the_rows(tmp_path):
    write_backtest(full_backtest(), tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    estimates, suggestions = (read_lines(tmp_path / f"{name}.jsonl") for name in ("estimates", "suggestions"))
    assert estimates[0].keys() >= {"change", "rounds", "probabilities", "reasons"}
    assert suggestions[0].keys() >= {
        *("change", "patch_set", "trigger", "posted", "made"),
        *("path", "start_line", "end_line", "replacement", "confidence", "source"),
    }
    for method, field in {"roundzero": "rounds", "paper": "paper", "majority": "majority"}.items():
        score = summary["estimates"]["methods"][method]["macro_f1"]
        expected = f1_score([e["actual"] for e in estimates], [e[field] for e in estimates], average="macro")
        assert score["low"] < score["value"] == pytest.approx(expected)
    posted = [row["made"] for row in suggestions if row["posted"]]
    made = summary["suggestions"]["comment"]["made"]
    assert (made["count"], made["of"]) == (sum(posted), len(posted))
    for point in summary["suggestions"]["upload"]["curve"]:
        above = [
            s for s in suggestions if s["trigger"] == "upload" and s["confidence"] >= point["confidence"]
        ]
        assert (point["made"]["count"], point["made"]["of"]) == (sum(s["made"] for s in above), len(above))


def test_a_method_that_could_not_run_is_not_compared_with(tmp_path):
    write_backtest(backtest([replace(row, paper=None) for row in calibrated_rows(300)]), tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    assert summary["estimates"]["methods"].keys() == {"roundzero", "majority"}
    assert "PMCost paper" not in (tmp_path / "report.html").read_text()


def test_open_and_abandoned_changes_are_listed_but_not_scored(tmp_path):
    rows = [estimate_row(1), estimate_row(2, 3, status="new"), estimate_row(3, 3, status="abandoned")]
    replayed = backtest(rows, [suggestion_row(1, True), suggestion_row(2, None)])
    write_backtest(replayed, tmp_path)
    assert [row["actual"] for row in read_lines(tmp_path / "estimates.jsonl")] == ["1", None, None]
    summary = summarize(replayed)
    assert summary.estimates.confusion == [[1, 0, 0], [0, 0, 0], [0, 0, 0]]
    assert (summary.suggestions["comment"].posted, summary.suggestions["comment"].made.of) == (2, 1)


@pytest.mark.parametrize(
    ("rows", "tones"),
    [
        (calibrated_rows(300), {"good"}),
        (calibrated_rows(300, informed=False), {"unsure", "bad"}),
        (calibrated_rows(30), {"unsure"}),
        ([estimate_row(number) for number in range(200)], {"unsure"}),
        ([estimate_row(number, 1 + number % 2) for number in range(200)], {"bad"}),
        ([], {"unsure"}),
    ],
    ids=["informed", "guessing", "thin", "one class", "always the same answer", "empty"],
)
def test_only_estimates_that_show_skill_turn_the_bot_on(rows, tones):
    verdict = summarize(backtest(rows)).verdict
    assert verdict.tone in tones
    assert verdict.headline.startswith("Turn the bot on") == (tones == {"good"})


@pytest.mark.parametrize(
    ("rows", "label"),
    [
        (posts(30, 50), "Meets the setting"),
        (posts(23, 50), "Under the setting, within chance"),
        (posts(10, 50), "Below the setting"),
        (posts(3, 3), "Too few to judge"),
        ([suggestion_row(1, None)], "Too few to judge"),
        ([suggestion_row(1, True, posted=False)], "Stays silent"),
    ],
)
def test_posts_are_judged_against_the_setting(rows, label):
    assert summarize(backtest(suggestions=rows)).verdict.findings[1].label == label


def test_an_edit_that_recurs_on_later_patch_sets_counts_once():
    held = suggestion_row(1, True, posted=False)
    rows = [
        held,
        replace(held, patch_set=2, posted=True),
        replace(held, patch_set=3),
        replace(held, change=2),
    ]
    scores = summarize(backtest(suggestions=rows)).suggestions["comment"]
    assert (scores.candidates, scores.posted, scores.curve[-1].made.of) == (2, 1, 2)


@pytest.mark.parametrize(("made", "told"), [(40, True), (26, False)])
def test_a_shut_gate_that_held_back_good_edits_is_pointed_out(made, told):
    rows = [replace(row, posted=False) for row in posts(made, 50)]
    text = summarize(backtest(suggestions=rows)).verdict.findings[1].text
    assert (f"authors made {made} of its 50 best" in text) == told


def test_the_headline_names_what_to_leave_off():
    headline = summarize(backtest(calibrated_rows(300), posts(10, 50))).verdict.headline
    assert headline == "Turn the bot on, but without fixes under reviewers' comments."


def test_silence_is_explained():
    gates = {"comment": Gate(0.5, None), "upload": Gate(0.25, None)}
    _, comment, upload = summarize(backtest(gates=gates, java_changes=0)).verdict.findings
    assert "could not show that authors make 50%" in comment.text
    assert upload.text == "No change touched Java."


@pytest.mark.parametrize("generated", [True, False])
def test_generated_history_is_called_so(tmp_path, generated):
    words = write_backtest(backtest(generated=generated), tmp_path)
    for text in (words, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert ("This history is generated" in text) == generated


def test_examples_do_not_flatter():
    rows = [suggestion_row(number, number >= 75, confidence=number / 100) for number in range(100)]
    assert [row.made for row in pick_examples(rows)] == [True] * 2 + [False] * 6


def test_a_diff_loses_only_the_shared_indentation():
    lines = diff_lines("\t\ta\n\n\t\tb\n", "\t\ta\n\n\t\t\tc\n")
    assert lines == [("span", "a"), ("span", ""), ("del", "b"), ("ins", "\tc")]
