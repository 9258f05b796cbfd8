"""What can be worked out again, kept between runs where only its owner can read it."""

import hashlib
from functools import cache
from pathlib import Path
lazy import tempfile

import msgspec
from platformdirs import user_cache_path

_ROOT = Path(__file__).parent.parent


def cache_dir() -> Path:
    folder = user_cache_path("roundzero")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class Cache[T]:
    """A file of entries. It is void once any of the `code` that makes them has changed."""

    def __init__(self, path: Path, entry_type: type[T], code: tuple[str, ...]) -> None:
        self._path = path
        self._stamp = _fingerprint(code)
        self._decoder = msgspec.msgpack.Decoder(dict[str, entry_type])  # type: ignore[valid-type]

    def read(self) -> dict[str, T]:
        try:
            stored = self._path.read_bytes()
            return self._decoder.decode(stored[len(self._stamp) :]) if stored.startswith(self._stamp) else {}
        except FileNotFoundError, msgspec.DecodeError:
            return {}

    def write(self, entries: dict[str, T]) -> None:
        """Replaces all entries, so that what left the history leaves the cache."""
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self._path.parent, delete_on_close=False) as file:
            file.writelines([self._stamp, msgspec.msgpack.encode(entries)])
            file.close()
            Path(file.name).replace(self._path)


@cache
def _fingerprint(patterns: tuple[str, ...]) -> bytes:
    files = sorted(path for pattern in patterns for path in _ROOT.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()
