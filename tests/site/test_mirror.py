from pathlib import Path

import pytest

from bot.gerrit.client import Gerrit, change_path, project_path
from bot.gerrit.errors import NotFound, Unavailable
from bot.git import mirror as mirror_module
from bot.git.history import change_ref, meta_tips
from bot.git.mirror import HiddenRefs, Mirror
from bot.settings import GerritSettings

SECRET = "the-planted-secret"


@pytest.fixture
def mirror(bot_user, project, tmp_path):
    return Mirror(bot_user.gerrit, project, tmp_path / "state")


def holds(mirror, text):
    objects = mirror.repository.run("cat-file", "--batch-all-objects", "--batch")
    files = (path.read_bytes() for path in mirror.folder.rglob("*") if path.is_file())
    return any(text.encode() in data for data in (objects, *files))


def grant(site, project, ref, permission, group, action="ALLOW"):
    rules = {"rules": {group: {"action": action}}}
    site.admin.gerrit.post(
        f"{project_path(project)}/access", {"add": {ref: {"permissions": {permission: rules}}}}
    )


def make_private(owner, pushed):
    owner.gerrit.post(f"{change_path(pushed.project, pushed.number)}/private")


@pytest.mark.parametrize("by_name", [100, 0])
def test_private_changes_are_never_fetched(site, owner, bot_user, project, mirror, monkeypatch, by_name):
    monkeypatch.setattr(mirror_module, "_CHANGES_FETCHED_BY_NAME", by_name)
    monkeypatch.setattr("bot.gerrit.client._CHANGES_ASKED_SINGLY", by_name)
    grant(site, project, "refs/*", "read", "global:Registered-Users")
    public = owner.push_change(project, {"A": "public"})
    private = owner.push_change(project, {"A": SECRET}, SECRET, options=["private"])
    assert mirror.offered() == 2  # Git would hand it over.

    assert not mirror.sync() and mirror.fetch_change(private.number) is None
    assert [change.number for change in mirror.source().changes] == [public.number]
    assert mirror.withdrawals == 0 and not holds(mirror, SECRET) and not holds(mirror, bot_user.password)
    assert mirror.repository.text("symbolic-ref", "HEAD") == "refs/heads/main"
    assert Path("state").stat().st_mode & 0o077 == 0

    requests = bot_user.gerrit.requests
    assert not mirror.sync() and bot_user.gerrit.requests == requests
    owner.gerrit.delete(f"{change_path(project, private.number)}/private")
    assert not mirror.sync() and len(mirror.source().changes) == 2


def test_the_footer_catches_a_change_that_turns_private_meanwhile(site, owner, project, mirror, monkeypatch):
    grant(site, project, "refs/*", "read", "global:Registered-Users")
    private = owner.push_change(project, {"A": SECRET}, options=["private"])
    monkeypatch.setattr(mirror.site, "public_changes", lambda _, numbers: set(numbers))
    assert mirror.fetch_change(private.number) is None
    assert mirror.withdrawals == 1 and not holds(mirror, SECRET)


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("way", ["private", "deleted", "comment deleted"])
def test_what_is_withdrawn_is_purged(site, owner, reviewer, bot_user, project, mirror, way, whole):
    kept = owner.push_change(project, {"A": "kept"})
    pushed = owner.push_change(project, {"A": "a" if way == "comment deleted" else SECRET})
    comment = reviewer.comment(pushed, "A", 1, SECRET)
    bot_user.say(pushed, "As a CC, the bot goes on seeing it.")
    mirror.sync()
    mirror.source()
    assert holds(mirror, SECRET)

    if way == "private":
        make_private(owner, pushed)
    elif way == "deleted":
        site.admin.gerrit.delete(change_path(project, pushed.number))
    else:
        site.admin.gerrit.post(f"{pushed.path}/comments/{comment}/delete", {"reason": "leak"})
    mirror.sync() if whole else mirror.fetch_change(pushed.number)
    assert mirror.withdrawals == 1 and not holds(mirror, SECRET)
    assert [c.number for c in mirror.source().changes] == [kept.number, pushed.number][
        : 1 + ("comment" in way)
    ]
    mirror.repository.run("fsck", "--connectivity-only")


@pytest.mark.parametrize("branch", ["main", "sandbox"])
def test_a_rewritten_branch_is_purged(site, owner, project, mirror, branch):
    before = site.repository(project).resolve("main")
    site.repository(project).run("update-ref", f"refs/heads/{branch}", before)
    owner.push_branch(project, {"A": SECRET}, branch)
    mirror.sync()
    owner.push_commit(project, mirror.repository, f"+{before}", f"refs/heads/{branch}")
    assert mirror.sync() == (branch == "main") and not holds(mirror, SECRET)


def test_a_proxy_that_finds_nothing_purges_nothing(owner, project, mirror, scripted, monkeypatch):
    pushed = owner.push_change(project, {"A": "a"})
    mirror.sync()
    monkeypatch.setattr(mirror, "site", Gerrit(GerritSettings(scripted(lambda _: (404, b"")).url)))
    for update in (mirror.sync, lambda: mirror.fetch_change(pushed.number)):
        with pytest.raises(Unavailable):
            update()
    assert mirror.withdrawals == 0 and len(mirror.source().changes) == 1


def test_a_crash_does_not_save_it_from_the_purge(owner, project, mirror, monkeypatch):
    pushed = owner.push_change(project, {"A": SECRET})
    mirror.sync()
    make_private(owner, pushed)
    with monkeypatch.context() as patch:
        patch.setattr(Mirror, "_settle", lambda _: None)
        mirror.sync()
    (mirror.repository.path / "packed-refs.lock").touch()
    assert holds(mirror, SECRET)
    assert mirror.sync() and not holds(mirror, SECRET)


def test_a_project_that_is_closed_to_the_bot_leaves(site, owner, project, mirror, tmp_path):
    owner.push_change(project, {"A": SECRET})
    mirror.sync()
    assert [found.project for found in Mirror.stored(mirror.site, tmp_path / "state")] == [project]
    grant(site, project, "refs/*", "read", "global:Anonymous-Users", "BLOCK")
    with pytest.raises(NotFound, match="has Read on it"):
        mirror.sync()
    assert mirror.withdrawals == 1 and not mirror.repository.path.exists()
    assert not Mirror.stored(mirror.site, tmp_path / "state")


def test_one_change_is_fetched_alone(owner, project, mirror):
    wanted, _ = (owner.push_change(project, {"A": text}) for text in "ab")
    assert mirror.fetch_change(wanted.number).rounds == 1
    owner.push_patch_set(wanted, {"A": "c"})
    assert mirror.fetch_change(wanted.number).rounds == 2
    assert [*meta_tips(mirror.repository)] == [wanted.number] and mirror.withdrawals == 0
    mirror.forget([wanted.number])
    assert not mirror.repository.refs(change_ref(wanted.number, "")) and mirror.withdrawals == 1


def test_hidden_review_refs_are_noticed(site, owner, project, mirror):
    assert not mirror.sync()  # With no changes, none are missing.
    pushed = owner.push_change(project, {"A": "a"})
    site.repository(project).run("config", "uploadpack.hideRefs", "refs/changes/")
    for update in (mirror.sync, lambda: mirror.fetch_change(pushed.number)):
        with pytest.raises(HiddenRefs):
            update()


def test_a_change_that_git_leaves_out_is_not_taken_for_deleted(site, owner, project, mirror):
    old, _ = (owner.push_change(project, {"A": text}) for text in "ab")
    mirror.sync()
    site.repository(project).run("config", "uploadpack.hideRefs", change_ref(old.number, ""))
    assert not mirror.sync() and mirror.fetch_change(old.number) and mirror.withdrawals == 0
