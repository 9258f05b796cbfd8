"""Gerrit's events over SSH. They can be lost, so they only wake the poll."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

import paramiko
from tenacity import Retrying, retry_if_exception_type, stop_when_event_set, wait_exponential

from bot.settings import StreamSettings
from models.errors import UserError

log = logging.getLogger(__name__)
# paramiko logs a traceback for each broken connection. We say it once, in words.
logging.getLogger("paramiko").setLevel(logging.CRITICAL)

_EVENTS = (
    *("patchset-created", "comment-added", "wip-state-changed", "private-state-changed"),
    *("change-merged", "change-abandoned", "change-restored", "change-deleted"),
)
_CONNECT_SECONDS = 15
_KEEPALIVE_SECONDS = 30
_REFUSAL_SECONDS = 1  # Gerrit accepts the command first, and checks the capability after.
_LONGEST_PAUSE = 60


class StreamError(UserError):
    """The stream cannot be opened."""


class EventStream:
    """Calls `wake` from its own thread: after events, and after each connection, since none are replayed."""

    def __init__(self, settings: StreamSettings, wake: Callable[[], object]) -> None:
        self._settings, self._wake = settings, wake
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="stream", daemon=True)
        self._channel: paramiko.Channel | None = None
        self.problem: str | None = None  # why the last connection failed

    @property
    def connected(self) -> bool:
        return self._channel is not None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        if channel := self._channel:
            channel.get_transport().close()
        self._thread.join(2 * _REFUSAL_SECONDS)

    def _run(self) -> None:
        retrying = Retrying(
            retry=retry_if_exception_type(StreamError),
            wait=wait_exponential(max=_LONGEST_PAUSE),
            stop=stop_when_event_set(self._stopping),
            sleep=self._pause,
            retry_error_callback=lambda _: None,
        )
        while not self._stopping.is_set():
            retrying(self._listen)
            self._pause(1)

    def _pause(self, seconds: float) -> None:
        self._stopping.wait(seconds)

    def _listen(self) -> None:
        if self._stopping.is_set():
            return
        try:
            with open_stream(self._settings) as self._channel:
                self.problem = None
                log.info("Listening to Gerrit's events.")
                while not self._stopping.is_set():
                    self._wake()
                    if not self._channel.recv(1 << 16):
                        break
        except StreamError as error:
            if str(error) != self.problem:
                log.warning("No event stream; polling goes on. %s", error)
            self.problem = str(error)
            raise
        finally:
            self._channel = None


@contextmanager
def open_stream(settings: StreamSettings) -> Iterator[paramiko.Channel]:
    """Only to a host whose key is in `known_hosts`."""
    place = f"{settings.host} port {settings.port}"
    with paramiko.SSHClient() as client:
        client.set_missing_host_key_policy(_Unknown())
        key = _load_keys(client, settings)
        try:
            client.connect(
                settings.host,
                settings.port,
                settings.username,
                pkey=key,
                allow_agent=False,
                look_for_keys=False,
                timeout=_CONNECT_SECONDS,
                channel_timeout=_CONNECT_SECONDS,
            )
            channel = client.exec_command(f"gerrit stream-events -s {' -s '.join(_EVENTS)}")[1].channel
            channel.get_transport().set_keepalive(_KEEPALIVE_SECONDS)
        except (LookupError, paramiko.BadHostKeyException) as error:
            state = "is not in" if isinstance(error, LookupError) else "differs from the one in"
            raise StreamError(
                f"The host key of {place} {state} {settings.known_hosts}. Check it with Gerrit's "
                f"admin, and add it: ssh-keyscan -p {settings.port} {settings.host}"
            ) from None
        except paramiko.AuthenticationException:
            raise StreamError(
                f"Gerrit refused the key {settings.key_file}. Add its public half to the account's SSH keys."
            ) from None
        except (OSError, EOFError, paramiko.SSHException) as error:
            raise StreamError(f"No SSH connection to {place}. Check [stream] host and port.") from error
        if channel.status_event.wait(_REFUSAL_SECONDS) and channel.exit_status > 0:
            raise StreamError(
                f"Gerrit refused the stream. Give {settings.username} the global capability Stream Events, "
                "which Service Users has on a new site."
            )
        yield channel


class _Unknown(paramiko.MissingHostKeyPolicy):
    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        raise LookupError(hostname)


def _load_keys(client: paramiko.SSHClient, settings: StreamSettings) -> paramiko.PKey:
    known_hosts = settings.known_hosts.expanduser()
    try:
        if known_hosts.exists():
            client.load_system_host_keys(str(known_hosts))
    except OSError, ValueError, paramiko.hostkeys.InvalidHostKey:
        raise StreamError(
            f"Cannot read {known_hosts}. Name a file of plain host keys in [stream] known_hosts."
        ) from None
    try:
        return paramiko.PKey.from_path(settings.key_file)
    except OSError, ValueError, TypeError, paramiko.SSHException, paramiko.pkey.UnknownKeyType:
        raise StreamError(
            f"Cannot read a private key from {settings.key_file}. Name one that has no passphrase."
        ) from None
