"""Whether an edit may be shown at all."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from models.java.declarations import Declaration, node_text
from models.java.faults import faults
from models.java.file import JavaFile
from models.java.scope import ACCESS, ALWAYS_IN_SCOPE, Name, access, mentions, modifiers
from models.java.splice import apply_splices
from models.java.tokens import KEYWORDS
from models.revise.candidates import Candidate, gather
from models.revise.edit import Edit
from models.revise.site import Site

_VOUCHING = ("idioms", "rules")  # Their methods come from the JDK or from merged code.


def worth_screening(sites: Sequence[Site]) -> list[Candidate]:
    """A comment's candidates are wild guesses, whose chances say little until the invalid ones are gone.

    Those of an upload are many and mostly valid, so only the best of them are checked, later.
    """
    return [c for site in sites for c in gather(site) if not site.remark or objection(c) is None]


def objection(candidate: Candidate) -> str | None:
    """None for a valid edit."""
    site, splices = candidate.site, candidate.proposal.splices
    start, end = min(splice.start for splice in splices), max(splice.end for splice in splices)
    olds = _overlapping(site.file, start, end)
    if any(declaration.skipped for declaration in olds):
        return "its declaration is skipped"
    edited = JavaFile(apply_splices(site.file.source, splices), site.change.path)
    if edited.problem:
        return "it does not parse"
    news = _overlapping(edited, start, end + len(edited.source) - len(site.file.source))
    words = _names_at_stake(site, candidate.edit, start, end)
    objections = chain(
        _of_change(site, olds, news, edited),
        _of_callers(site, olds, news),
        (f"`{word}` {fault}" for word in words if (fault := _of_name(candidate, Name(edited, word)))),
    )
    if first := next(objections, None):
        return first
    after = faults(edited, news)
    return next(iter(after and after - faults(site.file, olds)), None)


def _overlapping(file: JavaFile, start: int, end: int) -> list[Declaration]:
    return [d for d in file.declarations.values() if start <= d.end and d.start <= end]


def _of_change(
    site: Site, olds: list[Declaration], news: list[Declaration], edited: JavaFile
) -> Iterator[str]:
    methods = [(d, site.change.bases.get(d.key)) for d in olds if d.kind == "method"]
    if not site.remark and any(base and base.same_code(method) for method, base in methods):
        yield "the change only moved this method"
    pairs = ((old, site.change.bases.get(old.key)) for old in olds if old.kind != "imports")
    restored = (
        base and not base.same_code(old) and base.same_code(new) for old, base in pairs for new in news
    )
    if any(restored) or edited.source.split() == site.change.before.source.split():
        yield "it only undoes the change"


def _names_at_stake(site: Site, edit: Edit, start: int, end: int) -> Iterator[str]:
    """Those that are new, that lose their qualifier, or that lose a definition."""
    before, after = (
        Counter(word for lead, word in pairwise(("", *words)) if lead != ".")
        for words in (edit.before, edit.after)
    )
    gained = dict.fromkeys((*edit.added, *(after - before)))
    for word in gained | dict.fromkeys(edit.removed):
        if (
            word.isidentifier()
            and word not in KEYWORDS
            and (
                word in gained
                or any(
                    start <= d.name.end_byte and d.name.start_byte <= end for d in site.name(word).definitions
                )
            )
        ):
            yield word


def _of_name(candidate: Candidate, name: Name) -> str | None:
    site = candidate.site
    before = site.name(name.text)
    unknown = name.unresolved - before.unresolved
    if len(name.definitions) < len(before.definitions):
        lost_member = any(d.is_member for d in before.definitions) and not name.definitions
        if unknown or (lost_member and name.uses) or _still_used_there(before, name):
            return "is still used"
    if unknown - {"member"} and name.text not in ALWAYS_IN_SCOPE and not _is_neighbour(site, name.text):
        return "is not in scope"
    if "member" in unknown and not (candidate.source in _VOUCHING or _is_attested(site, name.text)):
        return "may not exist"
    if _clashes(name) > _clashes(before):
        return "is already defined"
    return None


def _still_used_there(before: Name, after: Name) -> bool:
    """A use that has lost its local variable would silently mean the field of that name."""

    def of_members(name: Name) -> int:
        return sum(bool((d := name.resolve(node)) and d.is_member) for node, _ in name.uses)

    return of_members(after) > of_members(before)


def _clashes(name: Name) -> int:
    """A local may hide a field, but not another local."""
    variables = [d for d in name.definitions if d.owner.type != "method_declaration"]
    alike = ([d for d in variables if d.is_local == is_local] for is_local in (True, False))
    return sum(later.start < earlier.end for group in alike for earlier, later in pairwise(group))


def _is_neighbour(site: Site, name: str) -> bool:
    """A class of the same package needs no import."""
    folder = site.change.path[: site.change.path.rfind("/") + 1]
    return name[0].isupper() and site.read(f"{folder}{name}.java") is not None


def _is_attested(site: Site, name: str) -> bool:
    return site.spells(name) or bool(site.remark and name in site.remark.words)


def _of_callers(site: Site, olds: list[Declaration], news: list[Declaration]) -> Iterator[str]:
    for old in olds:
        if old.kind in ("imports", "initializer") or any(_serves_for(new, old) for new in news):
            continue
        present = modifiers(old.node)
        kept = next((new for new in news if new.name == old.name), None)
        if kept and _signature(kept) != _signature(old) and old.kind == "method" and site.name(old.name).uses:
            yield "a call would have to change too"
        elif kept and _loses_static(kept, old) and site.name(old.name).uses:
            yield "static code may use it"
        elif "@Override" in present and news and not (kept and _signature(kept) == _signature(old)):
            yield "it overrides a method"
        elif old.kind == "type" and not old.key[0] and not kept:
            yield "the file would have to be renamed"
        elif "private" not in present and "@Test" not in present and _may_be_used_elsewhere(site, old, kept):
            yield "another file may use it"


def _signature(declaration: Declaration) -> tuple[str, ...]:
    returned = "".join(node_text(declaration.node.child_by_field_name("type")).split())
    return *declaration.key[1:3], "".join(declaration.key[3].split()), returned


def _access(declaration: Declaration) -> int:
    return ACCESS.index(access(declaration.node))


def _serves_for(new: Declaration, old: Declaration) -> bool:
    return _signature(new) == _signature(old) and _access(new) >= _access(old) and not _loses_static(new, old)


def _loses_static(new: Declaration, old: Declaration) -> bool:
    in_class = old.kind in ("method", "field") and old.node.type != "constant_declaration"
    return in_class and "static" in modifiers(old.node).keys() - modifiers(new.node).keys()


def _may_be_used_elsewhere(site: Site, old: Declaration, kept: Declaration | None) -> bool:
    """Only the files of this change can use what it adds, or what it has just opened up."""
    base = site.change.bases.get(old.key)
    if base and base.name == old.name and _access(base) and not (kept and _serves_for(kept, base)):
        return True
    stays_in_package = kept is not None and _signature(kept) == _signature(old) and _access(kept) > 0
    package = site.change.path.rpartition("/")[0].split("/")[-2:]
    return any(
        mentions(file.after.source, old.name)
        for path, file in site.upload.patch.java.items()
        if path != site.change.path and not (stays_in_package and path.split("/")[-3:-1] == package)
    )
