"""Mining and replay on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config

from models.errors import UserError

_CONNECT_SECONDS = 10


@contextmanager
def working_on(scheduler: str | None) -> Iterator[None]:
    """Without a scheduler, work stays on this machine's cores."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise UserError("A cluster needs Dask. Install roundzero with its `cluster` extra.") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler at {scheduler} ({error}). Start one, or leave out --cluster."
        ) from error
    with client, parallel_config(backend="dask"):
        yield
