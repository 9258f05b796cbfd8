"""Gerrit's programs, run from the jars that Gerrit publishes on Maven Central."""

import os
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from bot.progress import progress
from models.errors import UserError

_HERE = Path(__file__).parent
# The first jar's classes must win over the second's.
_JARS = (
    *("gerrit-acceptance-framework", "gerrit-plugin-api"),
    *(f"{part}-jdk18on" for part in ("bcprov", "bcpg", "bcpkix", "bcutil")),
)
# A short life on few cores: the optimising compiler and a parallel collector would cost more than they save.
_JVM_OPTIONS = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmn128m", "-Xmx2g")


def missing_tools() -> str | None:
    """Why no throwaway Gerrit can run here."""
    if absent := [tool for tool in ("java", "javac", "mvn") if not shutil.which(tool)]:
        return f"A throwaway Gerrit needs Java 25 and Maven, and PATH has no {' or '.join(absent)}."
    return None


def java_command(version: str, cache: Path, home: Path) -> list[str]:
    """Add `init`, `reindex` or `daemon`, and its arguments. The program ends when its input closes."""
    if reason := missing_tools():
        raise UserError(f"{reason} Install them.")
    folder = cache.absolute() / version
    folder.mkdir(parents=True, exist_ok=True)
    class_path = os.pathsep.join([*(str(folder / f"{jar}.jar") for jar in _JARS), str(folder)])
    with FileLock(folder / "lock"):
        if not (folder / "GerritLauncher.class").exists():
            shutil.copyfile(_HERE / "gerrit_pom.xml", folder / "pom.xml")
            with progress(f"Fetching Gerrit {version} with Maven"):
                _build(
                    folder, "mvn", "--batch-mode", "--quiet", f"-Dgerrit.version={version}", "dependency:copy"
                )
                _build(
                    folder,
                    "javac",
                    "-proc:none",
                    "-cp",
                    class_path,
                    "-d",
                    ".",
                    str(_HERE / "GerritLauncher.java"),
                )
    return ["java", *_JVM_OPTIONS, f"-Duser.home={home}", "-cp", class_path, "GerritLauncher"]


def _build(folder: Path, *command: str) -> None:
    log = folder / f"{command[0]}.log"
    with log.open("wb") as output:
        if subprocess.run(command, cwd=folder, stdout=output, stderr=output, check=False).returncode:
            raise UserError(
                f"{command[0]} could not prepare Gerrit {folder.name}, which needs Java 25. See {log}."
            )
