import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from bot.git.repository import Repository
from bot.learn import transformer
from bot.learn.transformer import train_transformer
from bot.source import Source
from models.revise.transformer.model import Model
from models.revise.transformer.training import Record
from tests.clones import Clone, roundzero

# Stands in for `roundzero train`, and has each worker write down the weights that it ends with.
WORKER = """
import hashlib, json, os, sys
from pathlib import Path
from bot.git.repository import Repository
from bot.learn import transformer, workers
from bot.source import Source
from models.revise.transformer.training import fit

def noting_fit(job, *rest):
    model, record = fit(job, *rest)
    digest = hashlib.sha256(model.files()["transformer.safetensors"]).hexdigest()
    Path(f"{os.environ['RANK']}.json").write_text(json.dumps([digest, record.steps, bool(job.resumed)]))
    return model, record

transformer.fit = workers.fit = noting_fit
with workers.training_group() as leads:
    if leads:
        source = Source.read("plain", Repository(Path(sys.argv[1])), Path("cache"))
        print(json.dumps(transformer.train_transformer([source], minutes=0.02).scores))
"""


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    clone = Clone(tmp_path_factory.mktemp("plain"))
    for version in range(4):
        methods = (f"int f{n}(int a) {{ return a + {n * 10 + version}; }}\n" for n in range(30))
        clone.commit({"A.java": f"class A {{\n{''.join(methods)}}}\n"})
    for version in range(6):
        clone.commit({"B.java": f"class B {{ void g() {{ h({version}); }} }}\n"})
    return clone.path


@pytest.fixture
def source(plain, tmp_path):
    return Source.read("plain", Repository(plain), tmp_path / "cache")


def interrupt(source, monkeypatch):
    """Leaves the first checkpoint behind."""
    write = transformer._Checkpoint.write

    def write_and_stop(self, checkpoint):
        write(self, checkpoint)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("models.revise.transformer.training._SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(transformer._Checkpoint, "write", write_and_stop)
        patch.setattr(
            Record, "advance", lambda self, *_: (setattr(self, "progress", 0.5), setattr(self, "steps", 1000))
        )
        train_transformer([source], minutes=0.02)


def test_an_interrupted_training_resumes(source, monkeypatch, caplog):
    interrupt(source, monkeypatch)
    assert train_transformer([source], minutes=0.02).scores["steps"] > 1000
    assert "Resuming the Transformer's training at 50%." in caplog.messages
    assert not list(source.cache.glob("transformer-checkpoint*"))


def test_a_checkpoint_that_saw_more_than_is_allowed_now_is_not_used(source, monkeypatch):
    interrupt(source, monkeypatch)
    mine = transformer.mine_examples
    monkeypatch.setattr(transformer, "mine_examples", lambda source: mine(source)[:-1])
    assert train_transformer([source], minutes=0.02).scores["steps"] < 1000


def test_two_workers_under_torchrun_resume_and_end_with_the_same_weights(
    source, plain, tmp_path, monkeypatch
):
    interrupt(source, monkeypatch)
    (tmp_path / "worker.py").write_text(WORKER)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    launch = [
        "torchrun",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    done = subprocess.run(
        [*launch, "worker.py", plain], cwd=tmp_path, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["workers"] == 2
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2))
    assert first == second
    assert first[1] > 1000 and first[2]


def test_training_continues_from_a_parent_and_keeps_it_when_there_is_nothing_to_learn(source):
    parent = train_transformer([source], minutes=0.01)
    child = train_transformer([source], minutes=0.000_01, parent_files=parent.files)
    weights = [Model.load(trained.files).network.pieces for trained in (parent, child)]
    assert 0 < (weights[0] - weights[1]).abs().max() < 0.01
    assert (
        train_transformer([replace(source, until=1)], minutes=1, parent_files=parent.files).files
        == parent.files
    )


def test_no_examples_give_no_model_and_say_so(tmp_path):
    empty = Source.read("empty", Clone(tmp_path / "empty").repository, tmp_path / "cache")
    trained = train_transformer([empty], minutes=1)
    assert trained.files == {}
    assert "only 0 examples" in trained.summary[0]


def test_overfitting_ends_the_training_after_a_cool_down():
    record = Record(steps=100, progress=0.1)
    for loss in (3, 2, 2.1, 2.2):
        record.note_loss(loss)
    while record.progress < 1:
        record.advance(0, 0, 60)
    assert record.steps == 125


def test_the_study_runs_both_decoders(plain):
    options = ("--minutes", 0.005, "--bpe", 2000, "--split", "time", "--size", "small", "--max-tests", 4)
    status, out, _ = roundzero("study", "autotransform", plain, *options)
    rows = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert [(row["decoder"], row["trained_on"], row["tested"]) for row in rows] == [
        ("script", 76, 4),
        ("whole", 76, 4),
    ]
    assert all(row["exact"]["1"] <= row["exact"]["10"] <= 4 for row in rows)


def test_the_study_refuses_a_cell_with_too_few_methods(plain):
    status, _, err = roundzero("study", "autotransform", plain, "--size", "medium")
    assert status == 2
    assert "only 0 edited methods" in err
