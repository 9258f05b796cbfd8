import subprocess
import sys
from pathlib import Path

import pytest

from bot.demo.history import generate
from tests.clones import Clone, roundzero


@pytest.fixture(scope="module")
def places(tmp_path_factory, demo_repo, demo_model):
    folder = tmp_path_factory.mktemp("errors")
    Clone(folder / "plain").commit({"a.txt": "a"})
    generate(folder / "young", changes=3)
    (folder / "empty").mkdir()
    (folder / "busy/repo").mkdir(parents=True)
    (folder / "busy/repo/mine.txt").touch()
    (folder / "repo").symlink_to(demo_repo)
    (folder / "model").symlink_to(demo_model)
    return folder


@pytest.mark.parametrize(
    ("cwd", "command", "cause"),
    [
        ("", "history nowhere", "nowhere"),
        ("", "history empty", "git repository"),
        ("", "history plain", "refs/changes"),
        ("", "train plain --model new", "refs/changes"),
        ("", "train young --model new", "changes"),
        ("", "train repo --model busy", "holds other files"),
        ("", "train repo --model new --until 1/2/2024", "2024-01-31"),
        ("", "train repo --model new --until 2025-03-01 --from model", "after the cut-off"),
        ("", "backtest repo --model model --since 2025-03-01 --out out", "would flatter"),
        ("", "backtest repo --model model --since 2099-01-01 --out out", "No change was created"),
        ("", "demo --out busy", "other than a demo"),
        ("", "chekc", "No such command"),
        ("empty", "check", "git repository"),
        ("plain", "check", "roundzero train"),
        ("plain", "check nope --model ../model", "No commit 'nope'"),
        ("plain", "check --stack --model ../model", "origin/main"),
        ("plain", "check HEAD --staged", "Choose one"),
    ],
)
def test_bad_input_gets_one_line(places, cwd, command, cause):
    status, out, err = roundzero(*command.split(), cwd=places / cwd)
    assert (status, out, err.count("\n")) == (2, "", 1), err
    assert cause in err


def test_without_git_it_says_so(tmp_path):
    folder = Path(sys.executable).parent
    done = subprocess.run(
        [folder / "roundzero", "history", "."], env={"PATH": ""}, cwd=tmp_path, capture_output=True
    )
    assert (done.returncode, done.stderr) == (
        2,
        b"roundzero: git is not on the PATH. Install git 2.39 or later.\n",
    )


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from bot.cli.main import run; run(['--help'])\n"
        "sys.exit(' '.join({'torch', 'numpy', 'git', 'requests'} & sys.modules.keys()) or 0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
