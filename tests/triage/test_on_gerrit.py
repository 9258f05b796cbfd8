"""`roundzero triage` on a real Gerrit."""

import json

import pytest

from bot.gerrit.client import change_path, project_path, quoted
from bot.git.repository import Repository
from tests.clones import Clone, roundzero
from tests.triage.posts import SOURCE, post
from tests.triage.rows import LONG, QUICK


@pytest.fixture
def triage(site, reviewer, project, tmp_path):
    """As the reviewer, with a config that has no bot in it. Gives this project's rows by change."""
    config = tmp_path / "mine.ini"
    config.write_text(
        f"[gerrit]\nurl = {site.url}\nusername = {reviewer.name}\npassword = {reviewer.password}\n"
    )

    in_project = (f"project:{quoted(project)}",)

    def run(*arguments, query=in_project):
        outcome = roundzero(
            "triage", "--config", config, "--format", "json", *query, *arguments, cwd=tmp_path
        )
        assert outcome.status == 0, outcome.err
        return {row["change"]: row for row in json.loads(outcome.out) if row["project"] == project}

    return run


def ask(owner, reviewer, pushed):
    owner.gerrit.post(f"{change_path(pushed.project, pushed.number)}/reviewers", {"reviewer": reviewer.name})
    return pushed


def test_by_default_it_lists_what_waits_for_me(triage, project, owner, reviewer, bot_user):
    long, bare, quick = (ask(owner, reviewer, owner.push_change(project, {name: "x\n"})) for name in "abc")
    for option in ("wip", "private"):
        ask(owner, reviewer, owner.push_change(project, {option: "x\n"}, options=[option]))
    owner.push_change(project, {"not for me": "x\n"})
    reviewer.push_change(project, {"my own": "x\n"})
    post(bot_user, long, LONG, reviewers=[reviewer.id])
    post(bot_user, quick, QUICK)
    rows = triage(query=())
    assert list(rows) == [quick.number, bare.number, long.number]
    assert rows[bare.number]["estimate"] is None
    row = rows[long.number]
    assert row["estimate"]["probabilities"] == pytest.approx([0.1, 0.6, 0.3])
    assert row["estimate"]["reasons"][0]["text"] == LONG.reasons[0].text
    assert (row["insertions"], row["owner"], row["reviewed_before_by"]) == (1, "Owner", ["Reviewer"])


def test_an_owner_cannot_post_their_way_to_the_top(triage, project, owner, bot_user, caplog):
    pushed = owner.push_change(project, {"a": "x\n"})
    post(owner, pushed, QUICK)
    post(bot_user, pushed, LONG)
    assert triage()[pushed.number]["estimate"]["rounds"] == ">6"
    assert f"--bot {owner.id}" in caplog.text
    assert triage("--bot", owner.name)[pushed.number]["estimate"]["rounds"] == "1"


def test_a_stack_holds_after_its_parent_is_reworked(triage, project, owner, bot_user):
    parent = owner.push_change(project, {"a": "x\n" * 200})
    child = owner.push_change(project, {"b": "x\n"}, parent=parent.commit)
    post(bot_user, parent, QUICK)
    owner.push_patch_set(owner.push_patch_set(parent, {"a": "y\n" * 200}), {}, "Only reword")
    rows = triage()
    assert [(row["change"], row["parent"]) for row in rows.values()] == [
        (parent.number, None),
        (child.number, parent.number),
    ]
    assert rows[parent.number]["rounds_so_far"] == 2
    assert rows[parent.number]["estimate"]["probabilities"] == pytest.approx([0, 0.9, 0.1])


def test_failing_and_voted_changes_stand_apart(triage, site, project, owner, reviewer):
    values = {"-1": "Fails", " 0": "No score", "+1": "Verified"}
    site.admin.gerrit.put(
        f"{project_path(project)}/labels/Verified", {"values": values, "function": "NoBlock"}
    )
    rule = {"global:Registered-Users": {"action": "ALLOW", "min": -1, "max": 1}}
    rights = {"refs/heads/*": {"permissions": {"label-Verified": {"rules": rule}}}}
    site.admin.gerrit.post(f"{project_path(project)}/access", {"add": rights})
    voted, failing, disliked, reworked = (owner.push_change(project, {name: "x\n"}) for name in "abcd")
    reviewer.vote(voted)
    site.admin.vote(failing, "Verified", -1)
    site.admin.vote(disliked, "Code-Review", -1)
    reviewer.vote(reworked, value=-1)
    owner.push_patch_set(reworked, {"d": "y\n"})
    groups = {number: row["group"] for number, row in triage().items()}
    assert groups == {
        voted.number: "voted",
        failing.number: "failing",
        disliked.number: "ready",
        reworked.number: "ready",
    }


def test_a_bundle_estimates_what_the_bot_has_not(triage, project, owner, bot_user, demo_repo, demo_model):
    demo = Repository(demo_repo)
    root = demo.roots("main")[0]
    owner.push_commit(project, demo, f"+{root}", "refs/heads/main")
    [path, *_] = demo.text("diff-tree", "-r", "--name-only", "--no-commit-id", "main").splitlines()
    posted, bare = (owner.push_change(project, {path: SOURCE}) for _ in range(2))
    post(bot_user, posted, LONG)
    rows = triage("--model", demo_model)
    assert rows[posted.number]["estimate"]["probabilities"] == pytest.approx([0.1, 0.6, 0.3])
    assert sum(rows[bare.number]["estimate"]["probabilities"]) == pytest.approx(1, abs=0.01)
    assert rows[bare.number]["reviewed_before_by"]  # The bundle knows the project under another name.


def test_a_clone_and_gits_credentials_are_enough(site, project, owner, reviewer, tmp_path, monkeypatch):
    ask(owner, reviewer, owner.push_change(project, {"a": "x\n"}, "=1+1 <script> [red]x[/red]"))
    clone = Clone(tmp_path / "clone")
    clone.git("remote", "add", "origin", f"{site.url}/{project}")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert "HTTP password" in roundzero("triage", cwd=clone.path).err
    (tmp_path / ".git-credentials").write_text(
        f"http://{reviewer.name}:{reviewer.password}@127.0.0.1:{site.port}\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    clone.git("config", "--global", "credential.helper", "store")
    expected = {
        "table": "=1+1 <script> [red]x[/red]",
        "csv": "\"'=1+1 <script>",
        "html": "=1+1 &lt;script&gt;",
    }
    for output, text in expected.items():
        assert text in roundzero("triage", "--format", output, cwd=clone.path).out


def test_the_bots_own_config_lists_its_projects(site, project, owner, bot_user, tmp_path):
    pushed = owner.push_change(project, {"a": "x\n"})
    owner.push_change(site.add_project(f"{project}-unwatched"), {"a": "x\n"})
    config = site.write_config(tmp_path / "bot.ini", bot_user, [project])
    outcome = roundzero("triage", "--config", config, "--format", "json", cwd=tmp_path)
    assert [row["change"] for row in json.loads(outcome.out)] == [pushed.number]


def test_a_term_can_start_with_a_minus_and_a_limit_is_told(triage, project, owner, caplog):
    for name, options in {"a": ["wip"], "b": ["hashtag=x"], "c": [], "d": []}.items():
        owner.push_change(project, {name: "x\n"}, options=options)
    assert len(triage("-is:wip", "-hashtag:x")) == 2
    assert len(triage("--limit", 3)) == 3
    assert "Raise --limit" in caplog.text


@pytest.mark.parametrize(("arguments", "cause"), [(["nosuch:operator"], "nosuch"), (["--formt"], "--formt")])
def test_bad_input_gets_one_line(site, tmp_path, arguments, cause):
    outcome = roundzero("triage", "--url", site.url, *arguments, cwd=tmp_path)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err
