"""No review is lost and none is doubled."""

import sqlite3
import threading
from contextlib import closing

import pytest

from benchmarks.service.proxy import Reply, no_fault
from bot.gerrit.errors import Unauthorized
from bot.service import ledger
from bot.service.upkeep import read_project
from bot.service.workspace import Workspace
from models.errors import UserError
from tests.clones import roundzero
from tests.service.code import CLEAN, FLAWED, PATH, java


def lose_reply(request, forward):
    forward(request)


def refuse(request, forward):
    return Reply(500)


def refuse_after_storing(request, forward):
    forward(request)
    return Reply(503)


def deliver_late(request, forward):
    threading.Timer(1, forward, [request]).start()


@pytest.mark.parametrize("fault", [lose_reply, refuse, refuse_after_storing, deliver_late])
def test_a_post_whose_outcome_is_unknown_ends_as_one_review(bot, owner, fault):
    faults = [fault]
    bot.proxy.fault = lambda r, forward: (faults.pop() if r.posts_review and faults else no_fault)(r, forward)
    pushed = owner.push_change(bot.project, {PATH: FLAWED})
    bot.poll()

    assert not faults
    assert len(bot.posts(pushed)) == len(bot.comments(pushed)) == 1
    assert sum(request.posts_review for request in bot.proxy.requests) == (2 if fault is refuse else 1)
    assert [tally.posted for tally in bot.status().outcomes] == [1, 1]


def test_a_lost_ledger_repeats_nothing_and_misses_nothing(bot, owner, reviewer):
    bot.configure(bot={"backlog_days": 0})
    bot.poll()
    before = owner.push_change(bot.project, {PATH: CLEAN})
    reviewer.comment(before, PATH, 3, "Use best.")
    bot.poll()
    bot.lose_state()
    meanwhile = owner.push_change(bot.project, {PATH: FLAWED})
    bot.poll()

    assert (len(bot.posts(before)), len(bot.comments(before)), len(bot.posts(meanwhile))) == (2, 1, 1)


def test_a_patch_set_that_is_outdated_during_its_review_gives_way(bot, owner):
    def upload_during_the_review(request, forward):
        reply = forward(request)
        if request.path.endswith("/comments") and not later:
            later.append(owner.push_patch_set(pushed, {PATH: java(("b", "bad();"))}))
        return reply

    pushed, later = owner.push_change(bot.project, {PATH: FLAWED}), []
    bot.proxy.fault = upload_during_the_review
    bot.poll()

    assert [comment.patch_set for comment in bot.comments(pushed)] == [2]


def test_a_change_that_always_fails_is_parked_and_holds_up_no_other(bot, owner):
    failing = owner.push_change(bot.project, {PATH: java(("a", "crash();"))})
    other = owner.push_change(bot.project, {PATH: FLAWED})
    bot.poll()
    assert len(bot.posts(other)) == 1
    assert not bot.status().failures[0].parked

    for _ in range(7):
        bot.poll()
    shown = roundzero("status", "--config", bot.path).out
    assert f"{bot.project}~{failing.number}: parked after 10 attempts. This is a bug (RuntimeError)" in shown
    assert "Queue: 1 change" in roundzero("status", "--config", bot.path, "--retry").out

    owner.push_patch_set(failing, {PATH: FLAWED})
    bot.poll()
    assert (len(bot.posts(failing)), bot.status().failures) == (1, [])


def test_a_site_with_a_lower_size_limit_gets_the_rest_of_the_review(bot, owner):
    def limit(request, forward):
        return Reply(400, b"Comment size exceeds limit") if b"h" * 2000 in request.body else forward(request)

    bot.proxy.fault = limit
    pushed = owner.push_change(bot.project, {PATH: java(("a", "huge(3000);"), ("b", "bad();"))})
    bot.poll()

    assert [comment.line for comment in bot.comments(pushed)] == [6]
    assert "1 suggestion " in bot.posts(pushed)[0]
    bot.poll()
    assert [tally.posted for tally in bot.status().outcomes] == [1, 1]


def test_a_refused_password_keeps_the_queue(bot, owner):
    bot.proxy.fault = lambda request, forward: Reply(401) if request.posts_review else forward(request)
    pushed = owner.push_change(bot.project, {PATH: FLAWED})
    with pytest.raises(Unauthorized):
        bot.poll()
    assert (bot.status().queue, bot.status().failures) == ({bot.project: 1}, [])

    bot.proxy.fault = no_fault
    bot.poll()
    assert len(bot.posts(pushed)) == 1


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"gerrit": {"password": "wrong"}}, "refused the password"),
        ({"bot": {"projects": "nowhere"}}, "No project that the bot can see"),
        ({"bot": {"model": "nowhere"}}, "none came of the site's history"),
    ],
)
def test_a_bad_setup_gets_one_line(bot, owner, sections, cause):
    owner.push_change(bot.project, {PATH: FLAWED})
    bot.configure(log={"level": "error"}, **sections)
    outcome = roundzero("serve", "--config", bot.path, "--once")

    assert outcome.status == 2
    [line] = outcome.err.splitlines()
    assert cause in line


def test_a_newer_or_damaged_ledger_is_refused(tmp_path):
    ledger.Ledger(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / ledger.FILE)) as database:
        database.execute(f"PRAGMA user_version = {ledger.FORMAT + 1}")
    with pytest.raises(UserError, match="Upgrade roundzero"):
        ledger.Ledger(tmp_path)

    (tmp_path / ledger.FILE).write_text("not a database" * 100)
    with pytest.raises(UserError, match=r"is damaged\. Delete it"):
        ledger.Ledger(tmp_path)


def test_only_its_owner_can_read_the_state(tmp_path):
    (tmp_path / "state").mkdir(mode=0o755)
    ledger.Ledger(tmp_path / "state").close()
    assert (tmp_path / "state").stat().st_mode & 0o777 == 0o700


def test_a_change_that_gerrit_cannot_load_does_not_keep_its_project_from_being_read(bot, owner):
    broken, sound = (owner.push_change(bot.project, {PATH: FLAWED}) for _ in range(2))
    bot.proxy.fault = lambda r, forward: Reply(500) if f"~{broken.number}?" in r.path else forward(r)
    bot.poll()
    assert (len(bot.posts(broken)), len(bot.posts(sound))) == (0, 1)


def test_a_proxy_that_refuses_for_a_while_costs_no_state(bot, owner):
    owner.push_change(bot.project, {PATH: FLAWED})
    bot.poll()
    bot.proxy.fault = lambda request, forward: Reply(403)
    with Workspace(bot.config) as workspace:
        read_project(workspace, bot.project)
    assert [tally.posted for tally in bot.status().outcomes] == [1, 1]
