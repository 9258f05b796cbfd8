import json
import os
import subprocess

import pytest
from distributed import LocalCluster

from bot.dates import parse_time
from bot.demo.gerrit_jars import missing_tools
from bot.demo.history import generate
from bot.learn.mining import map_changes
from bot.locate import open_source
from models.bundle import Bundle
from tests.clones import roundzero

CUT_OFF = "2025-04-10"


def read_lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, demo_repo):
    folder = tmp_path_factory.mktemp("trained")
    outcome = roundzero(
        "train", demo_repo, "--model", folder / "model", "--until", CUT_OFF, "--minutes", 0.03
    )
    assert outcome.status == 0, outcome.err
    assert "can reveal" in outcome.out
    backtest = ("backtest", demo_repo, "--model", folder / "model", "--since", CUT_OFF)
    assert roundzero(*backtest, "--out", folder / "out").status == 0
    return folder, backtest


def test_history(demo_repo):
    changes = read_lines(roundzero("history", demo_repo).out)
    assert [change["number"] for change in changes] == list(range(1, 501))
    assert {change["status"] for change in changes} == {"merged", "abandoned"}
    assert all(change["rounds"] == len(change["patch_sets"]) for change in changes)
    assert changes[0]["patch_sets"][0].keys() == {"number", "commit", "kind"}


def test_backtest_replays_every_change_of_the_span(trained, demo_repo):
    out = trained[0] / "out"
    later = [
        c["number"]
        for c in read_lines(roundzero("history", demo_repo).out)
        if c["created"] >= parse_time(CUT_OFF)
    ]
    assert [row["change"] for row in read_lines((out / "estimates.jsonl").read_text())] == later
    posted = [row for row in read_lines((out / "suggestions.jsonl").read_text()) if row["posted"]]
    assert {row["change"] for row in posted} <= set(later)
    assert sum(row["made"] for row in posted) > len(posted) / 2 > 10


def test_a_cluster_gives_the_same_results(trained):
    folder, backtest = trained
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        outcome = roundzero(*backtest, "--out", folder / "dask", "--cluster", cluster.scheduler_address)
        assert outcome.status == 0, outcome.err
        assert cluster.scheduler.n_tasks > 0
    for name in ("estimates.jsonl", "suggestions.jsonl"):
        assert (folder / "dask" / name).read_text() == (folder / "out" / name).read_text()


def test_mining_workers_leave_the_gpu_to_the_trainer(demo_repo, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    source = open_source(str(demo_repo))
    seen = map_changes(
        "Looking", source, source.changes[:60], lambda _: (os.getpid(), os.environ["CUDA_VISIBLE_DEVICES"])
    )
    assert all(devices == ("0" if worker == os.getpid() else "") for worker, devices in seen)
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "0"


def test_the_bundle_holds_no_address_and_knows_its_people(trained):
    bundle = Bundle.load(trained[0] / "model")
    assert bundle.person("Account1001@example.com").startswith("1001@")
    assert not any(b"example.com" in file.read_bytes() for file in (trained[0] / "model").iterdir())


def test_a_small_project_continues_from_a_bundle_and_check_finds_the_result(trained, tmp_path, monkeypatch):
    small = generate(tmp_path / "small", changes=50, seed=1).path
    (tmp_path / "gitconfig").write_text(f"[roundzero]\nmodel = {tmp_path / 'team'}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    outcome = roundzero("train", ".", "--from", trained[0] / "model", "--minutes", 0.01, cwd=small)
    assert outcome.status == 0, outcome.err
    projects = Bundle.load(small / ".git/roundzero").manifest.projects
    assert [project.inherited for project in projects] == [False, True]
    assert not (tmp_path / "team").exists()
    assert json.loads(roundzero("check", "--format", "json", cwd=small).out)["suggestions"]


@pytest.mark.skipif(missing_tools() is not None, reason=str(missing_tools()))
def test_demo_on_gerrit_from_a_folder_with_its_own_packages(tmp_path):
    for name in ("bot", "models"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        ["roundzero", "demo", "--gerrit", "--out", "d"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "```suggestion" in done.stdout
    assert "history is generated" in done.stdout
    assert "\x1b" not in done.stderr
    assert (tmp_path / "d/report.html").is_file()
    assert json.loads(roundzero("check", "--format", "json", cwd=tmp_path / "d/repo").out)["suggestions"]
