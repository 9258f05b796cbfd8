"""`serve` with no bundle, on a site with two projects that must be kept apart."""

import dataclasses
import itertools

import pytest
from msgspec.structs import replace

from bot.config import load_config
from bot.demo import code
from bot.demo.gerrit import ThrowawayGerrit
from bot.demo.gerrit_jars import missing_tools
from bot.demo.history import generate
from bot.gerrit.client import change_path
from bot.git.history import change_ref
from bot.git.repository import lines
from bot.service import retraining, upkeep
from bot.service.bundles import Bundles
from bot.service.once import serve_once
from bot.service.schedule import Schedule
from bot.service.workspace import Workspace
from models.bundle import Bundle
from models.history import BOT_TAG
from tests.gerrit_fixtures import JARS, VERSIONS
from tests.service.code import FLAWED, PATH
from tests.service.test_privacy import PLANTED, holds_planted

CHANGES = 130


def renumber(repository, offset):
    """Changes are numbered across the whole site."""
    commands = []
    for ref, tip in repository.refs("refs/changes").items():
        *_, number, leaf = ref.split("/")
        commands += [f"delete {ref}", f"create {change_ref(int(number) + offset, leaf)} {tip}"]
    repository.run("update-ref", "--stdin", stdin=lines(commands))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Of one version only: the trainings are slow, and the same on any."""
    if reason := missing_tools():
        pytest.skip(reason)
    folder = tmp_path_factory.mktemp("learning")
    public = generate(folder / "public", CHANGES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(code, "NOUNS", (PLANTED,))
        restricted = generate(folder / "restricted", CHANGES, seed=1)
    renumber(restricted, 1000)
    mirrors = {"public": public.path, "restricted": restricted.path}
    with ThrowawayGerrit(folder, VERSIONS[-1], mirrors=mirrors, jars=JARS) as started:
        yield started


@pytest.fixture(scope="module")
def served(site, tmp_path_factory):
    """The config after a first run, and a change that waited for it."""
    user, path = site.add_user("roundzero", service=True), tmp_path_factory.mktemp("served") / "roundzero.ini"
    sections = {"bot": {"backlog_days": 1}, "learning": {"minutes": 0.02, "open_projects": "public"}}
    config = load_config(site.write_config(path, user, ["*"], **sections))
    pushed = site.add_user("owner").push_change("public", {PATH: FLAWED})
    serve_once(config)
    return config, pushed


def bundle_of(config, project):
    bundles = Bundles(config)
    return bundles.in_use(bundles.name(project))


def retrain(config, name):
    with Workspace(config) as workspace:
        retraining.retrain(name, workspace)
        return workspace.projects.trainings()[name].note


def test_with_no_bundle_it_trains_one_and_reviews_what_waited(site, served):
    config, pushed = served
    messages = site.admin.gerrit.change("public", pushed.number, ["MESSAGES"]).messages
    assert [message.tag for message in messages].count(BOT_TAG) == 1
    assert bundle_of(config, "restricted") == bundle_of(config, "public")


def test_what_a_restricted_project_teaches_stays_with_it(served):
    config, _ = served
    apart = replace_learning(config, open_projects=())
    with Workspace(apart) as workspace:
        assert "*" in Schedule(workspace).due()  # Its project is open no more.
    serve_once(apart)

    assert holds_planted(bundle_of(apart, "restricted"))
    assert not holds_planted(bundle_of(apart, "public"))
    assert [project.name for project in Bundle.load(bundle_of(apart, "public")).manifest.projects] == [
        "public"
    ]
    assert not Bundles(apart).folder("*").exists()


def replace_learning(config, **settings):
    return dataclasses.replace(config, learning=replace(config.learning, **settings))


def test_a_new_bundle_must_be_no_worse_unless_something_was_withdrawn(site, served, demo_model, monkeypatch):
    def train(sources, *, until, **_):
        return Bundle(replace(model.manifest, created=next(serials), until=until or 0), model.files)

    def loss(source, bundle, changes):
        assert min(change.created for change in changes) >= bundle.manifest.until
        return 2.0 if bundle.manifest.created in worse else 1.0

    def in_use():
        return Bundle.load(bundle_of(config, "public")).manifest.created

    config = replace_learning(served[0], open_projects=(), retrain_days=0)
    model, serials, worse = Bundle.load(demo_model), itertools.count(1), {2, 3, 5}
    monkeypatch.setattr(retraining, "train", train)
    monkeypatch.setattr(retraining, "held_out_loss", loss)
    for name in ("*", "public"):
        Bundles(config).remove(name)
    retrain(config, "public")
    assert "the new one is worse" in retrain(config, "public")
    assert in_use() == 1

    site.admin.gerrit.delete(change_path("public", served[1].number))
    with Workspace(config) as workspace:
        upkeep.read_project(workspace, "public")
        assert "public" in Schedule(workspace).due()
    retrain(config, "public")
    assert in_use() == 3

    retrain(config, "public")
    assert in_use() == 4
