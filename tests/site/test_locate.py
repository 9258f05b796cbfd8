import socket
from pathlib import Path
from urllib.parse import quote

import pytest

from bot.bots import without_bots
from bot.config import load_config
from bot.git.repository import Repository
from bot.locate import gerrit_of_clone, open_sources, project_name, site_of_url
from models.errors import UserError


def clone_at(folder, **remotes):
    Path(folder).mkdir(parents=True)
    clone = Repository(Path(folder).absolute())
    clone.run("init", "--quiet")
    for name, url in remotes.items():
        clone.run("remote", "add", name, url)
    return clone


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("ssh://me@review.example.com:29418/libs/c++.git", "libs/c++"),
        ("https://me:secret@example.com/r/a/libs/c%2B%2B", "libs/c++"),
        ("git@example.com:team/tool.git", "tool"),
        ("/somewhere/else", "folder"),
    ],
)
def test_names_without_the_network(url, name):
    assert project_name(clone_at("folder", origin=url)) == name


def test_namesakes_are_told_apart():
    folders = ["x/one/repo", "y/one/repo", "two/repo", "other"]
    for folder in folders:
        clone_at(folder)
    sources = open_sources([*folders, "other/."])
    assert [source.project for source in sources] == folders
    assert len({source.cache for source in sources}) == 4


def test_a_clone_of_another_kind_of_server_is_plain_history(scripted):
    server = scripted(lambda _: (404, b""))
    clone = clone_at("clone", origin=f"{server.url}/team/tool.git")
    [source] = open_sources(["clone"])
    assert (source.project, source.repository.path, source.changes) == ("tool", clone.path, [])
    assert not any(request.headers["Authorization"] for request in server.seen)
    with pytest.raises(UserError, match="No Gerrit answers"):
        open_sources([f"{server.url}/team/tool"])


def test_a_remote_that_is_down(caplog):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}"
        clone_at("unknown", origin=f"{url}/team/tool")
        clone_at("gerrit", origin=f"{url}/a/tool")
        assert open_sources(["unknown"])[0].changes == [] and "Could not ask" in caplog.text
        with pytest.raises(UserError, match="Cannot reach") as raised:
            open_sources(["gerrit"])
    assert "secret" not in caplog.text + str(raised.value)


@pytest.mark.parametrize(
    ("place", "project"),
    [
        ("", None),
        ("/a/", None),
        ("/dashboard/self", None),
        ("/libs/c++", "libs/c++"),
        ("/a/libs/c%2B%2B.git/", "libs/c++"),
        ("/admin/repos/libs%2Fc%2B%2B,general", "libs/c++"),
        ("/c/libs/c++/+/7/2/A.java", "libs/c++"),
        ("/q/project:libs/c%252B%252B+status:open", "libs/c++"),
        ("/plugins/gitiles/tool/+/refs/heads/main", "tool"),
    ],
)
def test_urls_as_people_copy_them(site, place, project):
    gerrit, found = site_of_url(site.url + place)
    assert (gerrit.url, found) == (site.url, project)


def test_a_clone_is_read_through_a_mirror(site, owner, project):
    pushed = owner.push_change(project, {"A": "a"})
    Repository(Path.cwd()).run("clone", "--quiet", f"{site.url}/{quote(project)}", "repo")
    clone = Repository.find(Path("repo"))
    before = clone.refs(), clone.text("count-objects", "-v")
    [source] = open_sources(["repo", f"{site.url}/{project}"])
    assert (source.project, [change.number for change in source.changes]) == (project, [pushed.number])
    assert (clone.refs(), clone.text("count-objects", "-v")) == before


def test_an_ssh_clone_needs_no_http_password(site, owner, project, keys):
    public = owner.push_change(project, {"A": "a"})
    owner.push_change(project, {"A": "b"}, options=["private"])
    clone = clone_at("repo", origin=f"ssh://owner@127.0.0.1:{site.ssh_port}/{project}")
    options = (
        f"-F none -i {keys / 'owner'} -o IdentityAgent=none -o UserKnownHostsFile={keys / 'known_hosts'}"
    )
    clone.run("config", "core.sshCommand", f"ssh {options}")
    [source] = open_sources(["repo"])
    assert (source.project, [change.number for change in source.changes]) == (project, [public.number])
    gerrit, name = gerrit_of_clone(clone)
    assert (gerrit.url, name) == (site.url, project)


def test_a_site_stands_for_the_configs_projects(site, owner, reviewer, bot_user, project, scripted, tmp_path):
    reviewer.vote(owner.push_change(project, {"A": "a"}))
    config = load_config(
        site.write_config(tmp_path / "bot.ini", bot_user, [project], bot={"bot_accounts": "reviewer"})
    )
    [source] = open_sources([site.url], config)
    assert source.project == project and source.cache.is_relative_to(config.bot.state_dir)
    assert source.changes[0].votes and not without_bots([source], config)[0].changes[0].votes
    with pytest.raises(UserError, match="No project missing"):
        open_sources([f"{site.url}/missing"], config)

    other = scripted(lambda _: (401, b""))
    with pytest.raises(UserError):
        open_sources([other.url], config)
    assert other.seen and not any(request.headers["Authorization"] for request in other.seen)
