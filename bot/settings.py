"""Every setting, with its type and default. Each class is one section of the config file."""

import os
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
lazy from pathspec import GitIgnoreSpec

from models.errors import UserError
from models.findings import DEFAULT_PRECISION, Trigger

PASSWORD_VARIABLE = "ROUNDZERO_PASSWORD"

type Share = Annotated[float, Meta(gt=0, le=1, description="above 0 and at most 1, such as 0.25 or 25%")]
type Count = Annotated[int, Meta(ge=0, description="a whole number, 0 or more")]
type Amount = Annotated[float, Meta(ge=0, le=1e6, description="a number from 0 to 1000000, such as 7 or 0.5")]
type Positive = Annotated[float, Meta(gt=0, le=1e6, description="a number above 0, such as 30 or 0.5")]
type Port = Annotated[int, Meta(ge=0, le=65535, description="a port number")]
type Word = Annotated[str, Meta(pattern=r"^\S+$", description="one word")]
type Names = tuple[str, ...]  # shell patterns, in which * also matches a slash
type Paths = tuple[str, ...]  # patterns as in .gitignore


class Secret(str):
    def __repr__(self) -> str:
        return "'(hidden)'"


@dataclass(frozen=True)
class Credentials:
    username: str
    password: str = field(repr=False)


class GerritSettings(Struct, frozen=True):
    url: Word  # with no final slash
    username: str | None = None  # None: the user's own credentials
    password: Secret | None = None
    password_file: Path | None = None
    password_env: Word | None = None
    ca_file: Path | None = None
    timeout_seconds: Positive = 30

    def credentials(self) -> Credentials | None:
        """Read anew each time, so that a replaced token takes effect. None if no password is set."""
        if self.username is None:
            return None
        if self.password_file:
            try:
                password = self.password_file.read_text("utf-8-sig").strip()
            except (OSError, UnicodeError) as error:
                cause = error.strerror if isinstance(error, OSError) else "not UTF-8"
                raise UserError(f"Cannot read [gerrit] password_file ({cause}). Check its path.") from None
        else:
            password = self.password or os.environ.get(self.password_env or PASSWORD_VARIABLE, "").strip()
        if not password and (self.password_file or self.password_env):
            key = "password_file" if self.password_file else "password_env"
            raise UserError(f"What [gerrit] {key} names is empty or unset. Put the password there.")
        return Credentials(self.username, password) if password else None


class ProjectSettings(Struct, frozen=True, kw_only=True):
    """Set in [bot] for every project, and in [project PATTERN] for some."""

    shadow: bool = False
    estimate: bool = True
    suggest_on_upload: bool = True
    suggest_on_comment: bool = True
    upload_precision: Share = DEFAULT_PRECISION["upload"]
    comment_precision: Share = DEFAULT_PRECISION["comment"]
    max_suggestions: Count = 5
    hashtags: bool = False
    skip_generated: bool = True
    branches: Names = ("*",)
    exclude_branches: Names = ()
    paths: Paths = ("*",)
    exclude_paths: Paths = ()

    def precision(self, trigger: Trigger) -> float:
        return self.upload_precision if trigger == "upload" else self.comment_precision

    def wants_branch(self, branch: str) -> bool:
        short = branch.removeprefix("refs/heads/")
        names = (short, short if short.startswith("refs/") else f"refs/heads/{short}")
        included = any(matches(name, self.branches) for name in names)
        return included and not any(matches(name, self.exclude_branches) for name in names)

    def wants_path(self, path: str) -> bool:
        return path_spec(self.paths).match_file(path) and not path_spec(self.exclude_paths).match_file(path)


class BotSettings(Struct, frozen=True, kw_only=True):
    projects: Names
    exclude_projects: Names = ()
    state_dir: Path
    model: Path
    poll_seconds: Positive = 30
    backlog_days: Amount = 0
    bot_accounts: Names = ()  # usernames, emails or account numbers
    opt_out: Names = ()  # likewise
    commands_per_hour: Count = 5  # answers on one change
    requests_per_second: Positive = 10


class LearningSettings(Struct, frozen=True):
    personal_features: bool = True
    open_projects: Names = ()
    retrain_days: Amount = 7  # 0: never
    minutes: Amount = 10

    def is_open(self, project: str) -> bool:
        """Whether what is learned from this project may be used for the others."""
        return matches(project, self.open_projects)


class StreamSettings(Struct, frozen=True, kw_only=True):
    host: Word
    port: Port = 29418
    username: str
    key_file: Path
    known_hosts: Path = Path("~/.ssh/known_hosts")


class HealthSettings(Struct, frozen=True):
    enabled: bool = True
    address: Word = "127.0.0.1"
    port: Port = 9464


class LogSettings(Struct, frozen=True):
    level: Literal["debug", "info", "warning", "error"] = "info"
    format: Literal["text", "json"] = "text"


def matches(name: str, patterns: Names) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


@cache
def path_spec(patterns: Paths) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)
