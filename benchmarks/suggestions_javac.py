"""Applies posted suggestions one by one, and compiles with javac before and after.

python -m benchmarks.suggestions_javac MIRROR POSTS --classpath JARS

POSTS is what `benchmarks.suggestions --out` wrote. The edited file is compiled together with the change's
other files that name its class, against the sources of its commit.
"""

import os
import random
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click
import msgspec

from benchmarks.posts import Post
from bot.git.diffs import load_patch
from bot.git.repository import Repository
from models.java.scope import mentions
from models.java.splice import LineEdit, apply_line_edits

_OK = "ok"
_PACKAGE = re.compile(rb"^package\s+([\w.]+)", re.MULTILINE)


class Sources:
    """The Java files of one commit after another in a folder."""

    def __init__(self, repository: Repository, folder: Path) -> None:
        self._repository, self._folder = repository, folder
        self._blobs: dict[str, str] = {}
        self._roots: dict[str, Path] = {}

    def move_to(self, commit: str) -> str:
        """Returns the source path."""
        listing = self._repository.text("ls-tree", "-r", "-z", commit).split("\0")
        entries = (entry.partition("\t") for entry in listing if entry.endswith(".java"))
        blobs = {path: head.split()[2] for head, _, path in entries}
        for path in self._blobs.keys() - blobs.keys():
            (self._folder / path).unlink()
            del self._roots[path]
        for path, blob in blobs.items() - self._blobs.items():
            file, text = self._folder / path, self._repository.blob(blob) or b""
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text)
            depth = match[1].count(b".") + 1 if (match := _PACKAGE.search(text)) else 0
            self._roots[path] = file.parents[min(depth, path.count("/"))]
        self._blobs = blobs
        return os.pathsep.join(sorted(map(str, set(self._roots.values()))))


@contextmanager
def javac(classpath: str, out: Path) -> Iterator[Callable[[str, Sequence[Path]], str]]:
    driver = Path(__file__).with_name("Compile.java")
    command = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", str(driver), classpath, str(out)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def compile_files(source_path: str, files: Sequence[Path]) -> str:
            assert process.stdin and process.stdout
            print(source_path, *files, sep="\t", file=process.stdin, flush=True)
            return str(process.stdout.readline()).strip()

        yield compile_files


@click.command(help=__doc__)
@click.argument("mirror", type=Path)
@click.argument("posts", type=Path)
@click.option("--classpath", required=True, help="The project's libraries.")
@click.option("--count", default=200, show_default=True)
def main(mirror: Path, posts: Path, classpath: str, count: int) -> None:
    repository = Repository.find(mirror)
    listed = msgspec.json.Decoder(Post).decode_lines(posts.read_bytes())
    known = repository.commits({post.commit for post in listed})
    own = [post for post in listed if post.commit in known]
    sample = sorted(random.Random(0).sample(own, min(count, len(own))), key=lambda p: (p.change, p.commit))
    before: dict[tuple[str, str], str] = {}
    compiled = still = 0
    with (
        tempfile.TemporaryDirectory() as scratch,
        javac(classpath, Path(scratch, "classes")) as compile_files,
    ):
        folder = Path(scratch, "sources")
        sources = Sources(repository, folder)
        for post in sample:
            source_path, edit = sources.move_to(post.commit), post.suggestion
            file = folder / edit.path
            changed = load_patch(repository, post.commit).java
            files = [
                folder / path for path, java in changed.items() if mentions(java.after.source, file.stem)
            ]
            if (post.commit, edit.path) not in before:
                before[post.commit, edit.path] = compile_files(source_path, files)
            if before[post.commit, edit.path] != _OK:
                continue
            original = file.read_bytes()
            file.write_bytes(
                apply_line_edits(original, [LineEdit(edit.start_line, edit.end_line, edit.replacement)])
            )
            after = compile_files(source_path, files)
            file.write_bytes(original)
            compiled, still = compiled + 1, still + (after == _OK)
            if after != _OK:
                click.echo(f"{post.change} {file.name}:{edit.start_line} {edit.kind}: {after}")
    click.echo(f"Of {len(sample)} suggestions, {compiled} compiled before, and {still} of those still do.")


if __name__ == "__main__":
    main()
