"""/health and /metrics."""

import json
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from typing import Any

from prometheus_client import CollectorRegistry, MetricsHandler

from bot.settings import HealthSettings
from models.errors import UserError


@contextmanager
def endpoints(
    settings: HealthSettings, registry: CollectorRegistry, health: Callable[[], dict[str, Any]]
) -> Iterator[int]:
    """Yields the port. `health` gives a report whose `healthy` decides the status."""

    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                super().do_GET()
            elif path == "/health":
                report = health()
                self.send_response(HTTPStatus.OK if report["healthy"] else HTTPStatus.SERVICE_UNAVAILABLE)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(report).encode())
            else:
                self.send_error(HTTPStatus.NOT_FOUND, explain="Ask for /health or /metrics.")

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in settings.address else socket.AF_INET

    Handler.registry = registry
    try:
        server = Server((settings.address, settings.port), Handler)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {settings.address}:{settings.port} ({error.strerror}). "
            "Change [health] address or port, or set enabled = no."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, name="endpoints", daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
