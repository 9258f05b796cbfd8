"""What history says of one project's code: its styles, and the rewrites that its reviews keep bringing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from string import Template

from msgspec import Struct

from models.change_code import ChangeCode
from models.java.tokens import KEYWORDS, Token, tokenize
from models.revise.edit import differences

_MOST_FILES, _MOST_TOKENS, _MOST_RULES = 20, 8, 3000
_PERSONAL = re.compile(rb"(?i)@author|copyright|\w@\w|^\s*(import|package) ")


class Rule(Struct, frozen=True, array_like=True):
    """`$a`, `$b` and so on stand for any name or literal."""

    pattern: tuple[str, ...]
    template: str
    times: tuple[int, ...] = ()  # when the changes that show it closed

    @property
    def form(self) -> str:
        return " ".join(self.pattern)

    @property
    def brings_a_name(self) -> bool:
        return bool(set(re.findall(r"[A-Za-z_]\w+", self.template)) - set(self.pattern) - KEYWORDS)

    def rewrite(self, tokens: Sequence[Token]) -> str | None:
        if len(tokens) != len(self.pattern):
            return None
        bound: dict[str, str] = {}
        for word, token in zip(self.pattern, tokens, strict=True):
            if _is_variable(word):
                if not _is_value(token) or bound.setdefault(word[1], token.text) != token.text:
                    return None
            elif word != token.text:
                return None
        return Template(self.template).substitute(bound)


class Lore(Struct, frozen=True, dict=True):
    styles: dict[str, int] = {}  # for each form of edit, how many recent merged changes left room for it
    rules: tuple[Rule, ...] = ()

    def room(self, form: str) -> int:
        return self.styles.get(form, 0)

    def matches(self, tokens: Sequence[Token]) -> Iterator[tuple[Rule, Sequence[Token], str]]:
        """Each rule that fits somewhere, with the tokens there and what they become."""
        for index, token in enumerate(tokens):
            for rule, anchor in self._by_anchor.get(token.text, ()):
                span = tokens[max(index - anchor, 0) : index - anchor + len(rule.pattern)]
                if (text := rule.rewrite(span)) is not None:
                    yield rule, span, text

    @cached_property
    def habitual(self) -> Lore:
        """Only the rewrites that bring in a name, and whose old form seldom gets merged."""
        usual = (rule for rule in self.rules if len(rule.times) >= 3 * (self.room(rule.form) + 1))
        return Lore(self.styles, tuple(rule for rule in usual if rule.brings_a_name))

    @cached_property
    def _by_anchor(self) -> dict[str, list[tuple[Rule, int]]]:
        """By the longest word of each, with its place in the pattern."""
        index = defaultdict(list)
        for rule in self.rules:
            anchor = max((word for word in rule.pattern if not _is_variable(word)), key=len)
            index[anchor].append((rule, rule.pattern.index(anchor)))
        return index


def rewrites(code: ChangeCode) -> list[Rule]:
    """The small edits within one line from each patch set to the next, other than those of a rebase."""
    found: set[Rule] = set()
    for earlier, later in pairwise(code.patches.values()):
        for path, old in list(earlier.java.items())[:_MOST_FILES]:
            new = later.java.get(path)
            if new and new.old_blob == old.old_blob and new.new_blob != old.new_blob:
                found.update(_line_rules(old.after.source.split(b"\n"), new.after.source.split(b"\n")))
    return sorted(found, key=lambda rule: (rule.pattern, rule.template))


def recurring(seen: Iterable[tuple[int, Rule]]) -> tuple[Rule, ...]:
    """From each rewrite with the time at which its change closed."""
    times = defaultdict(list)
    for time, rule in seen:
        times[rule].append(time)
    rules = [Rule(r.pattern, r.template, tuple(sorted(at))) for r, at in times.items() if len(at) > 1]
    return tuple(sorted(rules, key=lambda rule: (-len(rule.times), -rule.times[-1]))[:_MOST_RULES])


def _line_rules(old: list[bytes], new: list[bytes]) -> Iterator[Rule]:
    for first, last, new_first, new_last in differences(old, new):
        if last - first == new_last - new_first <= 5:
            for before, after in zip(old[first:last], new[new_first:new_last], strict=True):
                if len(before) < 300 and not _PERSONAL.search(before + b" " + after):
                    yield from _rules(before.strip(), after.strip())


def _rules(before: bytes, after: bytes) -> Iterator[Rule]:
    old, new = _tokens(before), _tokens(after)
    runs = list(differences([t.text for t in old], [t.text for t in new], gap=3))
    for first, last, new_first, new_last in runs if len(runs) <= 2 else ():
        if max(last - first, new_last - new_first) > _MOST_TOKENS:
            continue
        shared = {t.text for t in old[first:last]} & {t.text for t in new[new_first:new_last]}
        has_anchor = any(t.kind != "symbol" and t.text not in shared for t in old[first:last])
        left, right = min(first, new_first, 1), min(len(old) - last, len(new) - new_last, 1)
        source, target = old[first - left : last + right], new[new_first - left : new_last + right]
        if has_anchor:
            shared |= {t.text for t in (*source[:left], *source[len(source) - right :])}
        values = dict.fromkeys(t.text for t in source if t.text in shared and _is_value(t))
        variables = {text: f"${letter}" for text, letter in zip(values, "abcdefghijkl", strict=False)}
        pattern = tuple(variables.get(token.text, token.text) for token in source)
        is_anchored = any(t.kind != "symbol" and t.text not in variables for t in source)
        if is_anchored and target and not any(t.text.startswith("$") for t in source):
            yield Rule(pattern, _template(after, target, variables))


def _tokens(line: bytes) -> list[Token]:
    """A line that starts with `*` is inside a comment."""
    return tokenize(b"//" + line[2:] if line.startswith(b"* ") else line, comments=True)


def _template(line: bytes, tokens: list[Token], variables: dict[str, str]) -> str:
    parts, done = [], tokens[0].start
    for token in tokens:
        variable = variables.get(token.text)
        gap = line[done : token.start].decode(errors="replace")
        parts += [gap, f"${{{variable[1]}}}" if variable else token.text.replace("$", "$$")]
        done = token.end
    return "".join(parts)


def _is_variable(word: str) -> bool:
    return word.startswith("$")


def _is_value(token: Token) -> bool:
    return token.is_name or token.kind == "literal"
