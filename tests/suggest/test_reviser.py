import json
from itertools import combinations

import pytest

from bot.demo.history import generate
from bot.git.diffs import load_patch
from bot.git.repository import Repository
from bot.learn.revise import train_revise
from bot.source import Source
from models.bundle import Bundle
from models.findings import DEFAULT_PRECISION
from models.java.file import JavaFile
from models.java.splice import LineEdit, apply_line_edits
from models.patch import Upload
from models.revise.fingerprint import fingerprint
from models.revise.reviser import Reviser
from tests.clones import Clone
from tests.suggest.reviews import PATH, comment_on, first_upload, method


@pytest.fixture(scope="module")
def bundle(demo_model):
    return Bundle.load(demo_model)


def applied(text, suggestion):
    edit = LineEdit(suggestion.start_line, suggestion.end_line, suggestion.replacement)
    return apply_line_edits(text.encode(), [edit]).decode()


def test_the_habits_of_a_history_are_suggested_on_upload(bundle, demo_repo):
    patch = load_patch(Repository(demo_repo), "HEAD")
    suggestions = bundle.reviser.on_upload(Upload(bundle.manifest.projects[0].name, patch, None, 2**31), 10)
    sure = [s for s in suggestions if s.confidence >= bundle.reviser.threshold("upload", 0.25)]
    assert {"add-braces", "add-final"} <= {s.kind for s in sure}
    assert any(".isEmpty()" in s.replacement for s in sure)
    assert [s.confidence for s in suggestions] == sorted((s.confidence for s in suggestions), reverse=True)
    for one, other in combinations(suggestions, 2):
        assert one.path != other.path or one.end_line < other.start_line or other.end_line < one.start_line
    for s in suggestions:
        assert s.original == patch.java[s.path].after.lines(s.start_line, s.end_line)
        assert s.why and s.fingerprint and "\n" not in s.why
    assert any(s.precedent for s in sure)


def test_the_gate_keeps_its_word_on_held_out_history(bundle):
    for trigger, precision in DEFAULT_PRECISION.items():
        scores = bundle.manifest.scores["revise"][trigger]
        assert scores["made"] / scores["posted"] >= scores["least_precision"] >= precision
        assert bundle.reviser.threshold(trigger, precision) == scores["threshold"]
        assert bundle.reviser.threshold(trigger, 1) is None


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_fix_changes_its_bytes_and_no_others(bundle, line_end):
    text = "// 漢字の見出し\n" + method('s = "😀"; foo();').replace("    ", "\t")
    comment = comment_on(text, "foo()", "`s.notify()`")
    text = text.replace("\n", line_end)
    best = bundle.reviser.on_comment(first_upload(text), comment, 5)[0]
    wanted = text.replace("foo()", "s.notify()")
    assert wanted in [applied(text, s) for s in (best, *best.alternatives)]
    assert best.precedent is None  # The bundle knows another project.


def test_no_fix_for_a_comment_that_has_one_or_lies_past_the_end(bundle):
    text = method("if (a > 0) use(a);")
    upload = first_upload(text)
    assert bundle.reviser.on_comment(upload, comment_on(text, "if", "Please add braces."), 5)
    assert not bundle.reviser.on_comment(upload, comment_on(text, "if", "```suggestion\nx();\n```"), 5)
    assert not bundle.reviser.on_comment(upload, comment_on(text, "if", "Braces.", line=99, range=None), 5)


def test_a_fingerprint_survives_moves_and_widening():
    text = method("use(a);\nlog(s);")
    file, moved = JavaFile(text.encode()), JavaFile(f"\n{text}".encode())
    deletion = fingerprint(file, PATH, LineEdit(5, 5, ""))
    assert deletion == fingerprint(moved, PATH, LineEdit(6, 6, ""))
    assert deletion == fingerprint(file, PATH, LineEdit(5, 6, file.lines(6, 6)))
    assert deletion == fingerprint(file, PATH, LineEdit(4, 5, file.lines(4, 4)))
    assert deletion != fingerprint(file, PATH, LineEdit(6, 6, ""))
    assert deletion != fingerprint(
        JavaFile(text.replace("void f", "void g").encode()), PATH, LineEdit(5, 5, "")
    )


def test_a_history_without_java_posts_nothing_and_says_so(tmp_path):
    clone = Clone(tmp_path / "repo")
    clone.commit({"tool.py": "print()\n"})
    trained = train_revise([Source.read("tool", clone.repository, tmp_path / "cache")], minutes=0)
    reviser = Reviser.load(trained.files)
    assert reviser.threshold("upload", 0.25) is reviser.threshold("comment", 0.5) is None
    assert sum("nothing is posted unasked" in sentence for sentence in trained.summary) == 2
    text = method("if (a > 0) use(a);")
    assert (
        reviser.on_comment(first_upload(text), comment_on(text, "if", "Braces."), 1)[0].kind == "add-braces"
    )


def test_a_short_history_shows_no_precision_but_learns_from_a_parent(tmp_path, bundle):
    source = Source.read("young", generate(tmp_path / "repo", changes=20, seed=3), tmp_path / "cache")
    alone, child = (train_revise([source], minutes=0, parent=parent) for parent in (None, bundle))
    assert json.loads(json.dumps(alone.scores))["comment"]["threshold"] is None
    text = method("if (a > 0)\n    return;")
    upload, comment = first_upload(text), comment_on(text, "if (a > 0)", "Please add braces.")
    lone, taught = (
        Reviser.load(trained.files).on_comment(upload, comment, 1)[0] for trained in (alone, child)
    )
    assert taught.kind == "add-braces"
    assert taught.confidence > lone.confidence
