"""The user's own access to a site, found where git finds it, and handed to git without a trace."""

import base64
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from requests.utils import get_netrc_auth

from bot.git.repository import GitError, Repository, lines
from bot.settings import Credentials

_NEVER_ASK = {"GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}


def own_credentials(url: str, username: str | None = None) -> Credentials | None:
    """From git's cookie file, netrc or git's credential helper. It never prompts."""
    found = (find(url, username) for find in (_from_cookies, _from_netrc, _from_helper))
    return next((each for each in found if each and username in (None, each.username)), None)


def own_ca_file(url: str) -> Path | None:
    return Path(named) if (named := os.environ.get("GIT_SSL_CAINFO")) else _path_setting("sslCAInfo", url)


def http_environment(url: str, credentials: Credentials | None, ca_file: Path | None) -> dict[str, str]:
    """Makes git send the credentials to this site alone. They are in no argument and no file."""
    site = f"http.{url}/"
    settings = [
        ("credential.helper", ""),
        (f"{site}.followRedirects", "false"),  # Extra headers would follow too.
        (f"{site}.sslVerify", "true"),
    ]
    if credentials:
        token = base64.b64encode(f"{credentials.username}:{credentials.password}".encode()).decode()
        settings.append((f"{site}.extraHeader", f"Authorization: Basic {token}"))
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    environment = _NEVER_ASK | {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for index, (key, value) in enumerate(settings, first):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment | ({"GIT_SSL_CAINFO": str(ca_file)} if ca_file else {})


def _path_setting(key: str, url: str) -> Path | None:
    try:
        return Path(Repository(Path.cwd()).text("config", "--path", "--get-urlmatch", f"http.{key}", url))
    except GitError:
        return None


def _from_cookies(url: str, _username: str | None) -> Credentials | None:
    """Hosted Gerrits hand out a cookie `o`, whose two halves also serve as username and password."""
    file, site = _path_setting("cookieFile", url), urlsplit(url)
    if not (file and file.is_file() and site.scheme == "https"):
        return None
    for line in file.read_text(errors="replace").splitlines():
        match line.removeprefix("#HttpOnly_").split("\t"):
            case [domain, subdomains, _, _, _, "o", value] if "=" in value:
                host, domain = f".{site.hostname}", f".{domain.lstrip('.')}"
                if host == domain or (subdomains == "TRUE" and host.endswith(domain)):
                    return Credentials(*value.split("=", 1))
    return None


def _from_netrc(url: str, _username: str | None) -> Credentials | None:
    return Credentials(*found) if (found := get_netrc_auth(url)) else None


def _from_helper(url: str, username: str | None) -> Credentials | None:
    question = lines([f"url={url}", *([f"username={username}"] if username else [])])
    with suppress(GitError):
        answer = Repository(Path.cwd()).text("credential", "fill", stdin=question, env=_NEVER_ASK)
        fields = dict(line.partition("=")[::2] for line in answer.split("\n"))
        return Credentials(fields["username"], fields["password"])
    return None
