"""The Checks plugin as a real Gerrit serves it, run in Chromium on that Gerrit's replies."""

from pathlib import Path

import pytest

from bot.gerrit.client import change_path
from tests.triage.posts import BRACES, FINAL, PATH, SOURCE, post
from tests.triage.rows import LONG, QUICK


@pytest.fixture
def checks(page, site):
    """What the plugin answers for a patch set."""
    [script] = site.admin.gerrit.get("config/server/info", dict)["plugin"]["js_resource_paths"]
    host = Path(__file__).with_name("checks_host.html")
    page.route(f"{site.url}/c/**", lambda route: route.fulfill(path=host))
    page.goto(f"{site.url}/c/any/+/1")
    page.add_script_tag(url=f"{site.url}/{script}")
    assert page.evaluate("providers.length") == 1

    def fetch(pushed, **other):
        change = {"repo": pushed.project, "changeNumber": pushed.number, "patchsetNumber": pushed.patch_set}
        return page.evaluate("change => providers[0].fetch(change)", change | other)

    return fetch


def test_it_shows_the_estimate_and_fixes_that_gerrit_can_apply(checks, site, project, owner, bot_user):
    pushed = owner.push_change(project, {PATH: SOURCE})
    post(bot_user, pushed, LONG, [FINAL, BRACES], reviewers=[owner.id])
    [run] = checks(pushed)["runs"]
    estimate, *suggestions = run["results"]
    assert (run["status"], run["patchset"]) == ("COMPLETED", 1)
    assert estimate["summary"] == "Raised risk of a long review (30% chance of more than 6 rounds)"
    assert estimate["message"].endswith("14 files; the usual change here has 3. *Split it.*")
    assert sorted(result["summary"] for result in suggestions) == [
        f"Größe.java:{line}: Reviewers ask for `this` *often*." for line in (2, 5)
    ]
    assert suggestions[0]["links"][0]["url"].startswith(
        f"{site.admin.gerrit.change_url(project, pushed.number)}/comment/"
    )

    replacements = [edit for result in suggestions for edit in result["fixes"][0]["replacements"]]
    owner.gerrit.post(f"{pushed.path}/fix:apply", {"fix_replacement_infos": replacements})
    owner.gerrit.post(f"{change_path(project, pushed.number)}/edit:publish")
    fixed = owner.current(project, pushed.number)
    expected = SOURCE.replace("\tString", "\tfinal String").replace(
        "0)\n\t\t\tgo();", "0) {\n\t\t\tgo();\n\t\t}"
    )
    assert owner.read_file(fixed, PATH).decode() == expected
    [later] = checks(fixed)["runs"][0]["results"]
    assert later["summary"] == f"At patch set 1: {estimate['summary']}"


def test_a_person_who_uses_the_bots_tag_gets_no_run(checks, project, owner):
    pushed = owner.push_change(project, {PATH: SOURCE})
    post(owner, pushed, QUICK, [FINAL])
    assert checks(pushed) == {"responseCode": "OK", "runs": []}


def test_a_failed_request_is_an_error_and_no_pass(checks, project, owner):
    answer = checks(owner.push_change(project, {PATH: SOURCE}), changeNumber=999_999)
    assert answer["responseCode"] == "ERROR"
    assert "Not found" in answer["errorMessage"]
