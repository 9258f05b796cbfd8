"""The service's log, on standard error: lines of text or of JSON."""

import json
import logging
from datetime import UTC, datetime

from bot.report.terminal import plain
from bot.settings import LogSettings


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return f"{_time(record)} {record.levelname.lower()} {plain(record.message)}"


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {"time": _time(record), "level": record.levelname.lower(), "logger": record.name}
        trace = {"trace": self.formatException(record.exc_info)} if record.exc_info else {}
        return json.dumps(entry | {"message": record.getMessage()} | trace)


def configure(settings: LogSettings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if settings.format == "json" else _Text())
    level = logging.getLevelNamesMapping()[settings.level.upper()]
    # Libraries stay at warnings: their debug output holds headers and commands.
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.getLogger("bot").setLevel(level)
    logging.captureWarnings(True)


def _time(record: logging.LogRecord) -> str:
    return datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
