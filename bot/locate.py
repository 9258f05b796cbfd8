"""What a SOURCE names: a repository on disk, a clone of a Gerrit project, or a Gerrit URL."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import SplitResult

from bot.cache import cache_dir
from bot.git.remotes import certain_project, origin_of, project_in, remote_urls, split_url, ssh_command
from bot.git.repository import Repository
from bot.git.store import folder_name
from bot.source import Source
from models.errors import UserError
lazy from bot.config import Config
lazy from bot.gerrit.client import Gerrit
lazy from bot.gerrit.discovery import find_gerrit
lazy from bot.gerrit.errors import GerritError, NotFound
lazy from bot.gerrit.ssh import SshGerrit
lazy from bot.git.mirror import HiddenRefs, Mirror
lazy from bot.settings import GerritSettings

log = logging.getLogger(__name__)


def open_sources(names: Sequence[str], config: Config | None = None) -> list[Source]:
    """One for each project, each under a name of its own. A site's URL stands for its projects."""
    found = {source.cache: source for name in dict.fromkeys(names) for source in _open(name, config)}
    return _named_apart([*found.values()])


def open_source(name: str, config: Config | None = None) -> Source:
    first, *others = open_sources([name], config)
    if others:
        raise UserError(f"{name} has {len(others) + 1} projects. Name one, as in {name}/{first.project}.")
    return first


def project_name(repository: Repository) -> str:
    """Without the network: from its remote, or else its folder."""
    urls = remote_urls(repository)
    names = (*map(certain_project, urls), *(project_in(url.path).rpartition("/")[2] for url in urls))
    return next(filter(None, names), None) or _parts(repository)[-1]


def site_of_url(url: str, config: Config | None = None) -> tuple[Gerrit, str | None]:
    """From the URL of a site, a project or a change."""
    split = split_url(url)
    if split is None or split.scheme == "ssh":
        raise UserError("That is no usable Gerrit URL. Give one such as https://review.example.com/PROJECT.")
    if found := find_gerrit(split, config.gerrit if config else None):
        return found
    raise UserError(
        f"No Gerrit answers at {origin_of(split)}{split.path}. Check the URL; if the site is closed to "
        "visitors, give --config, or give git's credential helper an HTTP password."
    )


def gerrit_of_clone(repository: Repository, config: Config | None = None) -> tuple[Gerrit, str] | None:
    """Its site and project, or None if no remote is a Gerrit."""
    if (found := _site_of_clone(repository, config)) is None:
        return None
    site, project = found
    if isinstance(site, Gerrit):
        return site, project
    if url := site.web_url(project):
        return Gerrit(config.gerrit if config and config.gerrit.url == url else GerritSettings(url)), project
    raise UserError(f"{project} has no change at {site.url} that would tell its web address. Give --config.")


def _open(name: str, config: Config | None) -> list[Source]:
    if "://" not in name:
        return [_open_folder(Repository.find(Path(name)), config)]
    if (url := split_url(name)) and url.scheme == "ssh":
        site = SshGerrit(origin_of(url), ssh_command(Repository(Path.cwd())))
        if not (project_in(url.path) and site.is_gerrit()):
            raise UserError(f"{site.url}{url.path} is no Gerrit project. Clone it, and name the clone.")
        return [_fetch(site, project_in(url.path), config)]
    gerrit, project = site_of_url(name, config)
    if project:
        return [_fetch(gerrit, project, config)]
    sources = []
    for project in gerrit.projects():
        try:
            if not _is_bots_site(gerrit, config) or (config and config.watches(project)):
                sources.append(_fetch(gerrit, project, config))
        except (NotFound, HiddenRefs) as error:
            log.warning("Skipped %s. %s", project, error)
    if not sources:
        raise UserError(f"No project is readable at {gerrit.url}. Check the account and [bot] projects.")
    return sources


def _open_folder(repository: Repository, config: Config | None) -> Source:
    has_reviews = repository.refs("--count=1", "refs/changes/*/*/meta")
    if not has_reviews and (found := _site_of_clone(repository, config)):
        return _fetch(*found, config)
    folder = cache_dir() / "sources" / folder_name(str(repository.path))
    return Source.read(project_name(repository), repository, folder)


def _fetch(site: Gerrit | SshGerrit, project: str, config: Config | None) -> Source:
    mirror = Mirror(
        site, project, config.bot.state_dir if config and _is_bots_site(site, config) else cache_dir()
    )
    mirror.sync()
    return mirror.source()


def _is_bots_site(site: Gerrit | SshGerrit, config: Config | None) -> bool:
    return config is not None and config.has_bot and config.gerrit.url == site.url


def _site_of_clone(repository: Repository, config: Config | None) -> tuple[Gerrit | SshGerrit, str] | None:
    for url in sorted(remote_urls(repository), key=lambda url: not certain_project(url)):
        try:
            if found := _site_of_remote(repository, url, config):
                return found
        except GerritError as error:
            if certain_project(url):
                raise
            log.warning("Could not ask whether a remote is a Gerrit, so it is left out. %s", error)
    return None


def _site_of_remote(
    repository: Repository, url: SplitResult, config: Config | None
) -> tuple[Gerrit | SshGerrit, str] | None:
    if url.scheme != "ssh":
        found = find_gerrit(url, config.gerrit if config else None)
        return (found[0], found[1]) if found and found[1] else None
    site = SshGerrit(origin_of(url), ssh_command(repository))
    # Gerrit has an account for each person. The forges that it is mirrored to have one for all.
    return (site, project_in(url.path)) if url.username != "git" and site.is_gerrit() else None


def _named_apart(sources: list[Source]) -> list[Source]:
    """Namesakes take on as many of their folders' names as tell them apart."""
    names = [source.project for source in sources]
    for depth in range(1, max((len(_parts(source.repository)) for source in sources), default=0) + 1):
        counts = Counter(names)
        names = [
            name if counts[name] == 1 else _longer_name(source, depth)
            for name, source in zip(names, sources, strict=True)
        ]
    return [replace(source, project=name) for name, source in zip(names, sources, strict=True)]


def _longer_name(source: Source, depth: int) -> str:
    if source.cache.parent == source.repository.path.parent:  # A mirror, in a folder named for its site.
        return f"{source.cache.parent.parent.name}/{source.project}"
    return "/".join(_parts(source.repository)[-depth:])


def _parts(repository: Repository) -> list[str]:
    return [name for part in repository.path.parts[1:] if (name := part.removesuffix(".git"))] or ["root"]
