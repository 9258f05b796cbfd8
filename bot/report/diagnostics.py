"""Suggestions for other tools: reviewdog's rdjson, and SARIF 2.1.0."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote
lazy from importlib.metadata import version

from models.findings import Suggestion
from models.java.splice import replacement_bytes

type Located = tuple[Suggestion, bytes]  # with the file that its lines are counted in


def rdjson(suggestions: Sequence[Located]) -> dict[str, Any]:
    diagnostics = []
    for suggestion, source in suggestions:
        last_line, last_column = _end(suggestion, source, "utf-8", 1)
        span = {
            "start": {"line": suggestion.start_line, "column": 1},
            "end": {"line": last_line, "column": last_column},
        }
        lines = {"start": {"line": suggestion.start_line}, "end": {"line": suggestion.end_line}}
        diagnostics.append(
            {
                "message": _message(suggestion),
                "location": {"path": suggestion.path, "range": lines},
                "code": {"value": _rule(suggestion)},
                "suggestions": [{"range": span, "text": _text(suggestion, source)}],
            }
        )
    return {"source": {"name": "roundzero"}, "severity": "INFO", "diagnostics": diagnostics}


def sarif(suggestions: Sequence[Located]) -> dict[str, Any]:
    rules = [{"id": rule} for rule in sorted({_rule(suggestion) for suggestion, _ in suggestions})]
    run = {
        "tool": {"driver": {"name": "roundzero", "version": version("roundzero"), "rules": rules}},
        "columnKind": "utf16CodeUnits",
        "results": [_sarif_result(suggestion, source) for suggestion, source in suggestions],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _sarif_result(suggestion: Suggestion, source: bytes) -> dict[str, Any]:
    file = {"uri": quote(suggestion.path), "uriBaseId": "%SRCROOT%"}
    lines = {"startLine": suggestion.start_line, "endLine": suggestion.end_line}
    last_line, last_column = _end(suggestion, source, "utf-16-le", 2)
    replacement = {
        "deletedRegion": {**lines, "startColumn": 1, "endLine": last_line, "endColumn": last_column},
        "insertedContent": {"text": _text(suggestion, source)},
    }
    return {
        "ruleId": _rule(suggestion),
        "level": "note",
        "rank": round(100 * suggestion.confidence, 1),
        # In SARIF, square brackets make a link.
        "message": {"text": _message(suggestion).replace("[", r"\[").replace("]", r"\]")},
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": lines}}],
        "partialFingerprints": {"roundzero/v1": suggestion.fingerprint},
        "fixes": [{"artifactChanges": [{"artifactLocation": file, "replacements": [replacement]}]}],
    }


def _rule(suggestion: Suggestion) -> str:
    return suggestion.kind or suggestion.source


def _message(suggestion: Suggestion) -> str:
    return f"{suggestion.why} ({suggestion.confidence:.0%} confidence)".lstrip()


def _end(suggestion: Suggestion, source: bytes, encoding: str, unit: int) -> tuple[int, int]:
    """The line and column just after the replaced lines, which take their line ends with them."""
    if suggestion.end_line <= source.count(b"\n"):
        return suggestion.end_line + 1, 1
    return suggestion.end_line, len(source.rpartition(b"\n")[2].decode().encode(encoding)) // unit + 1


def _text(suggestion: Suggestion, source: bytes) -> str:
    return replacement_bytes(source, suggestion.edit).decode()
