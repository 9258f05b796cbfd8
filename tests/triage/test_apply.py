"""`roundzero apply` on a real Gerrit."""

import pytest

from tests.clones import Clone, roundzero
from tests.triage.posts import BRACES, FINAL, OVERRIDE, PATH, SOURCE, post

WITH_FINAL = SOURCE.replace("\tString", "\tfinal String")
WITH_BRACES = SOURCE.replace("0)\n\t\t\tgo();", "0) {\n\t\t\tgo();\n\t\t}")


@pytest.fixture
def pushed(project, owner):
    return owner.push_change(project, {PATH: SOURCE})


@pytest.fixture
def clone(tmp_path, site, pushed):
    clone = Clone(tmp_path / "clone", site.repository(pushed.project).path)
    clone.git("switch", "--detach", pushed.commit)
    clone.git("remote", "set-url", "origin", f"{site.url}/{pushed.project}")
    return clone


def apply(clone, pushed, *options):
    outcome = roundzero("apply", pushed.number, *options, cwd=clone.path / "src")
    assert outcome.status == 0, outcome.err
    return outcome.out, (clone.path / PATH).read_bytes().decode()


def test_fixes_reach_the_working_tree_once(clone, pushed, bot_user):
    post(bot_user, pushed, edits=[FINAL, OVERRIDE, BRACES])
    expected = WITH_BRACES.replace("\tString", "\tfinal String").replace("\tvoid", "\t@Override\n\tvoid")
    out, text = apply(clone, pushed)
    assert text == expected
    assert "Applied 3 of 3" in out
    assert (clone.git("rev-parse", "HEAD"), clone.git("diff", "--cached")) == (pushed.commit, "")
    assert apply(clone, pushed)[1] == expected


def test_in_a_stack_moved_lines_are_found_and_edited_ones_left(clone, pushed, bot_user):
    post(bot_user, pushed, edits=[FINAL, BRACES])
    clone.commit({PATH: "// Top.\n" + SOURCE.replace("😀", "mine")})
    out, text = apply(clone, pushed)
    assert text == "// Top.\n" + WITH_BRACES.replace("😀", "mine")
    assert "Applied 1 of 2" in out
    assert f"--fixup={pushed.commit[:12]}" in out


def test_a_fix_that_was_applied_in_the_browser_comes_home(clone, pushed, bot_user, owner):
    post(bot_user, pushed, edits=[FINAL])
    [comment] = owner.gerrit.comments(pushed.project, pushed.number)
    owner.comment(pushed, PATH, 2, "Fix applied.", reply_to=comment.id)
    post(bot_user, owner.apply_suggestion(pushed, comment), edits=[BRACES])
    assert apply(clone, pushed)[1] == WITH_BRACES.replace("\tString", "\tfinal String")


def test_a_fix_that_the_owner_declined_is_left(clone, pushed, bot_user, owner, caplog):
    post(bot_user, pushed, edits=[FINAL])
    [comment] = owner.gerrit.comments(pushed.project, pushed.number)
    owner.comment(pushed, PATH, 2, "No, a subclass sets it.", reply_to=comment.id)
    assert apply(clone, pushed)[1] == SOURCE
    assert "Left 1 suggestion that the owner answered" in caplog.text
    assert apply(clone, pushed, "--answered")[1] == WITH_FINAL


def test_only_the_bots_fixes_are_taken_unless_asked(clone, pushed, reviewer):
    post(reviewer, pushed, edits=[BRACES])
    reviewer.comment(pushed, PATH, 2, f"Make it final.\n\n```suggestion\n{FINAL[2]}```")
    assert apply(clone, pushed) == (f"No suggestion to apply on change {pushed.number}.\n", SOURCE)
    assert apply(clone, pushed, "--reviewers")[1] == WITH_FINAL


def test_the_same_lines_on_another_branch_are_left(clone, pushed, bot_user):
    post(bot_user, pushed, edits=[FINAL])
    clone.commit({PATH: SOURCE}, parent="main")
    outcome = roundzero("apply", pushed.number, cwd=clone.path)
    assert (outcome.status, clone.git("status", "--short")) == (2, "")
    assert "is not checked out here" in outcome.err


def test_an_unknown_change_gets_one_line(clone):
    outcome = roundzero("apply", 999_999, cwd=clone.path)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert "No change 999999" in outcome.err
