import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from bot.report.triage import as_csv, as_json, show_table
from tests.triage.rows import LONG, row


def table(*rows):
    show_table(Console(file=(text := io.StringIO()), width=40, highlight=False), rows)
    return text.getvalue()


def test_a_row_holds_age_size_chances_reason_people_and_an_unbroken_link():
    text = table(row(7, LONG, age_days=3.2), row(8, None, group="failing", parent=7))
    assert "7   3d        +20 -4   10%  60%  30%  Subject 7" in text
    assert "more rounds: 14 files; the usual change here has 3" in text
    assert "reviewed before by First Reviewer, Second Reviewer" in text
    assert "https://review.example.com/c/tools/+/7" in text
    assert "Failing CI (1)\n      8  12h        +20 -4     no estimate  ↳ Subject 8" in text


def test_the_table_shows_markup_and_lets_no_escape_through():
    text = table(row(1, subject="[red]x[/] :smile: \x1b]0;title\x07\x9b2J", owner="\x1b[31m"))
    assert "[red]x[/] :smile: " in text
    assert not set(text) & set("\x1b\x07\x9b")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1+1", "＝1+1"])
def test_a_formula_stays_text_in_every_column(text):
    fields = dict.fromkeys(["subject", "owner", "project", "branch"], text)
    [cells] = csv.DictReader(io.StringIO(as_csv([row(1, reviewed_before_by=(text,), **fields)])))
    assert {cells[name] for name in [*fields, "reviewed_before_by"]} == {f"'{text}"}
    assert (cells["chance_1"], cells["insertions"]) == ("0.8", "20")


@given(st.text())
def test_any_subject_fills_one_cell_and_comes_back_whole_from_json(subject):
    rows = [row(1, None, subject=subject)]
    [cells] = csv.DictReader(io.StringIO(as_csv(rows)))
    assert cells["owner"] == "Owner"
    assert not cells["subject"].lstrip().startswith(tuple("=+-@"))
    assert as_json(rows).isascii()
    assert json.loads(as_json(rows))[0]["subject"] == subject
