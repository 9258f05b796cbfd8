import base64
import socket
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from bot.gerrit import errors
from bot.gerrit.client import Gerrit, after, quoted
from bot.gerrit.entities import seconds
from bot.git.repository import GitError, Repository
from bot.settings import GerritSettings, Secret
from models.errors import UserError

PASSWORD = "k9%z%%(x)s"


def client(url, password=PASSWORD, username="roundzero", **settings):
    return Gerrit(GerritSettings(url, username, Secret(password), **settings))


@pytest.mark.parametrize("end", ["", "/"])
def test_sub_path_reserved_characters_and_percent_signs(scripted, end):
    server = scripted(lambda _: (200, {"_number": 7, "project": "libs/c++"}))
    assert client(f"{server.url}/r{end}").change("libs/c++", 7).number == 7
    [request] = server.seen
    assert request.path == "/r/a/changes/libs%2Fc%2B%2B~7"
    assert base64.b64decode(request.headers["Authorization"].split()[1]).decode() == f"roundzero:{PASSWORD}"


def test_a_change_on_two_pages_comes_once(scripted):
    pages = {"0": (5, 4), "2": (4, 3), "4": (2, 1)}

    def answer(request):
        start = parse_qs(urlsplit(request.path).query)["S"][0]
        first, last = ({"_number": number, "project": "p"} for number in pages[start])
        return 200, [first, last | {"_more_changes": start != "4"}]

    assert [change.number for change in client(scripted(answer).url).query("is:open")] == [5, 4, 3, 2, 1]


@pytest.mark.parametrize(
    ("status", "on_read", "on_write"),
    [
        (400, errors.Rejected, errors.Rejected),
        (401, errors.Unauthorized, errors.Unauthorized),
        (403, errors.Forbidden, errors.Forbidden),
        (404, errors.NotFound, errors.NotFound),
        (409, errors.Conflict, errors.Conflict),
        (429, errors.Unavailable, errors.Unavailable),
        (500, errors.Unavailable, errors.OutcomeUnknown),
        (503, errors.Unavailable, errors.Unavailable),
        (None, errors.Unavailable, errors.OutcomeUnknown),
    ],
)
def test_failures_by_kind(scripted, status, on_read, on_write):
    server = scripted(lambda _: status and (status, f"echoes {PASSWORD}".encode()))
    with pytest.raises(on_write) as raised:
        client(server.url).post("changes/1/review")
    assert len(server.seen) == 1 and PASSWORD not in str(raised.value)
    with pytest.raises(on_read):
        client(server.url).get("changes/1", dict)
    assert len(server.seen) == 1 + (3 if on_read is errors.Unavailable else 1)


def test_a_write_that_never_left_is_known_to_have_failed():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(errors.Unavailable, match="Cannot reach"):
            client(f"http://127.0.0.1:{closed.getsockname()[1]}").post("changes/1/review")


def test_a_page_that_is_not_gerrits(scripted):
    with pytest.raises(errors.GerritError, match="does not answer as Gerrit does"):
        client(scripted(lambda _: (200, b"<html>Sign in</html>")).url).me()


def list_refs(gerrit):
    return Repository(Path.cwd()).text("ls-remote", gerrit.git_url("p"), env=gerrit.git_environment())


def test_the_password_follows_no_redirect(scripted):
    other = scripted(lambda _: (200, b""))
    server = scripted(lambda request: (302, b"", ("Location", other.url + request.path)))
    with pytest.raises(errors.GerritError, match="redirects to"):
        client(server.url).me()
    with pytest.raises(GitError):
        list_refs(client(server.url))
    assert [bool(request.headers["Authorization"]) for request in server.seen] == [True, True]
    assert not other.seen


def test_rest_and_git_trust_the_same_ca(scripted, certificate):
    refs = f"{'1' * 40}\trefs/heads/main\n".encode()
    server = scripted(
        lambda request: (200, {"_account_id": 7} if "accounts" in request.path else refs), certificate
    )
    with pytest.raises(errors.GerritError, match="ca_file"):
        client(server.url).me()
    with pytest.raises(GitError, match="certificate"):
        list_refs(client(server.url))
    assert not server.seen
    assert client(server.url, ca_file=certificate).me().id == 7
    assert "refs/heads/main" in list_refs(client(server.url, ca_file=certificate))


def test_a_hosted_sites_cookie_serves_as_a_password(tmp_path):
    clone = Repository(tmp_path)
    clone.run("init", "--quiet")
    clone.run("config", "http.cookieFile", str(tmp_path / "cookies"))
    Path("cookies").write_text(".example.com\tTRUE\t/\tTRUE\t0\to\tgit-me=1//token\n")
    assert Gerrit(GerritSettings("https://review.example.com")).credentials.password == "1//token"
    assert Gerrit(GerritSettings("https://badexample.com")).credentials is None
    assert Gerrit(GerritSettings("http://review.example.com")).credentials is None


def test_own_credentials(site, owner, reviewer, tmp_path):
    with pytest.raises(errors.Unauthorized, match="sign in"):
        Gerrit(GerritSettings(site.url)).me()
    clone = Repository(tmp_path)
    clone.run("init", "--quiet")
    clone.run("config", "credential.helper", f"store --file={tmp_path / 'stored'}")
    Path("stored").write_text(f"http://owner:{owner.password}@127.0.0.1:{site.port}\n")
    assert Gerrit(GerritSettings(site.url)).me().id == owner.id
    Path("netrc").write_text(f"machine 127.0.0.1 login reviewer password {reviewer.password}\n")
    assert Gerrit(GerritSettings(site.url)).me().id == reviewer.id
    assert Gerrit(GerritSettings(site.url, "owner")).me().id == owner.id
    with pytest.raises(UserError, match="No password for roundzero"):
        Gerrit(GerritSettings(site.url, "roundzero"))


def test_wrong_password_and_wrong_url(site, bot_user):
    with pytest.raises(errors.Unauthorized, match="refused the password of roundzero"):
        client(site.url, "wrong").me()
    with pytest.raises(errors.GerritError, match="Check the URL"):
        client(site.url.removesuffix("/r")).me()


def test_a_password_beyond_ascii(site):
    assert site.add_user("unicode", password="größe€").gerrit.me().username == "unicode"


def test_one_change_id_on_two_branches(owner, project):
    gerrit = owner.gerrit
    first = owner.push_change(project, {"A": "a"})
    gerrit.put(
        f"projects/{project.replace('/', '%2F').replace('+', '%2B')}/branches/stable", {"revision": "main"}
    )
    second = owner.push_change(project, {"A": "b"}, f"Again\n\nChange-Id: {first.change_id}", "stable")
    with pytest.raises(UserError, match="several changes"):
        gerrit.find_change(first.change_id)
    for name in (
        str(second.number),
        f"{project}~{second.number}",
        gerrit.change_url(project, second.number) + "/1/A",
    ):
        assert gerrit.find_change(name).branch == "stable"
    with pytest.raises(errors.NotFound):
        gerrit.find_change("999999")

    updated = seconds(gerrit.change(project, second.number).updated)
    for time, found in ((updated, True), (updated + 1, False)):
        numbers = [change.number for change in gerrit.query(f"project:{quoted(project)} {after(time)}")]
        assert (second.number in numbers) == found
    assert project in gerrit.projects()


def test_accounts(bot_user, owner):
    assert bot_user.gerrit.account(owner.email).id == bot_user.gerrit.account("owner").id == owner.id
    assert bot_user.gerrit.account("nobody") is None
