"""Dates as users read and write them."""

from datetime import UTC, datetime


def day(time: int) -> str:
    return datetime.fromtimestamp(time, UTC).date().isoformat()


def parse_time(text: str) -> int:
    """An ISO 8601 date or time, in UTC unless it names a zone."""
    moment = datetime.fromisoformat(text)
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
