"""Small real repositories, and the command run on them."""

import subprocess
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import BytesIO, TextIOWrapper
from typing import NamedTuple

from bot.cli.main import run
from bot.git.repository import Repository


class Clone:
    def __init__(self, path, source=None):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git(*(("clone", "--quiet", str(source), ".") if source else ("init", "--initial-branch=main")))
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.com")
        self.repository = Repository(path)

    def git(self, *arguments, stdin=None):
        done = subprocess.run(
            ["git", *arguments], cwd=self.path, input=stdin, capture_output=True, check=True
        )
        return done.stdout.decode().strip()

    def write(self, files):
        """None deletes."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files, message="Edit", parent=None):
        if parent:
            self.git("checkout", "--quiet", "--detach", parent)
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def roundzero(*arguments, cwd="."):
    """In this process, so that torch loads once. Notices go to `caplog`."""
    out, err = (TextIOWrapper(BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    with chdir(cwd), redirect_stdout(out), redirect_stderr(err):
        status = run([str(argument) for argument in arguments])
    return Outcome(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
