"""Faults that users of similar tools report. All run under a sub-path, in a project like libs/c++."""

import base64
import json
import re
import time

import pytest

from tests.clones import roundzero
from tests.service.code import CLEAN, FLAWED, PATH, java


@pytest.mark.parametrize("slash", ["", "/"])
def test_sub_path_reserved_characters_and_a_percent_sign_in_the_password(bot, owner, slash):
    bot.configure(gerrit={"url": bot.proxy.url + slash}, log={"level": "debug"})
    pushed = owner.push_change(bot.project, {PATH: FLAWED})
    outcome = roundzero("serve", "--config", bot.path, "--once")

    assert outcome.status == 0
    assert len(bot.posts(pushed)) == 1
    paths = [request.path for request in bot.proxy.requests]
    assert all(path.startswith("/r/a/") and "//" not in path for path in paths)
    encoded = bot.project.replace("/c++", "%2Fc%2B%2B")
    assert f"/r/a/changes/{encoded}~{pushed.number}/revisions/{pushed.commit}/review" in paths
    assert any(path.startswith("/r/a/changes/?") and encoded in path for path in paths)
    sent = {r.headers["Authorization"].split()[1] for r in bot.proxy.requests}
    assert {base64.b64decode(value) for value in sent} == {b"roundzero:k9%z%%(x)s"}
    stored = b"".join(file.read_bytes() for file in bot.state.rglob("*") if file.is_file())
    for secret in ("k9%z", *sent):
        assert secret not in outcome.out + outcome.err
        assert secret.encode() not in stored


def test_one_change_id_on_two_branches(bot, owner):
    owner.gerrit.put(
        f"projects/{bot.project.replace('/c++', '%2Fc%2B%2B')}/branches/stable", {"revision": "main"}
    )
    first = owner.push_change(bot.project, {PATH: FLAWED})
    second = owner.push_change(
        bot.project, {PATH: FLAWED}, f"Again\n\nChange-Id: {first.change_id}", "stable"
    )
    bot.poll()

    assert [len(bot.comments(pushed)) for pushed in (first, second)] == [1, 1]
    assert [(tally.subject, tally.posted) for tally in bot.status().outcomes] == [
        ("estimate", 2),
        ("upload", 2),
    ]


def test_pages_that_overlap(bot, owner):
    def two_a_page(request, forward):
        if request.is_query:
            shifted = re.sub(r"&S=(\d+)", lambda start: f"&S={max(int(start[1]) - 1, 0)}", request.path)
            request = request._replace(path=shifted.replace("&n=500", "&n=2"))
        return forward(request)

    bot.proxy.fault = two_a_page
    pushed = [owner.push_change(bot.project, {"notes.txt": str(n)}) for n in range(5)]
    bot.poll()

    assert any("&S=4" in request.path for request in bot.proxy.requests)
    assert [len(bot.posts(change)) for change in pushed] == [1] * 5


def test_a_late_update_on_a_server_whose_clock_is_behind(bot, owner, monkeypatch):
    def hide_late(request, forward):
        reply = forward(request)
        if not request.is_query:
            return reply
        listed = [change for change in json.loads(reply.body[4:]) if change["_number"] != late.number]
        return reply._replace(body=b")]}'\n" + json.dumps(listed).encode())

    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 3600)
    bot.configure(bot={"backlog_days": 0})
    bot.poll()
    late = owner.push_change(bot.project, {PATH: FLAWED})
    time.sleep(1)
    newer = owner.push_change(bot.project, {PATH: CLEAN})
    usual, bot.proxy.fault = bot.proxy.fault, hide_late
    bot.poll()
    assert (len(bot.posts(late)), len(bot.posts(newer))) == (0, 1)

    bot.proxy.fault = usual
    bot.poll()
    assert (len(bot.posts(late)), len(bot.posts(newer))) == (1, 1)


@pytest.mark.parametrize("statement", ["bad();", "junk();"])
def test_a_suggestion_is_not_repeated_when_its_lines_move(bot, owner, statement):
    pushed = owner.push_change(bot.project, {PATH: java(("a", statement))})
    bot.poll()
    bot.lose_state()
    owner.push_patch_set(pushed, {PATH: java(("a", statement), imports="import java.util.List;\n")})
    bot.poll()

    assert len(bot.comments(pushed)) == len(bot.posts(pushed)) == 1


def test_a_suggestion_over_the_size_limit_is_left_out(bot, owner):
    pushed = owner.push_change(bot.project, {PATH: java(("a", "huge(20000);"), ("b", "bad();"))})
    bot.poll()

    [post], [comment] = bot.posts(pushed), bot.comments(pushed)
    assert "Chances:" in post
    assert "1 suggestion " in post
    assert "good();" in comment.message


def test_only_changed_methods_get_a_comment(bot, owner):
    owner.push_branch(bot.project, {PATH: java(("a", "bad();"), ("b", "bad();"))})
    pushed = owner.push_change(bot.project, {PATH: java(("a", "bad(1);"), ("b", "bad();"))})
    bot.poll()

    assert [comment.line for comment in bot.comments(pushed)] == [3]
    assert "1 suggestion " in bot.posts(pushed)[0]


def test_a_path_with_spaces_and_non_ascii_letters(bot, owner):
    path = "src/mon module/Größe.java"
    pushed = owner.push_change(bot.project, {path: FLAWED})
    bot.poll()

    [comment] = bot.comments(pushed)
    assert comment.path == path
    assert owner.read_file(owner.apply_suggestion(pushed, comment), path).decode() == CLEAN
