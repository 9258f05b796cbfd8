"""Changes far above the usual size: what the bot says, how long it takes and how much memory it needs.

python -m benchmarks.service.oversized --model DIR
"""

import re
import time
from pathlib import Path

import click

from benchmarks.service.harness import Bot, model_option, staged
from models.history import BOT_TAG

_PROJECT = "oversized"


def _java(name: str, methods: int = 1, body: str = "if (items.size() == 0) return;") -> str:
    members = "".join(
        f"    void m{n}(java.util.List<String> items) {{\n        {body}\n    }}\n" for n in range(methods)
    )
    return f"class {name} {{\n{members}}}\n"


_CASES = {
    "a usual change": {"A.java": _java("A")},
    "2,000 Java files": {f"src/C{n}.java": _java(f"C{n}") for n in range(2000)},
    "300 Java files of 20 methods": {f"src/C{n}.java": _java(f"C{n}", 20) for n in range(300)},
    "a 10 MB Java file": {"Big.java": _java("Big", 110_000), "A.java": _java("A")},
    "a 1.9 MB Java file": {"Large.java": _java("Large", 20_000)},
    "5,000 nested blocks": {"Deep.java": _java("Deep", body="if (true) {\n" * 5000 + "}\n" * 5000)},
    "20,000 nested brackets": {"Deep.java": _java("Deep", body=f"int x = {'(' * 20_000}1{')' * 20_000};")},
    "2,000 nested classes": {
        "Deep.java": "".join(f"class C{n} {{ void m() {{}}\n" for n in range(2000)) + "}" * 2000
    },
}


def _peak_megabytes(pid: int) -> float:
    """Since the last call. Linux only."""
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    return int(peak) * 1024 / 1e6


@click.command()
@model_option
def main(model: Path) -> None:
    with staged() as stage:
        stage.site.add_project(_PROJECT)
        with Bot(stage.configure([_PROJECT], bot={"model": model})) as bot:
            bot.wait_for(": read ")
            for name, files in _CASES.items():
                number = stage.owner.push_change(_PROJECT, files).number
                uploaded = time.time()
                entry = bot.wait_for(f"~{number}: ")
                cost = f"{entry.time - uploaded:.1f} s, {_peak_megabytes(bot.process.pid):.0f} MB"
                messages = stage.owner.gerrit.change(_PROJECT, number, ["MESSAGES", "SKIP_DIFFSTAT"]).messages
                posted = "".join(message.message for message in messages if message.tag == BOT_TAG)
                notices = re.findall(r"^(?:Skipped|No suggestions).*", posted, re.MULTILINE)
                click.echo(f"{name}: {cost}. {entry.message.partition(': ')[2]} {' '.join(notices)}")


if __name__ == "__main__":
    main()
