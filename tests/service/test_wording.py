"""What is written can be read back, and people's text stays text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.gerrit import wording
from bot.gerrit.entities import CommentInfo, CommentRange
from bot.gerrit.posted import is_answer, is_review, parse_estimate, posted_suggestion
from bot.gerrit.posting import with_neighbour
from models.findings import Estimate, Reason, Suggestion
from models.history import BOT_TAG
from models.java.file import JavaFile
from models.java.splice import LineEdit, apply_line_edits

MARKS = ["*", "_", "`", "```suggestion\n", "[a](b)", "\\", "~~", "|", "<script>", "\n", " ", "=", "a", "!"]
hostile = st.lists(st.sampled_from(MARKS), max_size=12).map("".join)
# Gerrit escapes HTML before it reads Markdown.
markdown = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])


@pytest.mark.parametrize(
    ("rounds", "chances"),
    [
        ("1", (0.78, 0.2, 0.02)),
        ("2-6", (0.3, 0.6, 0.1)),
        ("2-6", (0, 0.9, 0.1)),
        (">6", (0.3, 0.46, 0.24)),
        (">6", (0, 0, 1)),
    ],
)
def test_an_estimate_is_read_back(rounds, chances):
    reasons = (Reason("", "14 files in *_test; usually 3.5", 1, "Split it. Or not."), Reason("", "small", -1))
    estimate = Estimate(rounds, chances, reasons)
    review = wording.review_text(text := wording.estimate_text(estimate, [7]), (), True, 2)
    answer = wording.answer_text(text, (), 0, 2)

    assert parse_estimate(f"Patch Set 1:\n\n(2 comments)\n\n{review}") == parse_estimate(answer) == estimate
    assert (is_review(review), is_answer(review), is_review(answer), is_answer(answer)) == (
        True,
        False,
        False,
        True,
    )


@given(hostile, st.text("a `\n\t*", max_size=20).filter(lambda code: code.strip() and "```" not in code))
def test_a_suggestion_is_read_back_whatever_its_reason_holds(why, code):
    suggestion = Suggestion("A.java", 2, 3, f"{code}\n", 0.62, "", why=f"Why {why}.")
    text = wording.suggestion_text(suggestion)
    read = posted_suggestion(
        CommentInfo("id", "A.java", line=3, range=CommentRange(2, 0, 3, 1), message=text, tag=BOT_TAG)
    )

    assert (read.start_line, read.end_line, read.replacement, read.confidence) == (2, 3, f"{code}\n", 0.62)
    assert read.why == " ".join(suggestion.why.split())
    assert text.count("```suggestion\n") == 1


@given(hostile)
def test_text_makes_no_markup_but_code(text):
    [_, inline, _] = markdown.parse(f"Skipped {wording.escape(text)}.")
    assert {token.type for token in inline.children} <= {"text", "code_inline"}


def test_text_names_no_account():
    assert "<GERRIT_ACCOUNT_1>" not in wording.escape("Skipped <GERRIT_ACCOUNT_1>.java")


def test_other_candidates_give_way_to_the_size_limit():
    large = Suggestion("A.java", 1, 1, "x" * 9000 + "\n", 0.5, "")
    small = Suggestion("A.java", 1, 2, "", 0.001, "")
    suggestion = Suggestion(
        "A.java", 1, 1, large.replacement, 0.6, "", why="word " * 9000, alternatives=(large, small)
    )
    text = wording.suggestion_text(suggestion, others=True)

    assert len(text) <= wording.MAX_COMMENT_BYTES
    assert text.count(large.replacement) == 1
    assert text.endswith("Other candidates:\n\nDelete lines 1 to 2 (under 1%).")


@given(st.lists(st.sampled_from(["", "  ", "a();"]), max_size=6), st.booleans())
def test_a_deletion_takes_in_a_line_of_code_and_has_the_same_effect(body, at_top):
    rows = [*body, "gone();", "class A {}"] if at_top else ["class A {}", *body, "gone();"]
    file, line = JavaFile("".join(f"{row}\n" for row in rows).encode()), rows.index("gone();") + 1
    wider = with_neighbour(Suggestion("A.java", line, line, "", 1, ""), file)

    assert wider.replacement.strip()
    edits = LineEdit(line, line, ""), LineEdit(wider.start_line, wider.end_line, wider.replacement)
    assert apply_line_edits(file.source, edits[:1]) == apply_line_edits(file.source, edits[1:])
