import json
from dataclasses import replace

import pytest

from bot.cli.study import STUDIES
from bot.demo.history import generate
from bot.demo.writer import SERVER_ID
from bot.git.diffs import load_patch
from bot.git.repository import Repository
from bot.learn import rounds
from bot.learn.rounds import held_out_loss, recall, replay_rounds, train_rounds
from bot.source import Source
from models.bundle import Bundle, Manifest
from models.patch import Upload
from models.rounds.paper import method
from tests.clones import roundzero


@pytest.fixture(scope="module")
def source(demo_repo, tmp_path_factory):
    whole = Source.read("shop", Repository.find(demo_repo), tmp_path_factory.mktemp("cache"))
    return whole.before(whole.changes[150].created)


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(method, "TREES", 10)


def bundle_of(source, until, personal=True):
    plain_git = replace(source, project="plain", changes=[])
    trained = train_rounds([source.before(until), plain_git], personal=personal)
    scores = {"rounds": trained.scores}
    manifest = Manifest(
        created=0, until=until, projects=(), settings={}, scores=scores, summary=(), salt="", people={}
    )
    return Bundle.of(manifest, {"rounds": trained})


@pytest.fixture(scope="module")
def bundle(source):
    return bundle_of(source, source.changes[120].created)


def test_live_and_replayed_estimates_are_equal(source, bundle, tmp_path):
    replayed = replay_rounds(source, bundle, source.changes[120:])
    assert len(replayed) == 30
    assert len({row.paper for row in replayed}) > 1
    for row in replayed[::7]:
        first = row.change.patch_sets[0]
        upload = Upload.of("shop", row.change, first, load_patch(source.repository, first.commit))
        live = replace(source.before(first.created + 1), cache=tmp_path)
        assert bundle.estimator.estimate(upload, recall(live, bundle)) == row.estimate
        if row is replayed[0]:
            assert bundle.estimator.estimate(upload) == row.estimate
    assert 0 < held_out_loss(source, bundle, source.changes[120:]) < 1


def test_recalling_again_reads_only_what_moved_and_forgets_what_left(source, bundle, tmp_path, monkeypatch):
    source = replace(source, cache=tmp_path)
    recall(replace(source, changes=source.changes[:-2]), bundle)
    read, mine = [], rounds._facts
    monkeypatch.setattr(rounds, "_facts", lambda code: read.append(code.change.number) or mine(code))
    past = recall(replace(source, changes=source.changes[1:]), bundle)
    assert read == [149, 150]
    assert sorted(past.episodes) == list(range(2, 151))


def test_a_bundle_holds_no_text_and_without_personal_features_no_accounts(source, bundle):
    stored = b"".join(bundle.files.values())
    assert SERVER_ID.encode() in stored
    assert not any(text in stored for text in (b"example.", b".java", b"Rework"))
    impersonal = bundle_of(source, bundle.manifest.until, personal=False)
    assert not impersonal.estimator.personal
    assert not any(text in b"".join(impersonal.files.values()) for text in (SERVER_ID.encode(), b"record."))
    rows = [replay_rounds(source, each, source.changes[120:]) for each in (bundle, impersonal)]
    assert [row.impersonal for row in rows[0]] == [row.estimate.rounds for row in rows[1]]


def test_the_study_runs_every_table_and_refuses_a_short_history(tmp_path):
    shop, tools, young = (
        generate(tmp_path / name, size, seed=size).path
        for name, size in [("shop", 80), ("tools", 75), ("young", 30)]
    )
    done = roundzero("study", "pmcost", shop, "--format", "json")
    rows = [json.loads(line) for line in done.out.splitlines()]
    assert {row["study"] for row in rows} == set(STUDIES) - {"cross-project"}
    scores = {row["method"]: row["macro-F1"] for row in rows if row["study"] == "headline"}
    assert min(scores["roundzero"], scores["PMCost"]) > scores["majority class"]
    assert (
        "trained on tools"
        in roundzero("study", "pmcost", shop, tools, "--only", "cross-project", "--every-patch-set").out
    )
    refused = roundzero("study", "pmcost", young)
    assert refused.status == 2
    assert "too little review history" in refused.err
