"""The trained models and the real commands, from a push to the applied fix."""

import json
import signal
import subprocess
import threading

import pytest
import requests
from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from benchmarks.service.proxy import Reply
from bot.gerrit.posted import posted_estimate
from tests.clones import roundzero

PATH = "src/main/java/shop/Till.java"
BEFORE = """package shop;

import java.util.List;

public class Till {
    private int limit;

    public int count(List<String> orders) {
        if (orders.size() == 0) {
            return 3;
        }
        return orders.size() * limit;
    }
}
"""
AFTER = BEFORE.replace("orders.size() == 0", "orders.isEmpty()")


def eventually(condition):
    return Retrying(
        retry=retry_if_result(lambda found: not found), stop=stop_after_delay(120), wait=wait_fixed(0.1)
    )(condition)


def test_the_owner_applies_the_suggestion_of_the_one_review(real_bot, owner):
    pushed = owner.push_change(real_bot.project, {PATH: BEFORE})
    for _ in range(2):
        assert roundzero("serve", "--config", real_bot.path, "--once").status == 0

    [comment] = real_bot.comments(pushed)
    assert len(real_bot.posts(pushed)) == 1
    assert posted_estimate(real_bot.change(pushed))
    assert not comment.unresolved
    fixed = owner.apply_suggestion(pushed, comment)
    assert (fixed.patch_set, owner.read_file(fixed, PATH).decode()) == (2, AFTER)

    real_bot.poll()
    assert len(real_bot.posts(pushed)) == 1
    assert [(t.posted, t.right) for t in real_bot.status().outcomes if t.subject == "upload"] == [(1, 1)]


def test_the_owner_applies_the_one_reply_and_the_thread_stays_unresolved(real_bot, owner, reviewer):
    real_bot.configure(bot={"suggest_on_upload": "no"})
    pushed = owner.push_change(real_bot.project, {PATH: BEFORE})
    thread = reviewer.comment(pushed, PATH, 9, "Use `orders.isEmpty()`.", (9, 12, 9, 30))
    for _ in range(2):
        real_bot.poll()

    [reply] = real_bot.comments(pushed)
    assert reply.in_reply_to == thread
    assert owner.read_file(owner.apply_suggestion(pushed, reply), PATH).decode() == AFTER
    assert all(comment.unresolved for comment in owner.gerrit.comments(pushed.project, pushed.number))


def test_review_prints_and_posts_only_when_told_and_only_once(real_bot, owner):
    pushed = owner.push_change(real_bot.project, {PATH: BEFORE}, options=["wip"])
    command = ("review", pushed.number, "--config", real_bot.path)
    shown = roundzero(*command)
    assert "Chances: 1 round" in shown.out
    assert f"--- {PATH}:9\n" in shown.out
    assert real_bot.posts(pushed) == []

    assert roundzero(*command, "--post").out == shown.out
    assert "Nothing new" in roundzero(*command, "--post").err
    assert len(real_bot.posts(pushed)) == len(real_bot.comments(pushed)) == 1


@pytest.fixture
def running(real_bot, tmp_path):
    (tmp_path / "token").write_text(real_bot.user.password)
    real_bot.configure(bot={"poll_seconds": 0.5}, log={"format": "json"})
    real_bot.path.write_text(
        real_bot.path.read_text().replace(f"password = {real_bot.user.password}", "password_file = token")
    )
    with subprocess.Popen(
        ["roundzero", "serve", "--config", real_bot.path], stderr=subprocess.PIPE
    ) as process:
        try:
            address = json.loads(next(line for line in process.stderr if b"Health" in line))[
                "message"
            ].split()[-1]
            yield process, f"http://{address.rstrip('.')}"
        finally:
            process.kill()


def test_the_life_of_the_service(running, real_bot, owner, tmp_path):
    def only_the_new_token(request, forward):
        accepted = requests.auth._basic_auth_str("roundzero", "renewed") == request.headers["Authorization"]
        original = {"Authorization": requests.auth._basic_auth_str("roundzero", real_bot.user.password)}
        return forward(request._replace(headers=request.headers | original)) if accepted else Reply(401)

    def stop_during_the_post(request, forward):
        if request.posts_review:
            process.send_signal(signal.SIGTERM)
            threading.Event().wait(1)
        return only_the_new_token(request, forward)

    process, url = running
    web = requests.Session()
    web.trust_env = False
    first = owner.push_change(real_bot.project, {PATH: BEFORE})
    eventually(lambda: real_bot.posts(first))
    eventually(
        lambda: 'roundzero_posts_total{kind="review",shadow="false"} 1.0' in web.get(f"{url}/metrics").text
    )
    assert web.get(f"{url}/health").json()["healthy"]
    assert real_bot.status().running
    assert "already serving" in roundzero("serve", "--config", real_bot.path, "--once").err

    real_bot.proxy.fault = stop_during_the_post
    eventually(lambda: web.get(f"{url}/health").status_code == 503)
    second = owner.push_change(real_bot.project, {PATH: AFTER})
    (tmp_path / "token").write_text("renewed")
    log = [json.loads(line) for line in process.stderr]

    assert process.wait() == 0
    assert len(real_bot.posts(second)) == 1
    assert [entry["level"] for entry in log].count("error") == 1
    assert log[-1]["message"] == "Stopped."
    assert real_bot.status().failures == []
