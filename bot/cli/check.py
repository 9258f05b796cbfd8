"""`roundzero check`"""

import sys
from pathlib import Path
lazy import logging

import click
lazy import msgspec
lazy from rich.console import Console

from bot.cli.options import model_option
lazy from bot.git.repository import Repository
lazy from bot.git.uncommitted import uncommitted_patch
lazy from bot.local.apply import apply_suggestions
lazy from bot.local.check import Checked, at_tip, check_patches, load_stack
lazy from bot.local.settings import bundle_folder
lazy from bot.report.diagnostics import rdjson, sarif
lazy from bot.report.terminal import plain, show_review
lazy from models.bundle import Bundle


@click.command()
@click.argument("revision", metavar="[REV]", required=False)
@model_option
@click.option("--stack", is_flag=True, help="Each commit that the upstream branch lacks.")
@click.option("--staged", is_flag=True, help="The index, instead of a commit.")
@click.option("--worktree", is_flag=True, help="The working tree, new Java files included.")
@click.option("--amend", is_flag=True, help="With --staged or --worktree: together with the last commit.")
@click.option(
    "--apply", is_flag=True, help="Write suggestions to the working tree. On a terminal, asks for each."
)
@click.option("--format", "output", type=click.Choice(["text", "json", "rdjson", "sarif"]), default="text")
@click.option(
    "-k", "--candidates", type=click.IntRange(1, 50), default=5, show_default=True, help="How many to show."
)
@click.option(
    "--fail-on",
    type=click.Choice(["confident", "any", "long-review"]),
    multiple=True,
    help="Exit 1 on a suggestion that the bot would post, on any suggestion, or on a long-review risk.",
)
def check(
    revision: str | None,
    model: Path | None,
    stack: bool,
    staged: bool,
    worktree: bool,
    amend: bool,
    apply: bool,
    output: str,
    candidates: int,
    fail_on: tuple[str, ...],
) -> int:
    """Review local work before you upload it, offline.

    REV is a commit, by default HEAD, or a range of commits.

    \b
    Examples:
      roundzero check
      roundzero check --worktree --amend --apply
      roundzero check origin/main.. --format sarif --fail-on confident
    """
    if sum((revision is not None, stack, staged, worktree)) > 1:
        raise click.UsageError("Choose one of REV, --stack, --staged and --worktree.")
    if amend and not (staged or worktree):
        raise click.UsageError("--amend goes with --staged or --worktree.")
    repository = Repository.find(Path.cwd())
    bundle = Bundle.load(model or bundle_folder(repository))
    if staged or worktree:
        with uncommitted_patch(repository, working_tree=worktree, amend=amend) as patch:
            results = check_patches(repository, [patch], bundle, committed=False, candidates=candidates)
    else:
        patches = load_stack(repository, "@{upstream}.." if stack else revision or "HEAD")
        results = check_patches(repository, patches, bundle, committed=True, candidates=candidates)

    _write(output, repository, results)
    if apply:
        for result in results:
            apply_suggestions(repository, result.review.suggestions, result.sources, ask=sys.stdin.isatty())
    return int(any(_fails(result, condition) for result in results for condition in fail_on))


def _write(output: str, repository: Repository, results: list[Checked]) -> None:
    for result in results:
        for notice in result.review.notices:
            logging.getLogger(__name__).warning("%s", plain(notice))
        if output == "json":
            click.echo(
                msgspec.json.encode({"commit": result.commit, **msgspec.structs.asdict(result.review)})
            )
        elif output == "text":
            click.echo(nl=result is not results[0])
            show_review(Console(soft_wrap=True), result.title, result.review)
    if output in ("rdjson", "sarif"):
        click.echo(
            msgspec.json.encode((rdjson if output == "rdjson" else sarif)([*at_tip(repository, results)]))
        )


def _fails(result: Checked, condition: str) -> bool:
    if condition == "long-review":
        return result.review.estimate is not None and result.review.estimate.rounds == ">6"
    return result.confident if condition == "confident" else bool(result.review.suggestions)
