"""The review of local work, with nothing but a clone and a bundle."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from bot.dates import day
from bot.git.diffs import load_patch
from bot.git.repository import GitError, Repository
from bot.local.relocate import relocate
from bot.locate import project_name
from bot.review import review_upload
from models.bundle import Bundle
from models.errors import UserError
from models.findings import Review, Suggestion
from models.patch import Patch, Upload
lazy from bot.policy import Policy, skip_reason

log = logging.getLogger(__name__)
MAX_STACK = 100
STALE_DAYS = 180


@dataclass(frozen=True)
class Checked:
    commit: str | None  # None for work that is not committed
    title: str
    review: Review
    sources: dict[str, bytes]  # the files that have suggestions, as reviewed
    confident: bool  # whether the bot would post one of them, with its default settings


def load_stack(repository: Repository, revision: str) -> list[Patch]:
    """One commit, or those of a range such as `origin/main..`, oldest first."""
    if ".." not in revision:
        return [load_patch(repository, revision)]
    try:
        limit = f"--max-count={MAX_STACK + 1}"
        commits = repository.text(
            "rev-list", "--topo-order", limit, "--end-of-options", revision, "--"
        ).split()
    except GitError as error:
        raise UserError(
            f"No commits {revision!r} ({error}). Name a range such as origin/main..HEAD."
        ) from error
    if len(commits) > MAX_STACK:
        raise UserError(f"{revision} holds more than {MAX_STACK} commits. Name a shorter range.")
    return [load_patch(repository, commit) for commit in reversed(commits)]


def check_patches(
    repository: Repository, patches: Sequence[Patch], bundle: Bundle, *, committed: bool, candidates: int
) -> list[Checked]:
    if not patches:
        log.warning("That range holds no commit.")
        return []
    project = _project(repository, bundle, patches[-1])
    if patches[-1].commit.committed - bundle.manifest.until > STALE_DAYS * 86400:
        log.warning(
            "The bundle is stale: its history ends on %s. Train it again.", day(bundle.manifest.until)
        )
    results = []
    for patch in patches:
        commit = patch.commit
        upload = Upload(project, patch, bundle.person(commit.author_email), commit.committed)
        review = review_upload(upload, bundle, candidates=candidates)
        title = (
            f"{commit.id[:10]} {commit.message.partition('\n')[0]}" if committed else "Uncommitted changes"
        )
        sources = {s.path: patch.java[s.path].after.source for s in review.suggestions}
        posted = (
            Policy(bundle.reviser.threshold).choose(upload, "upload", review.suggestions) if sources else []
        )
        confident = bool(posted) and not skip_reason(upload)
        results.append(Checked(commit.id if committed else None, title, review, sources, confident))
    return results


def at_tip(repository: Repository, results: Sequence[Checked]) -> Iterator[tuple[Suggestion, bytes]]:
    """A stack's suggestions in the lines of its last commit, less those whose lines were edited since."""
    for result in results:
        for suggestion in result.review.suggestions:
            reviewed = tip = result.sources[suggestion.path]
            if result is not results[-1]:
                name = f"{results[-1].commit}:{suggestion.path}"
                tip = dict(repository.objects([name])).get(name, b"")
            if moved := relocate(suggestion, reviewed, tip):
                yield replace(moved, alternatives=()), tip


def _project(repository: Repository, bundle: Bundle, patch: Patch) -> str:
    name = project_name(repository)
    if known := bundle.project(repository.roots(*patch.commit.parents), name):
        return known
    names = [project.name for project in bundle.manifest.projects if not project.inherited]
    # A shallow clone lacks the first commits, so its name is all there is to go by.
    if name in names and repository.text("rev-parse", "--is-shallow-repository") == "true":
        return name
    log.warning(
        "The bundle never saw this project, only %s. Run `roundzero train .` for its own.", ", ".join(names)
    )
    return ""
