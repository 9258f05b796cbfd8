"""Nothing that the bot may not show stays in its state."""

import pytest

from bot.gerrit.client import change_path, project_path
from bot.git.repository import Repository
from tests.clones import roundzero
from tests.service.code import CLEAN, PATH, java

PLANTED = "zqxjkvplanted"
SECRET = java(("a", f"bad({PLANTED});"))


def holds_planted(folder):
    """In any file, or in any git object whether or not a ref leads to it."""
    contents = [file.read_bytes() for file in folder.rglob("*") if file.is_file()]
    repositories = [Repository(objects.parent) for objects in folder.rglob("objects")]
    contents += [repository.run("cat-file", "--batch", "--batch-all-objects") for repository in repositories]
    return any(PLANTED.encode() in content for content in contents)


def deny_read(site, project):
    rights = {"read": {"rules": {"global:Anonymous-Users": {"action": "BLOCK"}}}}
    site.admin.gerrit.post(f"{project_path(project)}/access", {"add": {"refs/*": {"permissions": rights}}})


def test_a_private_change_is_never_read_even_if_the_bot_is_its_reviewer(bot, owner):
    private = owner.push_change(
        bot.project, {PATH: SECRET}, PLANTED, options=["private", f"r={bot.user.email}"]
    )
    owner.say(private, "/roundzero suggest")
    public = owner.push_change(bot.project, {PATH: CLEAN})
    bot.poll()

    messages = owner.gerrit.change(private.project, private.number, ["MESSAGES"]).messages
    assert {message.author.id for message in messages} == {owner.id}
    assert len(bot.posts(public)) == 1
    assert not holds_planted(bot.state)
    asked = [request.path for request in bot.proxy.requests if f"~{private.number}" in request.path]
    assert not any("comments" in path or "MESSAGES" in path for path in asked)
    outcome = roundzero("review", private.number, "--config", bot.path, "--post")
    assert outcome.status == 2
    assert "private" in outcome.err


@pytest.mark.parametrize("how", ["private", "deleted", "unreadable", "hidden"])
def test_a_reviewed_change_that_is_withdrawn_leaves_the_state(bot, owner, site, how):
    other = site.add_project(f"{bot.project}-other")
    bot.configure(
        bot={"projects": f"{bot.project}, {other}" if how in ("unreadable", "hidden") else bot.project}
    )
    pushed = owner.push_change(bot.project, {PATH: SECRET})
    bot.poll()
    assert bot.comments(pushed)
    assert holds_planted(bot.state)

    if how == "private":
        owner.gerrit.post(f"{change_path(bot.project, pushed.number)}/private")
    elif how == "deleted":
        site.admin.gerrit.delete(change_path(bot.project, pushed.number))
    elif how == "hidden":
        site.admin.gerrit.put(f"{project_path(bot.project)}/config", {"state": "HIDDEN"})
    else:
        deny_read(site, bot.project)
    bot.poll()
    assert not holds_planted(bot.state)


def test_a_deleted_comment_leaves_the_state(bot, owner, reviewer, site):
    pushed = owner.push_change(bot.project, {PATH: CLEAN})
    comment = reviewer.comment(pushed, PATH, 3, f"The password is {PLANTED}.")
    bot.poll()
    assert holds_planted(bot.state)

    site.admin.gerrit.post(f"{pushed.path}/comments/{comment}/delete")
    bot.poll()
    assert not holds_planted(bot.state)
