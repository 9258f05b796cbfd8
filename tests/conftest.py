import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from bot.demo.history import generate
lazy from bot.learn.training import train
lazy from bot.locate import open_sources

pytest_plugins = ["tests.gerrit_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """Keeps the tests out of the user's caches and git settings, and those out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI every test must run: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def demo_repo(tmp_path_factory, own_home):
    """Shared, so a test that writes to it takes a copy."""
    return generate(tmp_path_factory.mktemp("demo") / "repo").path


@pytest.fixture(scope="session")
def demo_model(tmp_path_factory, demo_repo):
    folder = tmp_path_factory.mktemp("demo") / "model"
    train(open_sources([str(demo_repo)]), minutes=0.05).save(folder)
    return folder
