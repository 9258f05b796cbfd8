"""The files that a backtest leaves."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from bot.report import charts
from bot.report.backtest_data import Backtest, EstimateRow, SuggestionRow
from bot.report.estimate_scores import EstimateScores, score_estimates
from bot.report.examples import diff_lines, pick_examples
from bot.report.html import render
from bot.report.suggestion_scores import SuggestionScores, distinct_rows, score_suggestions
from bot.report.verdict import GENERATED, TOPICS, Verdict, judge
from models.findings import ROUNDS, Trigger, rounds_class


class Summary(Struct, frozen=True, kw_only=True):
    project: str
    generated: bool
    since: int
    until: int | None
    trained_until: int
    changes: int
    verdict: Verdict
    estimates: EstimateScores | None
    suggestions: dict[Trigger, SuggestionScores]


def write_backtest(backtest: Backtest, out: Path) -> str:
    """Returns the verdict in words."""
    summary = summarize(backtest)
    out.mkdir(parents=True, exist_ok=True)
    _write_lines(out / "estimates.jsonl", map(_estimate_fields, backtest.estimates))
    _write_lines(out / "suggestions.jsonl", map(_suggestion_fields, backtest.suggestions))
    (out / "summary.json").write_bytes(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
    (out / "report.html").write_text(_page(backtest, summary), encoding="utf-8")
    findings = (f"{f.topic}: {f.label.lower()}. {f.text}" for f in summary.verdict.findings)
    return "\n".join([*([GENERATED] if backtest.generated else []), summary.verdict.headline, *findings])


def summarize(backtest: Backtest) -> Summary:
    estimates = score_estimates(backtest.estimates)
    suggestions = {trigger: score_suggestions(backtest, trigger) for trigger in TOPICS}
    return Summary(
        project=backtest.project,
        generated=backtest.generated,
        since=backtest.since,
        until=backtest.until,
        trained_until=backtest.manifest.until,
        changes=len(backtest.estimates),
        verdict=judge(estimates, suggestions),
        estimates=estimates,
        suggestions=suggestions,
    )


def _page(backtest: Backtest, summary: Summary) -> str:
    return render(
        "backtest.html",
        summary=summary,
        manifest=backtest.manifest,
        examples={trigger: pick_examples(distinct_rows(backtest, trigger)) for trigger in TOPICS},
        generated_notice=GENERATED,
        topics=TOPICS,
        charts=charts,
        diff_lines=diff_lines,
    )


def _estimate_fields(row: EstimateRow) -> dict[str, Any]:
    fields = asdict(row)
    actual = ROUNDS[rounds_class(row.actual_rounds)] if row.status == "merged" else None
    return {"change": row.change} | asdict(fields.pop("estimate")) | {"actual": actual} | fields


def _suggestion_fields(row: SuggestionRow) -> dict[str, Any]:
    fields = asdict(row) | asdict(row.suggestion)
    del fields["suggestion"], fields["alternatives"]
    return fields


def _write_lines(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)
