"""Requests to Gerrit: credentials, TLS, typed replies, and one error for each way to fail."""

import logging
import ssl
from collections.abc import Mapping
from typing import Any, cast, overload

import msgspec
import requests
from pygerrit2 import Anonymous, GerritRestAPI
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential
from urllib3.exceptions import ConnectTimeoutError

from bot.gerrit import errors
from bot.git.credentials import own_ca_file, own_credentials
from bot.settings import PASSWORD_VARIABLE, Credentials, GerritSettings
from models.errors import UserError

type Parameters = Mapping[str, Any]

JSON_PREFIX = b")]}'"
_READ_ATTEMPTS = 3
_REFUSALS = {403: errors.Forbidden, 404: errors.NotFound, 409: errors.Conflict}

# pygerrit2 prints on its own, past our log format.
logging.getLogger("pygerrit2").handlers.clear()


class Rest:
    """Safe to share between threads. Reads are retried briefly, writes never."""

    def __init__(self, settings: GerritSettings, *, anonymous: bool = False) -> None:
        self.settings = settings
        self.url = settings.url.rstrip("/")
        self.requests = 0
        self.ca_file = settings.ca_file or (own_ca_file(self.url) if self.url.startswith("https:") else None)
        if self.ca_file and not self.ca_file.is_file():
            raise UserError(f"The CA file {self.ca_file} does not exist. Name a file of PEM certificates.")
        self._adapter = HTTPAdapter()
        self._connect(None if anonymous else self._credentials())

    def reload_credentials(self) -> None:
        self._connect(self._credentials())

    def get[T](self, endpoint: str, reply: type[T], params: Parameters | None = None) -> T:
        retrying = Retrying(
            retry=retry_if_exception(lambda e: isinstance(e, errors.Unavailable) and not e.retry_after),
            stop=stop_after_attempt(_READ_ATTEMPTS),
            wait=wait_exponential(0.2),
            reraise=True,
        )
        return cast(T, retrying(self._request, "GET", endpoint, reply, params=params))

    @overload
    def post(self, endpoint: str, body: object = None) -> Any: ...
    @overload
    def post[T](self, endpoint: str, body: object, reply: type[T]) -> T: ...
    def post(self, endpoint: str, body: object = None, reply: Any = Any) -> Any:
        return self._request("POST", endpoint, reply, json=msgspec.to_builtins(body or {}))

    def put(self, endpoint: str, body: object = None) -> Any:
        return self._request("PUT", endpoint, Any, json=msgspec.to_builtins(body or {}))

    def delete(self, endpoint: str) -> None:
        self._request("DELETE", endpoint, Any)

    def _credentials(self) -> Credentials | None:
        username = self.settings.username
        found = self.settings.credentials() or own_credentials(self.url, username)
        if username and not found:
            raise UserError(
                f"No password for {username} at {self.url}. Set [gerrit] password, password_file or "
                f"password_env, or the variable {PASSWORD_VARIABLE}."
            )
        return found

    def _connect(self, credentials: Credentials | None) -> None:
        # As bytes, since requests would send Latin-1 and Gerrit reads UTF-8.
        pair = credentials and (credentials.username.encode(), credentials.password.encode())
        # The system's certificates, which git trusts too.
        verify = str(self.ca_file or ssl.get_default_verify_paths().cafile or requests.certs.where())  # type: ignore[attr-defined]
        api = GerritRestAPI(self.url, HTTPBasicAuth(*pair) if pair else Anonymous(), verify, self._adapter)
        self._api, self.credentials = api, credentials

    def _request(self, method: str, endpoint: str, reply: Any, **content: object) -> Any:
        api, writes = self._api, method != "GET"
        # A redirect could carry the password elsewhere, and turns a POST into a GET.
        options = api.translate_kwargs(
            timeout=self.settings.timeout_seconds, allow_redirects=False, **content
        )
        self.requests += 1
        try:
            response = api.session.request(method, api.make_url(endpoint), **options)
        except requests.RequestException as error:
            raise self._failure(error, writes) from None
        if response.status_code >= 300:
            raise self._refusal(response, endpoint, writes)
        if response.status_code == 204 and writes:
            return None
        wrong = errors.OutcomeUnknown if writes else errors.GerritError
        if not response.content.startswith(JSON_PREFIX):
            raise wrong(
                f"{self.url} does not answer as Gerrit does. Check the URL and its sub-path.",
                response.status_code,
            )
        try:
            return msgspec.json.decode(response.content.removeprefix(JSON_PREFIX), type=reply)
        except msgspec.DecodeError as error:
            raise wrong(f"Gerrit's reply to {endpoint} cannot be read ({error}).") from None

    def _failure(self, error: requests.RequestException, writes: bool) -> errors.GerritError:
        cause = getattr(error.args[0], "reason", None) if error.args else None
        inner = cause.args[0] if isinstance(cause, Exception) and cause.args else None
        if isinstance(inner, ssl.SSLError) and not isinstance(inner, ssl.SSLEOFError):
            reason = getattr(inner, "verify_message", None) or inner.reason or "unusable certificates"
            return errors.GerritError(
                f"No trusted connection to {self.url} ({reason}). Check the URL, or name your company's CA "
                "in [gerrit] ca_file or git's http.sslCAInfo."
            )
        if isinstance(cause, ConnectTimeoutError):  # Refused connections and unknown names are of this class.
            return errors.Unavailable(f"Cannot reach {self.url}. Check the URL, and that Gerrit is running.")
        lost = errors.OutcomeUnknown if writes else errors.Unavailable
        return lost(f"No whole answer from {self.url} ({type(error).__name__}). Try again later.")

    def _refusal(self, response: requests.Response, endpoint: str, writes: bool) -> errors.GerritError:
        status = response.status_code
        if status < 400:
            target = response.headers.get("Location", "").partition("?")[0]
            return errors.GerritError(f"{self.url} redirects to {target}. Use Gerrit's own URL.", status)
        if status == 401 or (status == 403 and not self.credentials):
            if self.credentials:
                cause = f"refused the password of {self.credentials.username}. Make a new HTTP password"
            else:
                cause = "wants you to sign in. Give git's credential helper or ~/.netrc an HTTP password"
            return errors.Unauthorized(
                f"{self.url} {cause} or token: {self.url}/settings/#HTTPCredentials", status
            )
        is_plain = response.headers.get("Content-Type", "").startswith("text/plain")
        reason = " ".join(response.text.split())[:300] if is_plain else response.reason
        if self.credentials:
            reason = reason.replace(self.credentials.password, "(hidden)")
        message = f"{self.url} answered {status} to {endpoint}: {reason.rstrip('.')}."
        if status in (429, 503) or (not writes and (status >= 500 or status == 408)):
            wait = response.headers.get("Retry-After", "")
            return errors.Unavailable(
                f"{message} Try again later.", status, int(wait) if wait.isdecimal() else None
            )
        kind = errors.OutcomeUnknown if status >= 500 else _REFUSALS.get(status, errors.Rejected)
        return kind(message, status)
