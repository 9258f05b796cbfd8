"""The one pipeline behind `check`, `review`, `serve` and `backtest`."""

from collections.abc import Callable
from dataclasses import replace

import msgspec

from models.bundle import Bundle
from models.findings import ChangedMethod, Review
from models.history import Comment
from models.patch import Upload
lazy from models.rounds.past import Past

DEFAULT_CANDIDATES = 5
MAX_JAVA_FILES = 300


def review_upload(
    upload: Upload,
    bundle: Bundle,
    past: Past | None = None,
    *,
    candidates: int = DEFAULT_CANDIDATES,
    wanted: Callable[[str], bool] | None = None,
) -> Review:
    """Without `past`, the bundle's summary of history stands in."""
    review = review_code(upload, bundle, candidates=candidates, wanted=wanted)
    return msgspec.structs.replace(review, estimate=bundle.estimator.estimate(upload, past))


def review_code(
    upload: Upload,
    bundle: Bundle,
    *,
    candidates: int = DEFAULT_CANDIDATES,
    wanted: Callable[[str], bool] | None = None,
) -> Review:
    """The methods and suggestions, without the estimate. `wanted` picks the paths to revise."""
    java = {
        path: file for path, file in upload.patch.java.items() if file.new_blob not in (None, file.old_blob)
    }
    if len(java) > MAX_JAVA_FILES:
        return Review(
            notices=(f"No suggestions: {len(java):,} Java files changed, and the limit is {MAX_JAVA_FILES}.",)
        )
    java = {path: file for path, file in java.items() if wanted is None or wanted(path)}
    notices = tuple(f"Skipped {path}: {file.problem}." for path, file in java.items() if file.problem)
    java = {path: file for path, file in java.items() if not file.problem}
    methods = tuple(
        ChangedMethod(path, m.name, m.start_line, m.end_line, len(m.words), m.bucket, m.skipped)
        for path, file in java.items()
        for _, m in file.changed_methods
    )
    notices += tuple(f"Skipped {m.name} in {m.path}: {m.skipped}." for m in methods if m.skipped)
    readable = replace(upload, patch=replace(upload.patch, java=java))
    suggestions = bundle.reviser.on_upload(readable, candidates) if java else ()
    return Review(methods, tuple(suggestions), notices=notices)


def review_comment(
    upload: Upload, comment: Comment, bundle: Bundle, *, candidates: int = DEFAULT_CANDIDATES
) -> Review:
    """At most one suggestion: the best fix for what a reviewer wrote on this upload."""
    file = upload.patch.java.get(comment.path)
    if file is None or comment.on_base or not file.new_blob or file.problem:
        return Review()
    return Review(suggestions=tuple(bundle.reviser.on_comment(upload, comment, candidates)[:1]))
