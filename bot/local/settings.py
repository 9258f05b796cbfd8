"""Where a clone's bundle is."""

from pathlib import Path

from bot.git.repository import Repository


def bundle_folder(repository: Repository) -> Path:
    """From git's settings, the repository's before the user's, or else inside the git directory."""
    if configured := repository.text("config", "--type=path", "--default=", "--get", "roundzero.model"):
        return repository.path / configured
    return repository.path / repository.text("rev-parse", "--git-common-dir") / "roundzero"
