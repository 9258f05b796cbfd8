"""The one pipeline behind `check`, `review`, `serve` and `backtest`."""

from collections.abc import Callable
from dataclasses import replace

lazy from models.rounds.past import Past

from models.bundle import Bundle
from models.findings import ChangedMethod, Review
from models.history import Comment
from models.patch import Upload

DEFAULT_CANDIDATES = 5
MAX_JAVA_FILES = 300


def review_upload(
    upload: Upload,
    bundle: Bundle,
    past: Past | None = None,
    *,
    candidates: int = DEFAULT_CANDIDATES,
    wanted: Callable[[str], bool] = lambda path: True,
) -> Review:
    """Without `past`, the bundle's summary of history stands in. `wanted` picks the paths to revise."""
    estimate = bundle.estimator.estimate(upload, past)
    java = {path: file for path, file in upload.patch.java.items() if wanted(path) and file.new_blob}
    java = {path: file for path, file in java.items() if file.new_blob != file.old_blob}
    if len(java) > MAX_JAVA_FILES:
        notice = f"No suggestions: {len(java):,} Java files changed, and the limit is {MAX_JAVA_FILES}."
        return Review(estimate=estimate, notices=(notice,))
    notices = tuple(f"Skipped {path}: {file.problem}." for path, file in java.items() if file.problem)
    java = {path: file for path, file in java.items() if not file.problem}
    methods = tuple(
        ChangedMethod(path, m.name, m.start_line, m.end_line, len(m.tokens), m.bucket, m.skipped)
        for path, file in java.items()
        for _, m in file.changed_methods
    )
    readable = replace(upload, patch=replace(upload.patch, java=java))
    suggestions = bundle.reviser.on_upload(readable, candidates) if java else ()
    return Review(methods, tuple(suggestions), estimate, notices)


def review_comment(
    upload: Upload, comment: Comment, bundle: Bundle, *, candidates: int = DEFAULT_CANDIDATES
) -> Review:
    """At most one suggestion: the best fix for what a reviewer wrote on this upload."""
    file = upload.patch.java.get(comment.path)
    if file is None or comment.on_base or not file.new_blob or file.problem:
        return Review()
    return Review(suggestions=tuple(bundle.reviser.on_comment(upload, comment, candidates)[:1]))
