"""The bot's memory over many reviews.

python -m benchmarks.service.memory --model DIR
"""

from pathlib import Path

import click
import psutil

from benchmarks.service.harness import Bot, model_option, staged

_PROJECTS, _BATCH = 10, 200


@click.command()
@model_option
@click.option("--reviews", default=2000, show_default=True)
def main(model: Path, reviews: int) -> None:
    with staged() as stage:
        names = [stage.site.add_project(f"project-{n}") for n in range(_PROJECTS)]
        with Bot(stage.configure(names, bot={"model": model})) as bot:
            bot.wait_for("; 0 projects to go")
            for done in range(_BATCH, reviews + 1, _BATCH):
                for name in names:
                    stage.upload(name, _BATCH // _PROJECTS)
                bot.wait_for(": posted", done)
                process = psutil.Process(bot.process.pid)
                held = f"{process.num_fds()} open files, {len(process.children())} child processes"
                click.echo(f"{done:5,} reviews: {bot.megabytes:.0f} MB, {held}")


if __name__ == "__main__":
    main()
