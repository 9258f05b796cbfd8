"""Where a clone's bundle is."""

from pathlib import Path

from bot.git.repository import Repository
from models.bundle import MANIFEST
from models.errors import UserError


def own_folder(repository: Repository) -> Path:
    """Where `train` writes by default. A folder from the settings may be a team's, or another project's."""
    return repository.path / repository.text("rev-parse", "--git-common-dir") / "roundzero"


def bundle_folder(repository: Repository) -> Path:
    """The repository's setting, or else the bundle trained in it, or else the user's setting."""
    own = own_folder(repository)
    scope = ("--local",) if (own / MANIFEST).exists() else ()
    configured = repository.config("roundzero.model", *scope, "--type=path")
    return repository.path / configured if configured else own


def clone_of(source: str) -> Repository:
    if not Path(source).is_dir():
        raise UserError(f"{source} is no clone, so it has no bundle of its own. Name a folder with --model.")
    return Repository.find(Path(source))
