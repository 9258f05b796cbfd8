"""Where a clone's bundle is."""

from pathlib import Path

from bot.git.repository import Repository
from models.errors import UserError


def bundle_folder(repository: Repository) -> Path:
    """From git's settings, the repository's before the user's, or else inside the git directory."""
    if configured := repository.text("config", "--type=path", "--default=", "--get", "roundzero.model"):
        return repository.path / configured
    return repository.path / repository.text("rev-parse", "--git-common-dir") / "roundzero"


def source_bundle_folder(source: str) -> Path:
    if not Path(source).is_dir():
        raise UserError(f"{source} is no clone, so it has no bundle of its own. Name a folder with --model.")
    return bundle_folder(Repository.find(Path(source)))
