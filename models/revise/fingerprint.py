"""A name for an edit that survives other edits to its file."""

import hashlib
from collections import Counter

from models.java.file import JavaFile
from models.java.splice import LineEdit


def fingerprint(file: JavaFile, path: str, edit: LineEdit) -> str:
    """The same wherever the lines move, and if the edit takes in neighbouring lines that it leaves alone."""
    old, new = (
        ["".join(line.split()) for line in text.split("\n")]
        for text in (file.lines(edit.start_line, edit.end_line), edit.replacement)
    )
    removed, added = (
        sorted(filter(None, (Counter(a) - Counter(b)).elements())) for a, b in ((old, new), (new, old))
    )
    kept = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), 0)
    line = edit.start_line + next((n for n, text in enumerate(old) if text in removed), kept)
    start, end = file.span_of_lines(line, line)
    declaration = file.declaration_at(end - len(file.source[start:end].lstrip()))
    parts = (path, declaration.key[:4] if declaration else (), removed, added)
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()
