"""Which Gerrit, and which of its projects, a URL means."""

import re
from urllib.parse import SplitResult, unquote, urlsplit

from bot.gerrit.client import Gerrit
from bot.gerrit.errors import GerritError, Unavailable
from bot.git.remotes import origin_of, project_in
from bot.settings import GerritSettings, Secret

_DEEPEST_SUB_PATH = 3
_PROBE_SECONDS = 10
_PAGES = (
    r"(?:admin/repos|admin/projects)/([^,]+).*",
    r"(?:c|plugins/gitiles)/(.+?)(?:/\+.*)?",
    r"q/.*?project:\"?([^\s\"]+?)\"?(?:\+[\w-]+:.*|\s.*)?",
    r"()(?:(?:q|dashboard|settings)/.*|admin/repos)",
)


def find_gerrit(url: SplitResult, configured: GerritSettings | None) -> tuple[Gerrit, str | None] | None:
    """None if no Gerrit is there. The config's account is used for the config's site alone."""
    origin, path = origin_of(url), re.sub("/+", "/", f"{url.path}/{url.fragment}").rstrip("/")
    if configured and f"{origin}{path}/".startswith(f"{configured.url}/"):
        return Gerrit(configured), _project(path.removeprefix(urlsplit(configured.url).path))
    parts = path.split("/")
    prefixes = ["/".join(parts[:depth]) for depth in range(1, min(len(parts), _DEEPEST_SUB_PATH + 1) + 1)]
    account = (unquote(url.username), Secret(unquote(url.password))) if url.username and url.password else ()
    closed = []
    for prefix in prefixes:
        probe = Gerrit(GerritSettings(origin + prefix, timeout_seconds=_PROBE_SECONDS), anonymous=True)
        if (answer := _answers(probe)) is None:
            closed.append(prefix)
        elif answer:
            return Gerrit(GerritSettings(origin + prefix, *account)), _project(path.removeprefix(prefix))
    for prefix in closed:  # A proxy in front may let nobody in without signing in.
        gerrit = Gerrit(GerritSettings(origin + prefix, *account))
        if gerrit.credentials and _answers(gerrit):
            return gerrit, _project(path.removeprefix(prefix))
    return None


def _answers(gerrit: Gerrit) -> bool | None:
    """None if we were not let in."""
    try:
        gerrit.get("config/server/version", str)
    except Unavailable:
        raise
    except GerritError as error:
        if error.status is None:
            raise
        return None if error.status in (301, 302, 303, 307, 308, 401, 403) else False
    return True


def _project(place: str) -> str | None:
    place = re.sub(r"^/a(?:/|$)", "/", place).strip("/")
    page = next((match for pattern in _PAGES if (match := re.fullmatch(pattern, unquote(place)))), None)
    return project_in(page[1] if page else place) or None  # Some pages encode the name twice.
