"""Which bundle serves which project. What a project teaches stays with it, unless it is open to all."""

import shutil
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

import msgspec

from bot.config import Config
from models.bundle import MANIFEST, Bundle

SHARED = "*"  # the name of the bundle of the open projects; no project can be called so
_LOADED = 4


class Basis(msgspec.Struct, frozen=True):
    """What the service notes in the manifest of a bundle that it trains."""

    withdrawals: dict[str, int] = {}  # by project: how often something had been purged from it
    personal: bool = True


class _Head(msgspec.Struct, frozen=True):
    created: int = 0
    settings: Basis = Basis()


class Bundles:
    """The admin's bundle is only read. Those that the service trains lie in `state_dir`."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._root = config.bot.state_dir / "models"
        self._load = lru_cache(_LOADED)(lambda folder, _: Bundle.load(folder))

    @property
    def given(self) -> Path | None:
        return self._config.bot.model if _version(self._config.bot.model) else None

    def name(self, project: str) -> str:
        """The bundle that is trained for this project."""
        return SHARED if self._config.learning.is_open(project) else project

    def folder(self, name: str) -> Path:
        return self._root / quote(name, safe="")

    def in_use(self, name: str) -> Path | None:
        """Its own, else the shared one, unless the admin has since supplied a newer one."""
        own = next((folder for folder in map(self.folder, (name, SHARED)) if _version(folder)), None)
        if own and self.given:
            return max(own, self.given, key=self.created)
        return own or self.given

    def load(self, folder: Path) -> Bundle:
        """A bundle that was replaced is read again."""
        return self._load(folder, _version(folder))

    def created(self, folder: Path) -> int:
        return _head(folder, _version(folder)).created

    def basis(self, name: str) -> Basis:
        return _head(self.folder(name), _version(self.folder(name))).settings

    def remove(self, name: str) -> None:
        shutil.rmtree(self.folder(name), ignore_errors=True)


def label(name: str) -> str:
    return "open projects" if name == SHARED else name


def _version(folder: Path) -> int | None:
    manifest = folder / MANIFEST
    return manifest.stat().st_mtime_ns if manifest.is_file() else None


@lru_cache(maxsize=4096)
def _head(folder: Path, version: int | None) -> _Head:
    """Quick, for planning. Loading the bundle tells what is wrong with a damaged one."""
    try:
        return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=_Head)
    except FileNotFoundError, msgspec.DecodeError:
        return _Head()
