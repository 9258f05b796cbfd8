"""What the bot posts on a real Gerrit, and when it keeps quiet."""

import time

from bot.gerrit.client import change_path, project_path
from bot.gerrit.posted import parse_estimate, posted_estimate
from tests.service.code import CLEAN, FLAWED, PATH, java

ASK = "/roundzero suggest"


def test_the_first_start_reviews_no_backlog(bot, owner):
    bot.configure(bot={"backlog_days": 0})
    old = owner.push_change(bot.project, {PATH: FLAWED})
    bot.poll()
    new = owner.push_change(bot.project, {PATH: FLAWED})
    owner.vote(old)
    bot.poll()

    assert (len(bot.posts(old)), len(bot.posts(new))) == (0, 1)


def test_only_a_rework_with_something_new_gets_a_second_post(bot, owner):
    pushed = owner.push_change(bot.project, {PATH: CLEAN})
    bot.poll()
    pushed = owner.push_patch_set(pushed, {PATH: java(("a", "good(2);"))})
    bot.poll()
    assert len(bot.posts(pushed)) == 1

    owner.push_patch_set(pushed, {PATH: FLAWED})
    bot.poll()
    first, second = bot.posts(pushed)
    assert parse_estimate(first)
    assert not parse_estimate(second)
    sent = [request.body for request in bot.proxy.requests if request.posts_review]
    assert [b'"notify": "NONE"' in sent[0], b'"notify": "OWNER"' in sent[1]] == [True, True]
    assert not any(b"labels" in body or b"unresolved" in body for body in sent)


def test_a_rebase_inherits_a_rework_that_was_not_reviewed_and_five_suggestions_at_most(bot, owner):
    pushed = owner.push_change(bot.project, {PATH: java(*((f"m{n}", f"bad({n});") for n in range(7)))})
    pushed = owner.push_patch_set(pushed, {}, parent=owner.push_branch(bot.project, {"x.txt": "1"}))
    bot.poll()
    owner.push_patch_set(pushed, {}, parent=owner.push_branch(bot.project, {"x.txt": "2"}))
    bot.poll()

    assert [comment.patch_set for comment in bot.comments(pushed)] == [2] * 5
    assert len(bot.posts(pushed)) == 1


def test_work_in_progress_is_reviewed_on_request_or_when_ready(bot, owner):
    asked, readied = (owner.push_change(bot.project, {PATH: FLAWED}, options=["wip"]) for _ in range(2))
    bot.poll()
    assert bot.posts(asked) == bot.posts(readied) == []

    owner.say(asked, ASK)
    owner.gerrit.post(f"{change_path(bot.project, readied.number)}/ready")
    bot.poll()
    assert len(bot.comments(asked)) == len(bot.comments(readied)) == 1
    assert posted_estimate(bot.change(asked))


def test_reverts_cherry_picks_and_changes_of_bots_are_skipped(bot, owner, site):
    owner.gerrit.put(f"{project_path(bot.project)}/branches/stable", {"revision": "main"})
    owner.submit(merged := owner.push_change(bot.project, {PATH: FLAWED}))
    revert = owner.gerrit.post(f"{change_path(bot.project, merged.number)}/revert")
    pick = owner.gerrit.post(f"{merged.path}/cherrypick", {"destination": "stable"})
    of_bot = site.add_user(f"ci{merged.number}", service=True).push_change(bot.project, {"B.java": FLAWED})
    usual = owner.push_change(bot.project, {"B.java": FLAWED})
    bot.poll()

    made = [owner.current(bot.project, change["_number"]) for change in (revert, pick)]
    assert [len(bot.posts(pushed)) for pushed in (merged, *made, of_bot, usual)] == [0, 0, 0, 0, 1]


def test_suggest_shows_what_the_gate_holds_back_with_the_other_candidates(bot, owner):
    pushed = owner.push_change(bot.project, {PATH: java(("a", "meh();"))})
    bot.poll()
    assert bot.comments(pushed) == []

    owner.say(pushed, f"Thanks!\n{ASK}")
    bot.poll()
    bot.lose_state()
    bot.poll()
    [comment] = bot.comments(pushed)
    assert "```suggestion\n        fine();\n```\n\nConfidence 10%" in comment.message
    assert comment.message.endswith("For line 3 (5%):\n\n```java\nother();\n```")
    assert len(bot.posts(pushed)) == 2

    owner.gerrit.post(f"{pushed.path}/review", {"message": ASK})
    bot.poll()
    assert bot.posts(pushed)[2].endswith("no suggestions for this patch set beyond the 1 above.")


def test_commands_of_bots_quoted_commands_and_too_many_get_no_answer(bot, owner, site):
    bot.configure(bot={"commands_per_hour": 1})
    pushed = owner.push_change(bot.project, {PATH: CLEAN}, options=["wip"])
    site.add_user(f"ci{pushed.number}", service=True).say(pushed, ASK)
    owner.say(pushed, f"> {ASK}\n\n```\n{ASK}\n```\nSay `{ASK}`.")
    bot.poll()
    assert bot.posts(pushed) == []

    for _ in range(2):
        owner.say(pushed, "/roundzero sugest")
        bot.poll()
    [answer] = bot.posts(pushed)
    assert "these are the commands" in answer


def test_stop_silences_a_change_until_start(bot, owner):
    pushed = owner.push_change(bot.project, {PATH: FLAWED})
    owner.say(pushed, "/roundzero stop")
    bot.poll()
    assert bot.posts(pushed) == []

    time.sleep(1)  # Gerrit dates comments in whole seconds.
    owner.say(pushed, "/roundzero start")
    bot.poll()
    assert len(bot.posts(pushed)) == 1


def test_an_opt_out_holds_for_later_changes_and_outlasts_the_ledger(bot, site, reviewer):
    shy = site.add_user(f"shy-{bot.project.partition('/')[0]}")
    elsewhere = shy.push_change(site.add_project(f"{bot.project}-other"), {PATH: CLEAN})
    shy.say(elsewhere, "/roundzero optout")
    pushed = shy.push_change(bot.project, {PATH: FLAWED})
    reviewer.say(pushed, ASK)
    bot.poll()
    assert bot.posts(pushed) == []

    time.sleep(1)
    shy.say(pushed, "/roundzero optin")
    bot.poll()
    assert bot.comments(pushed)


def test_excluded_branches_and_paths_generated_code_and_crlf(bot, owner):
    bot.configure(bot={"exclude_branches": "stable*", "exclude_paths": "third_party/"})
    owner.gerrit.put(f"{project_path(bot.project)}/branches/stable-1", {"revision": "main"})
    stable = owner.push_change(bot.project, {PATH: FLAWED}, branch="stable-1")
    skipped = {
        "third_party/A.java": FLAWED,
        "G.java": f"// Generated by protoc.\n{FLAWED}",
        "W.java": FLAWED.replace("\n", "\r\n"),
        "Broken.java": "class {",
    }
    pushed = owner.push_change(bot.project, skipped | {PATH: FLAWED})
    bot.poll()

    assert bot.posts(stable) == []
    assert [comment.path for comment in bot.comments(pushed)] == [PATH]
    assert "Skipped Broken.java: not valid Java." in bot.posts(pushed)[0]


def test_shadow_mode_for_one_project_posts_nothing_and_counts_outcomes(bot, owner):
    bot.configure(**{f"project {bot.project}": {"shadow": "yes", "hashtags": "yes"}})
    pushed = owner.push_change(bot.project, {PATH: java(("a", "bad();"), ("b", "bad(2);"))})
    bot.poll()
    pushed = owner.push_patch_set(pushed, {PATH: java(("a", "good();"), ("b", "bad(2);"))})
    bot.poll()
    owner.submit(pushed)
    bot.poll()

    assert not any(request.method == "POST" and "/changes/" in request.path for request in bot.proxy.requests)
    estimates, suggestions = bot.status().outcomes
    assert (estimates.shadow, estimates.posted, estimates.decided) == (True, 1, 1)
    assert (suggestions.posted, suggestions.decided, suggestions.right) == (2, 2, 1)


def test_a_kind_that_authors_ignore_stops(bot, owner):
    bot.configure(bot={"upload_precision": 0.5})
    ignored = owner.push_change(bot.project, {PATH: java(*((f"m{n}", f"bad({n});") for n in range(5)))})
    bot.poll()
    owner.submit(ignored)
    bot.poll()
    pushed = owner.push_change(bot.project, {"B.java": FLAWED})
    bot.poll()

    assert bot.comments(pushed) == []
    [stop] = bot.status().stopped
    assert (stop.kind, stop.reason) == ("rename", "0 of 5 were made, and the setting is 50%")


def test_a_hashtag_needs_the_permission_and_the_review_does_not(bot, owner, site, caplog):
    bot.configure(bot={"hashtags": "yes"})
    refused = owner.push_change(bot.project, {PATH: CLEAN})
    bot.poll()
    assert (bot.change(refused).hashtags, len(bot.posts(refused))) == ((), 1)
    assert "Grant Edit Hashtags" in caplog.text

    rights = {"editHashtags": {"rules": {"global:Registered-Users": {"action": "ALLOW"}}}}
    site.admin.gerrit.post(
        f"{project_path(bot.project)}/access", {"add": {"refs/*": {"permissions": rights}}}
    )
    tagged = owner.push_change(bot.project, {PATH: CLEAN})
    bot.poll()
    hashtags = {"1": "rounds-1", "2-6": "rounds-2-to-6", ">6": "rounds-over-6"}
    assert bot.change(tagged).hashtags == (hashtags[posted_estimate(bot.change(tagged)).estimate.rounds],)


def test_the_estimate_names_who_reviewed_these_files_before(bot, owner, reviewer):
    reviewer.submit(owner.push_change(bot.project, {PATH: CLEAN}))
    time.sleep(1)
    pushed = owner.push_change(bot.project, {PATH: FLAWED})
    bot.poll()

    assert posted_estimate(bot.change(pushed)).reviewers == (reviewer.id,)


def test_a_deletion_applies_in_one_click(bot, owner):
    pushed = owner.push_change(bot.project, {PATH: java(("a", "junk();"))})
    bot.poll()

    fixed = owner.apply_suggestion(pushed, *bot.comments(pushed))
    assert owner.read_file(fixed, PATH) == b"class A {\n    void a() {\n    }\n}\n"


def test_no_reply_in_a_thread_that_was_answered_or_resolved_meanwhile(bot, owner, reviewer):
    def answer_during_the_review(request, forward):
        reply = forward(request)
        if request.path.endswith("/comments") and not answered:
            answered.append(owner.comment(pushed, PATH, 3, "Why?", reply_to=threads[0]))
            owner.comment(pushed, PATH, 6, "Done", reply_to=threads[1], unresolved=False)
        return reply

    pushed = owner.push_change(bot.project, {PATH: java(*((f"m{n}", f"good({n});") for n in range(4)))})
    bot.poll()
    threads, answered = [reviewer.comment(pushed, PATH, line, "Use best.") for line in (3, 6, 9)], []
    owner.comment(pushed, PATH, 12, "A note of my own.")
    bot.proxy.fault = answer_during_the_review
    bot.poll()

    assert [comment.in_reply_to for comment in bot.comments(pushed)] == threads[2:]
