"""roundzero's commands, timed as whole processes."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int  # of the process and its workers together; 0 if it ended before the first sample

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s" + (f", {self.peak_bytes / 1e9:.1f} GB" if self.peak_bytes else "")


def run_roundzero(*arguments: object, cache: Path, cwd: Path | None = None) -> Cost:
    command = [str(Path(sys.executable).with_name("roundzero")), *map(str, arguments)]
    environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(command, cwd=cwd, env=environment, stdout=subprocess.DEVNULL) as process:
        while True:
            try:
                status = process.wait(timeout=1)
                break
            except subprocess.TimeoutExpired:
                peak = max(peak, _memory(psutil.Process(process.pid)))
    if status:
        raise subprocess.CalledProcessError(status, command)
    return Cost(time.perf_counter() - started, peak)


def _memory(parent: psutil.Process) -> int:
    """Pages that the processes share count once."""
    total = 0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total
