"""A project and its review history, wherever it came from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from bot.git.history import read_history
from bot.git.repository import Repository
from models.errors import UserError
from models.history import Change


@dataclass(frozen=True)
class Source:
    project: str
    repository: Repository
    cache: Path  # a folder for what is worked out from this repository
    changes: list[Change] = field(repr=False)  # oldest first; none for plain git history
    until: int | None = None  # nothing known at or after this time may be used, plain commits included

    @classmethod
    def read(cls, project: str, repository: Repository, cache: Path) -> Self:
        return cls(project, repository, cache, read_history(repository, cache))

    def before(self, time: int) -> Self:
        known = [earlier for change in self.changes if (earlier := change.before(time))]
        return replace(self, changes=known, until=min(time, self.until or time))

    def without(self, bot_accounts: Collection[int]) -> Self:
        return (
            replace(self, changes=[c.without(bot_accounts) for c in self.changes]) if bot_accounts else self
        )


def require_reviews(sources: Sequence[Source]) -> None:
    """Plain git history can add to reviews, but not replace them."""
    if not any(source.changes for source in sources):
        raise UserError(
            f"No reviews in {', '.join(source.project for source in sources)}: no public change under "
            "refs/changes/*/*/meta. Name the project's Gerrit URL, or a `git clone --mirror` of it."
        )
