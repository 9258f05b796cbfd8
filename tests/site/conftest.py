import json
import ssl
import subprocess
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Scripted(BaseHTTPRequestHandler):
    """For what a real Gerrit cannot be made to answer. A reply of None drops the connection."""

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(self)
        if (reply := self.server.answer(self)) is None:
            return
        status, body, *headers = reply
        is_text = isinstance(body, bytes)
        data = body if is_text else b")]}'\n" + json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if is_text else "application/json")
        for header in (("Content-Length", len(data)), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def scripted():
    with ExitStack() as stack:

        def start(answer, certificate=None):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Scripted))
            server.answer, server.seen = answer, []
            server.url = f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}"
            if certificate:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(certificate, certificate.with_suffix(".key"))
                server.socket = context.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "ca.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = ["-out", path, "-keyout", path.with_suffix(".key")]
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1", *files], check=True)
    return path


@pytest.fixture(autouse=True)
def no_own_credentials(tmp_path, monkeypatch):
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.delenv("ROUNDZERO_PASSWORD", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def keys(site, bot_user, owner, tmp_path_factory):
    """A folder with the site's host key in known_hosts, and a key for each of these users."""
    folder = tmp_path_factory.mktemp("keys")
    host_keys = (path.read_text() for path in (site.site / "etc").glob("ssh_host_*.pub"))
    (folder / "known_hosts").write_text("".join(f"[127.0.0.1]:{site.ssh_port} {key}" for key in host_keys))
    for user in (bot_user, owner):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / user.name], check=True)
        site.add_ssh_key(user, (folder / f"{user.name}.pub").read_text())
    return folder
