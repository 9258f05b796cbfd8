"""Triage's rows as a table, JSON, CSV or a page. Whatever a subject or name holds stays text."""

import csv
import io
import json
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import msgspec
from rich.console import Console
from rich.segment import Segments
from rich.text import Text

from bot.report.terminal import plain
from bot.triage.rows import GROUPS, Row
from models.rounds.wording import LABELS, percentages
lazy from bot.report.html import render

_COLOURS = {"1": "green", "2-6": "yellow", ">6": "red"}
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_CSV_COLUMNS = (
    *("group", "change", "project", "branch", "subject", "owner", "age_days", "waiting_days"),
    *("insertions", "deletions", "rounds_so_far", "parent", "rounds"),
    *("chance_1", "chance_2_to_6", "chance_over_6", "top_reason", "reviewed_before_by", "url"),
)


def show_table(console: Console, rows: Sequence[Row]) -> None:
    """Details go on lines of their own, so that a narrow terminal cuts no link."""
    if not rows:
        return
    table = Text(f"{'Change':>7} {'Age':>4} {'Size':>13}  {'1':>4} {'2-6':>4} {'>6':>4}  rounds")
    for title, members in _groups(rows):
        table.append(f"\n\n{title} ({len(members)})", "bold underline")
        for row in members:
            size = f"+{row.insertions} -{row.deletions}"
            table.append(f"\n{row.change:>7} {_age(row):>4} {size:>13}  ")
            if row.estimate:
                chances = " ".join(f"{share:>3}%" for share in percentages(row.estimate))
                table.append(chances, _COLOURS[row.estimate.rounds])
            else:
                table.append(f"{'no estimate':>14}", "dim")
            table.append(f"  {'↳ ' * bool(row.parent)}{plain(row.subject)}", "bold")
            names = ", ".join(row.reviewed_before_by)
            people = names and f"reviewed before by {names}"
            for line in filter(None, (_top_reason(row), people, f"{row.url}  {_byline(row)}")):
                table.append(f"\n{'':8}{plain(line)}", "dim")
    # Rendered as it is, since laying out thousands of lines takes rich a fifth of a second.
    console.print(Segments(table.render(console, end="\n")), crop=False)


def as_json(rows: Sequence[Row]) -> str:
    """In ASCII, so that it cannot steer a terminal."""
    return json.dumps(msgspec.to_builtins(rows), indent=2) + "\n"


def as_csv(rows: Sequence[Row]) -> str:
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_STRINGS)
    writer.writerow(_CSV_COLUMNS)
    for row in rows:
        fields = msgspec.structs.asdict(row)
        fields |= {"top_reason": _top_reason(row), "reviewed_before_by": ", ".join(row.reviewed_before_by)}
        if row.estimate:
            chances = (round(chance, 3) for chance in row.estimate.probabilities)
            fields |= zip(("chance_1", "chance_2_to_6", "chance_over_6"), chances, strict=True)
            fields["rounds"] = LABELS[row.estimate.rounds]  # A spreadsheet would read "2-6" as a date.
        writer.writerow(_cell(fields.get(column)) for column in _CSV_COLUMNS)
    return text.getvalue()


def as_html(rows: Sequence[Row], query: str, now: int) -> str:
    helpers = {"age": _age, "byline": _byline, "top_reason": _top_reason, "plain": plain}
    return render("triage.html", groups=_groups(rows), query=query, now=now, **helpers)


def _groups(rows: Sequence[Row]) -> list[tuple[str, list[Row]]]:
    return [(GROUPS[group], [*members]) for group, members in groupby(rows, lambda row: row.group)]


def _age(row: Row) -> str:
    days = row.age_days
    return f"{days * 24:.0f}h" if days < 2 else f"{days:.0f}d" if days < 730 else f"{days / 365:.0f}y"


def _byline(row: Row) -> str:
    parts = {
        f"by {row.owner}": True,
        f"for {row.branch}": row.branch not in ("main", "master"),
        f"round {row.rounds_so_far}": row.rounds_so_far > 1,
        f"stacked on {row.parent}": row.parent is not None,
    }
    return ", ".join(part for part, is_news in parts.items() if is_news)


def _top_reason(row: Row) -> str:
    if not (row.estimate and row.estimate.reasons):
        return ""
    reason = row.estimate.reasons[0]
    return f"{'more' if reason.weight > 0 else 'fewer'} rounds: {reason.text}"


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return "'" * value.lstrip().startswith(_FORMULA_STARTS) + plain(value)
