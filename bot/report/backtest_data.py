"""What a replay of history found. The backtest's files are views of it."""

from msgspec import Struct

from models.bundle import Manifest
from models.findings import Estimate, Rounds, Suggestion, Trigger
from models.history import Status


class EstimateRow(Struct, frozen=True, kw_only=True):
    """One change, estimated at its first patch set. Only merged changes are scored."""

    change: int
    created: int
    status: Status
    actual_rounds: int  # so far, if it is still open
    estimate: Estimate
    paper: Rounds | None  # the answer of PMCost's own method, if it had enough history to learn from
    majority: Rounds  # the commonest class before the cut-off
    newcomer: bool = False
    impersonal: Rounds | None = None  # the answer with personal features off, where that was tried


class SuggestionRow(Struct, frozen=True, kw_only=True):
    """One suggestion, posted or not. Those under the gate show what another gate would have done."""

    change: int
    patch_set: int
    trigger: Trigger
    suggestion: Suggestion
    posted: bool
    made: bool | None  # None until it is made or the change closes
    comment: str | None = None  # what the reviewer wrote
    author_did: str | None = None  # its lines as the change left them; None if they cannot be followed


class Gate(Struct, frozen=True):
    precision: float  # the setting
    threshold: float | None  # None where history could not show that precision


class Backtest(Struct, frozen=True, kw_only=True):
    project: str
    since: int
    until: int | None
    manifest: Manifest
    estimates: list[EstimateRow]
    suggestions: list[SuggestionRow]
    gates: dict[Trigger, Gate]
    java_changes: int  # replayed changes that touch a Java file
    java_comments: int  # reviewers' comments on their Java files, fixable or not
    generated: bool = False  # the history is the demo's
