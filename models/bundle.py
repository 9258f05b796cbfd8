"""What `train` writes and all else loads: one folder of plain data, which runs no code."""

import hashlib
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgspec
from filelock import FileLock
from msgspec import Struct

from models.errors import UserError
from models.history import Person
lazy from models.revise.reviser import Reviser
lazy from models.rounds.estimator import Estimator

FORMAT = 1
MANIFEST = "manifest.json"
_LOCK = ".lock"
_STORED_NAME = re.compile(r"[0-9a-f]{16}-[\w.-]+")
_latest: list[Bundle] = []


@dataclass(frozen=True)
class Trained:
    """One model, ready to be stored."""

    files: Mapping[str, bytes]
    scores: dict[str, Any] = field(default_factory=dict)  # on held-out history; plain JSON
    summary: tuple[str, ...] = ()  # sentences for whoever trained it


class Project(Struct, frozen=True):
    """A history that the bundle learned from, and so may reveal."""

    name: str
    roots: tuple[str, ...]
    changes: int
    inherited: bool = False  # only through the bundle that training continued from


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    created: int
    until: int  # nothing known at or after this time went in
    projects: tuple[Project, ...]
    settings: dict[str, Any]
    scores: dict[str, dict[str, Any]]  # by model
    summary: tuple[str, ...]
    salt: str
    people: dict[str, Person]  # by hashed email
    files: dict[str, str] = {}  # SHA-256 by "model.file"


class _Format(Struct):
    format: int


def hash_email(email: str, salt: str) -> str:
    return hashlib.sha256(f"{salt}{email.strip().lower()}".encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    files: Mapping[str, bytes] = field(repr=False)

    @classmethod
    def of(cls, manifest: Manifest, models: Mapping[str, Trained]) -> Self:
        files = {f"{model}.{name}": data for model, t in models.items() for name, data in t.files.items()}
        digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        return cls(msgspec.structs.replace(manifest, files=digests), files)

    @cached_property
    def estimator(self) -> Estimator:
        return Estimator.load(self.files_of("rounds"))

    @cached_property
    def reviser(self) -> Reviser:
        return Reviser.load(self.files_of("revise"))

    def __reduce__(self) -> tuple[Any, ...]:
        return _in_worker, (self.manifest, self.files)

    def files_of(self, model: str) -> dict[str, bytes]:
        prefix = f"{model}."
        return {
            name.removeprefix(prefix): data for name, data in self.files.items() if name.startswith(prefix)
        }

    def person(self, email: str) -> Person | None:
        return self.manifest.people.get(hash_email(email, self.manifest.salt))

    def project(self, roots: Collection[str], name: str = "") -> str | None:
        """The bundle's name for a repository. Forks share roots, so its own name breaks a tie."""
        related = [p for p in self.manifest.projects if not p.inherited and set(p.roots) & set(roots)]
        best = min(related, key=lambda p: (p.name != name, len(set(p.roots) ^ set(roots))), default=None)
        return best.name if best else None

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / MANIFEST).is_file():
            raise UserError(
                f"No model bundle in {folder}. Make one with `roundzero train SOURCE --model {folder}`."
            )
        stored = (folder / MANIFEST).read_bytes()
        try:
            if (version := msgspec.json.decode(stored, type=_Format).format) > FORMAT:
                raise UserError(
                    f"The bundle in {folder} has format {version}, and this roundzero reads up to {FORMAT}. "
                    "Upgrade roundzero."
                )
            manifest = msgspec.json.decode(stored, type=Manifest)
            return cls(
                manifest, {name: _read(folder, name, digest) for name, digest in manifest.files.items()}
            )
        except (FileNotFoundError, ValueError) as error:
            if (folder / MANIFEST).read_bytes() != stored:  # A new bundle replaced it meanwhile.
                return cls.load(folder)
            cause = f"{Path(error.filename).name} is missing" if isinstance(error, OSError) else error
            raise UserError(
                f"The bundle in {folder} is damaged ({cause}). Copy or train it again."
            ) from error

    def save(self, folder: Path) -> None:
        """Files are named by content and the manifest goes last: the old bundle stays whole till then."""
        prepare_folder(folder)
        with FileLock(folder / _LOCK):
            stored = {
                _stored_name(name, digest): self.files[name] for name, digest in self.manifest.files.items()
            }
            for name, data in stored.items():
                _write(folder / name, data)
            _write(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(self.manifest)))
            for path in folder.iterdir():
                if _STORED_NAME.fullmatch(path.name) and path.name not in stored:
                    path.unlink()


def _in_worker(manifest: Manifest, files: Mapping[str, bytes]) -> Bundle:
    """Each task brings the bundle's data along, but a worker builds the models only once."""
    if not _latest or _latest[0].manifest != manifest:
        _latest[:] = [Bundle(manifest, files)]
    return _latest[0]


def prepare_folder(folder: Path) -> None:
    """Fails now, not after an hour of training, if a bundle cannot be saved there."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    names = {path.name for path in folder.iterdir()}
    if names and _LOCK not in names and not any(map(_STORED_NAME.fullmatch, names)):
        raise UserError(f"{folder} holds other files and no model bundle. Name a new or empty folder.")
    (folder / _LOCK).touch()


def _stored_name(name: str, digest: str) -> str:
    if not _STORED_NAME.fullmatch(stored := f"{digest[:16]}-{name}"):
        raise ValueError(f"{name!r} is no plain file name")
    return stored


def _read(folder: Path, name: str, digest: str) -> bytes:
    data = (folder / _stored_name(name, digest)).read_bytes()
    if hashlib.sha256(data).hexdigest() != digest:
        raise ValueError(f"{name} does not match its checksum")
    return data


def _write(path: Path, data: bytes) -> None:
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        file.write(data)
        os.fsync(file.fileno())
    partial.replace(path)
