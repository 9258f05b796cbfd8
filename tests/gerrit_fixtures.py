"""One real Gerrit a version for the whole run. ROUNDZERO_GERRIT_VERSIONS lists them, with commas."""

import itertools
import os
from pathlib import Path

import pytest

from bot.cache import cache_dir
from bot.demo.gerrit import LATEST, ThrowawayGerrit
from bot.demo.gerrit_jars import missing_tools

VERSIONS = os.environ.get("ROUNDZERO_GERRIT_VERSIONS", LATEST).replace(",", " ").split()
JARS = cache_dir() / "gerrit"  # Found at import, before the tests move the cache.
PLUGIN = Path(__file__).parent.parent / "deploy" / "checks-plugin" / "roundzero.js"
_numbers = itertools.count(1)


@pytest.fixture(scope="session", params=VERSIONS)
def gerrit_version(request):
    if reason := missing_tools():
        pytest.skip(reason)
    return request.param


@pytest.fixture(scope="session")
def site(gerrit_version, tmp_path_factory):
    """Under a sub-path, so that every test covers that."""
    folder = tmp_path_factory.mktemp("gerrit")
    gerrit = ThrowawayGerrit(folder, gerrit_version, ssh=True, sub_path="/r", plugins=[PLUGIN], jars=JARS)
    with gerrit:
        yield gerrit


@pytest.fixture(scope="session")
def owner(site):
    return site.add_user("owner")


@pytest.fixture(scope="session")
def reviewer(site):
    return site.add_user("reviewer")


@pytest.fixture(scope="session")
def bot_user(site):
    return site.add_user("roundzero", service=True, password="k9%z%%(x)s")


@pytest.fixture
def project(site):
    """A new project's name, which needs escaping. Its branch main holds an empty commit."""
    return site.add_project(f"libs{next(_numbers)}/c++")
