"""Where a clone came from."""

import os
import re
import shlex
from urllib.parse import SplitResult, unquote, urlsplit

from bot.git.repository import Repository

GERRIT_SSH_PORT = 29418
_PREFERRED = ("gerrit", "review", "origin")


def remote_urls(repository: Repository) -> list[SplitResult]:
    """Those over HTTP or SSH, the likeliest to be Gerrit's first."""
    found = re.findall(r"^(\S+)\t(.+) \((?:fetch|push)\)", repository.text("remote", "-v"), re.MULTILINE)
    found.sort(key=lambda remote: (*_PREFERRED, remote[0]).index(remote[0]))
    # The repo tool fetches from one server, and names the one for reviews apart.
    reviews = [
        f"{review.rstrip('/')}/{project}"
        for name in dict(found)
        if (review := repository.config(f"remote.{name}.review"))
        and (project := repository.config(f"remote.{name}.projectname"))
    ]
    urls = (split_url(url) for url in (*reviews, *(url for _, url in found)))
    return list(dict.fromkeys(url for url in urls if url))


def split_url(text: str) -> SplitResult | None:
    """None for a path, or a URL that is neither HTTP nor SSH."""
    if scp_like := re.fullmatch(r"([^/:]{2,}):(?!//|:)/?(.*)", text):
        text = f"ssh://{scp_like[1]}/{scp_like[2]}"
    try:
        url = urlsplit(text)
        return url if url.scheme in ("http", "https", "ssh") and url.hostname and url.port != 0 else None
    except ValueError:
        return None


def origin_of(url: SplitResult) -> str:
    """Scheme, host and port. Only SSH keeps its user."""
    user = f"{url.username}@" if url.scheme == "ssh" and url.username else ""
    return f"{url.scheme}://{user}{url.netloc.rpartition('@')[2].lower()}"


def project_in(path: str) -> str:
    return unquote(path).strip("/").removesuffix(".git")


def certain_project(url: SplitResult) -> str | None:
    """The project's name, if the URL has a shape that only Gerrit's have."""
    if url.scheme == "ssh":
        return project_in(url.path) if url.port == GERRIT_SSH_PORT else None
    return project_in(url.path.partition("/a/")[2]) or None


def ssh_command(repository: Repository) -> str:
    """A shell command, chosen as git does."""
    named = os.environ.get("GIT_SSH_COMMAND") or repository.config("core.sshCommand")
    return named or shlex.quote(os.environ.get("GIT_SSH") or "ssh")
