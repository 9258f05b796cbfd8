"""INI text to typed values. No message shows a value, since any line may hold a misplaced password."""

import configparser
import difflib
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec
from bs4 import UnicodeDammit

from bot.settings import Names, Paths, Secret, path_spec
from models.errors import UserError

_MAX_BYTES = 1 << 20
_BOOLEANS = configparser.ConfigParser.BOOLEAN_STATES
# Admins indent as in gerrit.config, and configparser would take a deeper line as part of the one above.
_INDENT = re.compile(r"^[^\S\n]+(?=[\w-]+\s*(?:=|:\s)|\[.*\]\s*(?:[#;].*)?$)", re.MULTILINE)
_QUOTED = r""""[^"\n]*"|'[^'\n]*'|“[^”\n]*”|‘[^’\n]*’"""
_COMMENT = re.compile(rf"({_QUOTED})|(?:^|\s+)[#;].*", re.MULTILINE)
_HEADER = re.compile(r"\[\s*(?P<header>.+?)\s*\]\s*(?:[#;].*)?$")


def read_sections(path: Path) -> dict[str, dict[str, str]]:
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    # A byte order mark, or else the first that fits. A guess from so little text would misread passwords.
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text or len(data) > _MAX_BYTES:
        raise UserError("it is no text file of at most 1 MB. Start from config.example.ini.")
    parser = configparser.ConfigParser(interpolation=None, default_section="")
    parser.optionxform = lambda key: key.lower().replace("-", "_")  # type: ignore[assignment]
    parser.SECTCRE = _HEADER
    try:
        parser.read_string(_INDENT.sub("", re.sub(r"\r+\n?", "\n", text)))
    except configparser.MissingSectionHeaderError as error:
        raise UserError(f"line {error.lineno} is in no section. Put [gerrit] above it.") from None
    except configparser.ParsingError as error:
        raise UserError(f"line {error.errors[0][0]} is neither `key = value` nor `[section]`.") from None
    except (configparser.DuplicateOptionError, configparser.DuplicateSectionError) as error:
        raise UserError(f"line {error.lineno} repeats an earlier key or section. Keep one.") from None
    return {name: dict(parser[name]) for name in parser.sections()}


def typed_values(
    section: str, texts: Mapping[str, str], types: Mapping[str, Any], folder: Path
) -> dict[str, Any]:
    """The keys that have a value. Relative paths start at `folder`."""
    values = {}
    for key, text in texts.items():
        try:
            if (value := _value(text, types[key], folder)) is not None:
                values[key] = value
        except ValueError as error:
            raise UserError(f"[{section}] {key} {error}.") from None
    return values


def nearest(word: str, known: Collection[str]) -> str | None:
    return next(iter(difflib.get_close_matches(word, known, n=1)), None)


def unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


def quoted_value(text: str) -> str:
    """What to write so that `text` is read back."""
    if not re.search(r"\s|^[#;\"'“‘]", text):
        return text
    for opening, closing in ('""', "''", "“”"):
        if closing not in text:
            return f"{opening}{text}{closing}"
    raise UserError("That value holds every kind of quote, and cannot stand in a config file.")


def _value(text: str, kind: Any, folder: Path) -> object:
    if type(None) in get_args(kind):
        kind = get_args(kind)[0]
    plain = _COMMENT.sub(lambda match: match[1] or "", text).strip()
    if kind in (Names, Paths):
        return _items(plain, kind)
    if "\n" in text.strip():
        raise ValueError("runs over several lines. Keep it on one, and write the next as `key = value`")
    if kind is Secret:
        return _secret(text.strip(), plain)
    if not (plain := unquoted(plain)):
        return None
    if kind is Path:
        if "$" in plain:
            raise ValueError("must be a path written out, with no $VARIABLE")
        return folder / os.path.expanduser(plain)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    if kind is str:
        return plain
    if kind is bool:
        return _BOOLEANS[_choice(plain, _BOOLEANS)]
    if get_origin(kind) is Literal:
        return _choice(plain, get_args(kind))
    return _constrained(plain, kind)


def _choice(text: str, choices: Collection[str]) -> str:
    if text.lower() not in choices:
        raise ValueError(f"must be one of {', '.join(choices)}")
    return text.lower()


def _constrained(text: str, kind: Any) -> object:
    base, rule = get_args(kind.__value__)
    try:
        percent = rule.le == 1 and text.endswith("%")
        return msgspec.convert(float(text[:-1]) / 100 if percent else base(text), kind)
    except ValueError:
        raise ValueError(f"must be {rule.description}") from None


def _secret(text: str, without_comment: str) -> Secret | None:
    if re.fullmatch(_QUOTED, without_comment):
        text = without_comment[1:-1]
    elif re.search(r"\s[#;]|^[#;]\s", text):
        raise ValueError("may end in a comment. Put the password in quotes, or the comment on its own line")
    return Secret(text) if text else None


def _items(text: str, kind: Any) -> tuple[str, ...]:
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    if kind is Paths and re.search(r"[^\s,;][^\S\n]+[^\s,;]", re.sub(_QUOTED, ",", text)):
        raise ValueError("holds a space. Put commas between patterns, and quotes around one with a space")
    words = map(unquoted, re.findall(rf"{_QUOTED}|[^\s,;]+", text))
    items = tuple(item for word in words for part in word.split(",") if (item := part.strip()))
    if any(item.startswith("^") for item in items):
        raise ValueError("takes patterns such as release/*, and no regular expressions")
    if kind is Paths:
        try:
            path_spec(items)
        except ValueError:
            raise ValueError("must hold patterns as in .gitignore") from None
    elif any(item.startswith("!") for item in items):
        raise ValueError("takes no patterns with !. Use its exclude_ key")
    return items
