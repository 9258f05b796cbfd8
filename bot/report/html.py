"""Self-contained pages: no script, nothing fetched, and every value escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.dates import day
from models.numbers import counted, percent
from models.rounds import wording


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("bot.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "score": "{:.2f}".format, "commas": "{:,}".format, "day": day}
    environment.globals |= {"zip": zip, "counted": counted, "wording": wording}
    return environment.get_template(template).render(values)
