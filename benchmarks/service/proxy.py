"""A loopback proxy in front of a throwaway Gerrit, which records requests and can spoil them."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple, Self
from urllib.parse import urlsplit

_HOP_BY_HOP = {"connection", "content-length", "transfer-encoding", "keep-alive", "date", "server"}


class Request(NamedTuple):
    method: str
    path: str
    headers: dict[str, str]
    body: bytes

    @property
    def posts_review(self) -> bool:
        return self.method == "POST" and self.path.endswith("/review")

    @property
    def is_query(self) -> bool:
        return "/changes/?" in self.path


class Reply(NamedTuple):
    status: int
    body: bytes = b"Spoilt by the proxy."
    headers: dict[str, str] = {"Content-Type": "text/plain"}  # noqa: RUF012


type Forward = Callable[[Request], Reply | None]
type Fault = Callable[[Request, Forward], Reply | None]  # None cuts the connection


def no_fault(request: Request, forward: Forward) -> Reply | None:
    return forward(request)


class Proxy:
    def __init__(self, url: str, fault: Fault = no_fault) -> None:
        self.fault = fault
        self.requests: deque[Request] = deque(maxlen=100_000)
        self._target = urlsplit(url)
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                with suppress(ConnectionError):  # The client may have been killed.
                    proxy._handle(self)

            do_POST = do_GET

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}{self._target.path}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _handle(self, handler: BaseHTTPRequestHandler) -> None:
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        headers = {name: value for name, value in handler.headers.items() if name != "Accept-Encoding"}
        self.requests.append(request := Request(handler.command, handler.path, headers, body))
        if reply := self.fault(request, self._forward):
            handler.send_response(reply.status)
            for name, value in (reply.headers | {"Content-Length": str(len(reply.body))}).items():
                handler.send_header(name, value)
            handler.end_headers()
            handler.wfile.write(reply.body)

    def _forward(self, request: Request) -> Reply | None:
        with suppress(OSError, HTTPException), closing(HTTPConnection(self._target.netloc)) as connection:
            connection.request(request.method, request.path, request.body or None, request.headers)
            response = connection.getresponse()
            headers = {
                name: value for name, value in response.getheaders() if name.lower() not in _HOP_BY_HOP
            }
            return Reply(response.status, response.read(), headers)
        return None
