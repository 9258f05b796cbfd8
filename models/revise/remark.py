"""What a reviewer wrote, read for the code and names in it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from rapidfuzz.fuzz import ratio

from models.history import Change, Comment
from models.java.file import JavaFile
from models.java.tokens import KEYWORDS

_MAX_CHARACTERS = 2000
_NOISE = re.compile(r"^\s*>.*$|\w+://\S+", re.MULTILINE)
_WORD = re.compile(r"[\w$]+|[^\s\w`*/]")
_ECHO = re.compile(
    r"\b(same|ditto|dito|likewise|again|here|above|too|as well|also|similar(ly)?|idem|previous)\b|\^",
    re.IGNORECASE,
)
_ECHO_WORDS = 7
_FENCED = re.compile(r"```\w*\n(.*?)\n?\s*```", re.DOTALL)
_QUOTED = re.compile(r"`+([^`\n]+)`+|(\"([^\"\n]+)\")|(?<!\w)['“‘]([^'\n”’]+)['”’](?!\w)")
_CODE_LINE = re.compile(r"^\s*(@\w|/[/*]|\*|[.+}])|[;{}(]\s*(//.*)?$|^\s+\S|^\s*(if|for|while|try) ?\(")
_BRACKETS = r"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*+\))*+\))*+\)"
_OPERAND = rf"(?:new )?[!@.]?[\w$]+(?:<[\w$?,.<> \[\]]*>)?(?:{_BRACKETS}|\[\w*\]|(?:\.|::)[\w$]+(?:<>)?)*+"
_EXPRESSION = re.compile(
    rf"(?:return |throw )?{_OPERAND}(?: ?(?:[=!<>+]=|&&|\|\||[=+*]| [<>-] ) ?{_OPERAND})*;?"
)
_LOOKS_LIKE_CODE = re.compile(r"[a-z][A-Z]|[A-Z]{2}|[_()<\[=@!\d]|\w\.\w|::")
_SUBSTITUTION = re.compile(r"(?<!\w)s([/|#,])(.+?)\1(.*?)(?:\1|$)", re.MULTILINE)
_ARROW = re.compile(r"^(?:\w+: *)?(.+?) *(?:-+>|=+>|→) *(.+?)[?]?$", re.MULTILINE)
_LEAD = re.compile(
    r"^\W*(?:(?:nit|typo|style|minor|optional|maybe|perhaps|just|simply|please|better|use|or|rather|how about"
    r"|what about|why not|should be|could be|can be|must be)\b[\s:,]*)+",
    re.IGNORECASE,
)
_CHAT = re.compile(
    r"(?i)\W*(done|fixed|ack|ok|yes|no|why|what|\+1|same|ditto|again|here|remove|unused|needed|unrelated)\W*"
)
_COMMON = frozenset(
    """a about also an and any are as at be better but by call called can could here how i instead is it its
    just like maybe me more name named nit no not of on or perhaps please rather rename renamed s should so
    something t than that the then there these they to too typo use variable was we what why will with would
    you""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Remark:
    comment: Comment
    text: str  # with that of the comment that it points to, if it only says "same here"
    is_echo: bool

    @classmethod
    def of(cls, comment: Comment, change: Change | None, file: JavaFile) -> Self:
        text = _plain(comment)
        if change and not comment.parent and _is_echo(text) and (meant := _meant(comment, change, file)):
            return cls(comment, _plain(meant), True)
        return cls(comment, text, False)

    @cached_property
    def words(self) -> tuple[str, ...]:
        return split_words(self.text)

    @cached_property
    def spaced(self) -> str:
        """Its words between single spaces, to look for a run of them."""
        return f" {' '.join(self.words)} "

    @cached_property
    def point(self) -> str:
        """The text less an opening such as "nit: maybe"."""
        return _LEAD.sub("", self.text)

    @cached_property
    def gist(self) -> set[str]:
        """Its words, less those that any comment may hold."""
        return {word.lower() for word in split_words(self.point) if word[0].isalnum()} - _COMMON

    @property
    def is_bare(self) -> bool:
        """Whether it leaves the reader to see what is wrong."""
        return not self.gist or _is_echo(self.text)

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.IGNORECASE))

    @cached_property
    def substitutions(self) -> list[tuple[str, str]]:
        """From `s/old/new/` and `old -> new`."""
        pairs = [match.group(2, 3) for match in _SUBSTITUTION.finditer(self.text)]
        pairs += [(old.strip("`'\" "), new.strip("`'\" ")) for old, new in _ARROW.findall(self.text)]
        return [(old.replace("\\", ""), new.replace("\\", "")) for old, new in pairs if old.strip()]

    @cached_property
    def quotes(self) -> dict[str, str]:
        """What may be meant to go into the file, each with how it was set off."""
        found = dict.fromkeys(_FENCED.findall(self.text), "block")
        text = _FENCED.sub("", self.text)
        runs = "\n".join(line if _CODE_LINE.search(line) or not line else "\0" for line in text.split("\n"))
        found |= {block: "block" for run in runs.split("\0") if "\n" in (block := run.strip("\n"))}
        for match in _QUOTED.finditer(text):
            for quote in filter(None, match.groups()):
                found.setdefault(quote, "marked")
        for _, new in self.substitutions:
            found.setdefault(new, "marked")
        lines = [line.strip() for line in text.replace("`", "").split("\n") if line.strip()]
        for line in lines[:2] + lines[2:][-2:]:
            for part in (line, line.partition(": ")[2]):
                found.setdefault(_LEAD.sub("", part).rstrip("? "), "line")
        for expression in _EXPRESSION.findall(text):
            if _LOOKS_LIKE_CODE.search(expression):
                found.setdefault(expression, "inline")
        return {quote: how for quote, how in found.items() if quote.strip() and not _CHAT.fullmatch(quote)}

    @cached_property
    def names(self) -> list[str]:
        """The words that could be meant as a name."""
        marked = {word for quote, how in self.quotes.items() if how != "line" for word in split_words(quote)}
        plain = [w for w in self.words if w.isidentifier() and w not in KEYWORDS]
        after_cue = set(
            re.findall(r"(?i)\b(?:to|it|be|use|just|named?|about|maybe|as|like|or):? +(\w+)", self.text)
        )
        likely = (
            word
            for word in plain
            if word in marked or (word.lower() not in _COMMON and (len(plain) <= 5 or word in after_cue))
        )
        return list(dict.fromkeys(likely))


def split_words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text))


def _plain(comment: Comment) -> str:
    text = comment.message[:_MAX_CHARACTERS].encode(errors="replace").decode()
    return _NOISE.sub("", text.replace("\r", "")).strip("\n")


def _is_echo(text: str) -> bool:
    return len(text.split()) <= _ECHO_WORDS and bool(_ECHO.search(text)) and not _LOOKS_LIKE_CODE.search(text)


def _meant(comment: Comment, change: Change, file: JavaFile) -> Comment | None:
    """The comment above it by the same reviewer, preferring one on a similar line."""
    here = file.lines(comment.line, comment.line)

    def likeness(other: Comment) -> tuple[float, str, int]:
        same_file = other.path == comment.path
        return (
            ratio(here, file.lines(other.line, other.line)) // 25 if same_file else -1,
            other.path,
            other.line,
        )

    above = [
        other
        for other in change.comments
        if (other.author, other.patch_set, other.parent) == (comment.author, comment.patch_set, None)
        and (other.path, other.line) < (comment.path, comment.line)
        and other.line
        and not _is_echo(_plain(other))
    ]
    return max(above, key=likeness, default=None)
