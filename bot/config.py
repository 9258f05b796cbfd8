"""The config file: which sections it has, and how they add up."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct, structs

from bot.ini import nearest, read_sections, typed_values, unquoted
from bot.settings import (
    BotSettings,
    GerritSettings,
    HealthSettings,
    LearningSettings,
    LogSettings,
    ProjectSettings,
    StreamSettings,
    matches,
)
from models.errors import UserError

_SECTIONS: dict[str, tuple[type[Struct], ...]] = {
    "gerrit": (GerritSettings,),
    "bot": (BotSettings, ProjectSettings),
    "project": (ProjectSettings,),
    "learning": (LearningSettings,),
    "stream": (StreamSettings,),
    "health": (HealthSettings,),
    "log": (LogSettings,),
}
_TYPES = {
    section: {item.name: item.type for owner in owners for item in structs.fields(owner)}
    for section, owners in _SECTIONS.items()
}

type _Values = dict[str, Any]


@dataclass(frozen=True)
class Config:
    path: Path
    gerrit: GerritSettings
    bot_section: BotSettings | None = None
    project_defaults: ProjectSettings = field(default_factory=ProjectSettings)
    overrides: Mapping[str, _Values] = field(default_factory=dict)  # by project pattern
    learning: LearningSettings = field(default_factory=LearningSettings)
    stream: StreamSettings | None = None
    health: HealthSettings = field(default_factory=HealthSettings)
    log: LogSettings = field(default_factory=LogSettings)

    @property
    def has_bot(self) -> bool:
        return self.bot_section is not None

    @property
    def bot(self) -> BotSettings:
        if self.bot_section is None:
            raise UserError(f"{self.path} has no [bot] section. Add one with projects and state_dir.")
        return self.bot_section

    def watches(self, project: str) -> bool:
        return matches(project, self.bot.projects) and not matches(project, self.bot.exclude_projects)

    def project(self, name: str) -> ProjectSettings:
        """[bot], then the sections whose pattern matches in file order, then the one with this very name."""
        settings = self.project_defaults
        for pattern in sorted(self.overrides, key=lambda pattern: pattern == name):
            if matches(name, (pattern,)):
                settings = structs.replace(settings, **self.overrides[pattern])
        return settings


def load_config(path: Path) -> Config:
    try:
        return _config(path.absolute())
    except OSError as error:
        raise UserError(
            f"Cannot read the config file {path} ({error.strerror}). `roundzero init` writes one."
        ) from None
    except UserError as error:
        raise UserError(f"In {path}, {error}") from None


def site_url(text: str) -> str:
    """The URL of a Gerrit's front page, however it was copied."""
    try:
        url = urlsplit(text)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UserError("the URL must look like https://review.example.com or https://example.com/r.")
    if "@" in url.netloc:
        raise UserError("the URL holds an account. Give the username and password apart from it.")
    path = re.sub(r"/(?:a|dashboard/self|q/.*)$", "", re.sub("/+", "/", url.path).rstrip("/"))
    return f"{url.scheme}://{url.netloc.lower()}{path}"


def _config(path: Path) -> Config:
    sections: dict[str, _Values] = {}
    overrides: dict[str, _Values] = {}
    for header, texts in read_sections(path).items():
        section, pattern = _section(header)
        _check_keys(section, header, texts)
        found, name = (overrides, pattern) if pattern else (sections, section)
        if name in found:
            raise UserError(f"[{header}] stands twice. Keep one.")
        found[name] = typed_values(header, texts, _TYPES[section], path.parent)
        for key in ("projects", "branches", "paths"):
            if found[name].get(key) == ():
                raise UserError(f"[{header}] {key} is empty. List some, or write * for all.")
    gerrit = _gerrit(sections.get("gerrit", {}))
    bot, stream = sections.get("bot", {}), sections.get("stream")
    model = {"model": bot["state_dir"] / "model"} if "state_dir" in bot else {}
    account = {"username": gerrit.username} if gerrit.username else {}
    account["host"] = urlsplit(gerrit.url).hostname or ""
    return Config(
        path,
        gerrit,
        _build("bot", BotSettings, model | bot) if "bot" in sections else None,
        _build("bot", ProjectSettings, bot),
        overrides,
        LearningSettings(**sections.get("learning", {})),
        _build("stream", StreamSettings, account | stream) if stream else None,
        HealthSettings(**sections.get("health", {})),
        LogSettings(**sections.get("log", {})),
    )


def _section(header: str) -> tuple[str, str]:
    """Its kind, and a project's pattern."""
    if named := re.fullmatch(r"(?i)project[\s:.]+(.+)", header):
        return "project", unquoted(named[1])
    if header.lower() == "project":
        raise UserError("[project] names no project. Write [project NAME].")
    if header.lower() not in _SECTIONS:
        meant = nearest(header.lower().partition(" ")[0], _SECTIONS)
        way_out = f"Did you mean [{meant}]?" if meant else f"The sections are {', '.join(_SECTIONS)}."
        raise UserError(f"[{header}] is no known section. {way_out}")
    return header.lower(), ""


def _check_keys(section: str, header: str, texts: Mapping[str, str]) -> None:
    for key, text in texts.items():
        if key in _TYPES[section]:
            continue
        if home := next((other for other, keys in _TYPES.items() if key in keys), None):
            raise UserError(f"{key} does not belong in [{header}]. Move it to [{home}].")
        # A token pasted on a line of its own reads as a key if it holds an equals sign.
        is_word = re.fullmatch(r"[a-z_]{1,24}", key) and text.strip("=")
        meant = nearest(key, _TYPES[section])
        way_out = f"Did you mean {meant}?" if meant else f"Its keys are {', '.join(_TYPES[section])}."
        raise UserError(f"[{header}] has an unknown key{f' {key}' if is_word else ''}. {way_out}")


def _build[T: Struct](section: str, owner: type[T], values: _Values) -> T:
    for item in structs.fields(owner):
        if item.required and item.name not in values:
            raise UserError(f"[{section}] {item.name} is missing. Add it.")
    return owner(**{key: value for key, value in values.items() if key in owner.__struct_fields__})


def _gerrit(values: _Values) -> GerritSettings:
    settings = _build("gerrit", GerritSettings, values)
    passwords = [key for key in values if key.startswith("password")]
    if len(passwords) > 1:
        raise UserError(f"[gerrit] sets both {passwords[0]} and {passwords[1]}. Keep one.")
    if passwords and not settings.username:
        raise UserError("[gerrit] username is missing. Add the account that the password is for.")
    return structs.replace(settings, url=site_url(settings.url))
