"""One open change as triage sees it."""

from typing import Literal

from msgspec import Struct

from models.findings import Estimate

type Group = Literal["ready", "failing", "voted"]

GROUPS: frozendict[Group, str] = frozendict(
    {"ready": "To review", "failing": "Failing CI", "voted": "You have voted"}
)


class Row(Struct, frozen=True, kw_only=True):
    change: int
    project: str
    branch: str
    subject: str
    owner: str
    url: str
    group: Group
    age_days: float
    waiting_days: float  # since the last upload that was more than a rebase
    insertions: int
    deletions: int
    rounds_so_far: int
    parent: int | None  # the listed change that it is stacked on
    estimate: Estimate | None
    reviewed_before_by: tuple[str, ...]
