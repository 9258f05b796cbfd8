import json
import os
import pty
import subprocess
import sys

import pytest

from tests.clones import Clone, roundzero

PATH = "src/main/java/shop/Größe Test.java"
SLIP = "        if (orders == null)\n            return 3;\n"
FIXED = "        if (orders == null) {\n            return 3;\n        }\n"
EMPTY = "package shop;\n\nimport java.util.List;\n\npublic class Shop {\n    private int limit;\n}\n"


def with_method(source, name, guard=SLIP):
    body = f"{guard}        return orders.size() * limit;\n"
    method = f"\n    public int {name}(List<String> orders) {{\n{body}    }}\n"
    return source.removesuffix("}\n") + method + "}\n"


SLIPPED = with_method(EMPTY, "count")


@pytest.fixture
def clone(tmp_path, demo_repo, demo_model):
    clone = Clone(tmp_path / "clone", demo_repo)
    clone.git("config", "roundzero.model", str(demo_model))
    clone.commit({PATH: EMPTY})
    return clone


def check(clone, *arguments, folder=""):
    outcome = roundzero("check", "--format", "json", *arguments, cwd=clone.path / folder)
    assert outcome.status == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


def names(result):
    return [method["name"] for method in result["methods"]]


def test_json_from_any_folder_whatever_the_git_settings(clone):
    clone.commit({PATH: SLIPPED})
    (plain,) = check(clone)
    for setting in ("color.ui always", "diff.relative true", "diff.external false", "log.showSignature true"):
        clone.git("config", *setting.split())
    assert check(clone, folder="src/main") == [plain]
    method = {"path": PATH, "name": "count", "start_line": 8, "end_line": 12, "tokens": 30, "bucket": "small"}
    assert plain["methods"] == [method | {"skipped": None}]
    best = plain["suggestions"][0]
    assert (best["path"], best["start_line"], best["end_line"], best["replacement"]) == (PATH, 9, 10, FIXED)
    assert sum(plain["estimate"]["probabilities"]) == pytest.approx(1, abs=0.01)


def test_only_changed_methods_get_suggestions(clone):
    clone.commit({PATH: with_method(SLIPPED, "scan")})
    clone.commit({PATH: with_method(SLIPPED.replace("== null", "!= null"), "scan")})
    (result,) = check(clone)
    assert names(result) == ["count"]
    assert {8 <= s["start_line"] <= s["end_line"] <= 12 for s in result["suggestions"]} == {True}


def test_unreadable_files_are_skipped_with_a_notice(clone, caplog):
    clone.commit(
        {PATH: SLIPPED, "a.png": b"\x89PNG\0", "Old.java": b"class Old { /* \xe9 */ }", "Bad.java": "class {"}
    )
    (result,) = check(clone)
    assert names(result) == ["count"]
    assert "Old.java: not UTF-8" in caplog.text
    assert "Bad.java: not valid Java" in caplog.text


def test_index_working_tree_and_amend_leave_the_repository_alone(clone):
    clone.commit({PATH: SLIPPED})
    clone.write({PATH: with_method(SLIPPED, "scan")})
    clone.git("add", "--all")
    clone.write(
        {PATH: with_method(with_method(SLIPPED, "scan"), "trim"), "New.java": "class New { void f() {} }\n"}
    )
    before = clone.git("count-objects"), (clone.path / ".git/index").read_bytes()
    assert names(*check(clone, "--staged")) == ["scan"]
    assert names(*check(clone, "--staged", "--amend")) == ["count", "scan"]
    assert names(*check(clone, "--worktree")) == ["f", "scan", "trim"]
    assert (clone.git("count-objects"), (clone.path / ".git/index").read_bytes()) == before


def test_a_stack_is_reviewed_commit_by_commit(clone):
    clone.commit({PATH: SLIPPED})
    clone.commit({PATH: "// moved down\n" + with_method(SLIPPED, "scan")})
    assert [names(result) for result in check(clone, "--stack")] == [[], ["count"], ["scan"]]
    (combined,) = check(clone, "HEAD~2..", "-k", "1", "--format", "rdjson")
    assert [d["location"]["range"]["start"]["line"] for d in combined["diagnostics"]] == [10, 16]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_apply_follows_moved_lines_and_keeps_line_ends(clone, end):
    clone.commit({PATH: SLIPPED.replace("\n", end)})
    clone.write({PATH: f"// new\n{SLIPPED}".replace("\n", end)})
    for _ in range(2):
        check(clone, "--apply", "-k", "1")
        assert (
            clone.path / PATH
        ).read_bytes().decode() == f"// new\n{with_method(EMPTY, 'count', FIXED)}".replace("\n", end)


def test_apply_never_overwrites_an_edit(clone):
    clone.commit({PATH: SLIPPED})
    edited = SLIPPED.replace("return 3", "return 4")
    clone.write({PATH: edited})
    assert "differ from the ones reviewed" in roundzero("check", "--apply", "-k", "1", cwd=clone.path).err
    assert (clone.path / PATH).read_text() == edited


def test_apply_asks_on_a_terminal(clone):
    clone.commit({PATH: with_method(SLIPPED, "scan")})
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\ny\n")
    subprocess.run(["roundzero", "check", "--apply", "-k", "2"], cwd=clone.path, stdin=terminal, check=True)
    text = (clone.path / PATH).read_text()
    assert (text.count(SLIP), text.count(FIXED)) == (1, 1)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_fixes_in_rdjson_and_sarif_make_the_edit(clone, end):
    source = SLIPPED.replace("\n", end)
    clone.commit({PATH: source})
    (rdjson,), (sarif,) = (check(clone, "-k", "1", "--format", name) for name in ("rdjson", "sarif"))
    (fix,) = rdjson["diagnostics"][0]["suggestions"]
    assert fix == {
        "range": {"start": {"line": 9, "column": 1}, "end": {"line": 11, "column": 1}},
        "text": FIXED.replace("\n", end),
    }
    (change,) = sarif["runs"][0]["results"][0]["fixes"][0]["artifactChanges"]
    assert change["artifactLocation"]["uri"] == "src/main/java/shop/Gr%C3%B6%C3%9Fe%20Test.java"
    region = {"startLine": 9, "startColumn": 1, "endLine": 11, "endColumn": 1}
    assert change["replacements"] == [{"deletedRegion": region, "insertedContent": {"text": fix["text"]}}]


def test_fail_on(clone):
    clone.commit({PATH: with_method(EMPTY, "count", FIXED)})
    assert roundzero("check", "--fail-on", "confident", cwd=clone.path).status == 0
    clone.commit({PATH: with_method(with_method(EMPTY, "count", FIXED), "scan")})
    assert [
        roundzero("check", *flags, cwd=clone.path).status for flags in ([], ["--fail-on", "confident"])
    ] == [0, 1]


def test_the_hook_lets_through_what_the_bot_would_leave_alone(clone):
    hook = ("check", "--staged", "--fail-on", "confident")
    clone.write({PATH: f"// Generated by a tool. Do not edit.\n{SLIPPED}"})
    clone.git("add", "--all")
    assert roundzero(*hook, cwd=clone.path).status == 0
    clone.git("reset", "--hard")
    clone.git("switch", "--create", "theirs")
    clone.commit({PATH: SLIPPED})
    clone.git("switch", "-")
    clone.git("merge", "--no-ff", "--no-commit", "theirs")
    assert roundzero(*hook, cwd=clone.path).status == 0
    clone.git("merge", "--quit")
    assert roundzero(*hook, cwd=clone.path).status == 1


def test_text_cannot_steer_the_terminal(clone):
    clone.commit({PATH: SLIPPED}, "Fix [red]it\x1b[2J")
    out = roundzero("check", cwd=clone.path).out
    assert "Fix [red]it" in out
    assert "\x1b" not in out
    assert "+         if (orders == null) {" in out


def test_says_when_the_bundle_is_a_stranger_or_stale(tmp_path, demo_model, caplog, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2099-01-01T00:00:00Z")
    other = Clone(tmp_path / "other")
    other.commit({PATH: SLIPPED})
    assert names(*check(other, "--model", demo_model)) == ["count"]
    assert "never saw this project" in caplog.text
    assert "stale" in caplog.text


def test_without_java_torch_is_not_loaded(clone):
    clone.commit({"notes.txt": "x"})
    script = "import sys; from bot.cli.main import run; sys.exit(run(['check']) or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=clone.path, check=True)
