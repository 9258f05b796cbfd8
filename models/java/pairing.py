"""Which declaration of one version of a file is which in another."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from rapidfuzz.distance import Indel

from models.java.declarations import Declaration, Key
from models.java.file import JavaFile

_MAX_COMPARISONS = 40_000
# From the surest sign to the weakest, each with the likeness of tokens that it needs besides.
_SIGNS: tuple[tuple[Callable[[Declaration], Hashable], float], ...] = (
    (lambda d: (d.key[:4], d.text), 0),  # one of several namesakes, moved
    (lambda d: d.key[:4], 0),
    (lambda d: d.key[:3], 0.3),  # new parameters
    (lambda d: d.key[1:4], 0.3),  # its class was renamed
    (lambda d: d.kind, 0.7),  # renamed
)


def pair(old: JavaFile, new: JavaFile) -> dict[Key, Declaration]:
    """For the key of each declaration in `new`, its counterpart in `old`, where it has one."""
    namesakes = {key[:4] for file in (old, new) for key in file.declarations if key[4]}
    pairs = {
        k: old.declarations[k] for k in new.declarations if k in old.declarations and k[:4] not in namesakes
    }
    olds = {key: d for key, d in old.declarations.items() if key not in pairs}
    news = {key: d for key, d in new.declarations.items() if key not in pairs}
    for sign, least in _SIGNS:
        groups: defaultdict[Hashable, tuple[list[Declaration], list[Declaration]]] = defaultdict(
            lambda: ([], [])
        )
        for side, unpaired in enumerate((olds, news)):
            for declaration in unpaired.values():
                groups[sign(declaration)][side].append(declaration)
        for befores, afters in groups.values():
            for before, after in _likeliest_first(befores, afters, least):
                if before.key in olds and after.key in news:
                    pairs[after.key] = olds.pop(before.key)
                    del news[after.key]
    return pairs


def successor(declaration: Declaration, old: JavaFile, new: JavaFile) -> Declaration | None:
    """What a declaration of `old` became in `new`."""
    same = new.declarations.get(declaration.key)
    if same and same.text == declaration.text:
        return same
    keys = (key for key, before in pair(old, new).items() if before.key == declaration.key)
    return next((new.declarations[key] for key in keys), None)


def _likeliest_first(
    befores: list[Declaration], afters: list[Declaration], least: float
) -> list[tuple[Declaration, Declaration]]:
    if len(befores) * len(afters) > _MAX_COMPARISONS:
        return [] if least else list(zip(befores, afters, strict=False))
    scored = [(Indel.normalized_similarity(b.words, a.words), b, a) for b in befores for a in afters]
    scored.sort(key=lambda entry: -entry[0])
    return [(before, after) for likeness, before, after in scored if likeness >= least]
