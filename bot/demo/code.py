"""Generated Java, with slips that the generated reviewers keep pointing out."""

from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple, Self

NOUNS = ("order", "invoice", "parcel", "account", "ticket", "route", "label", "payment", "refund", "crate")
_VERBS = ("count", "find", "check", "merge", "load", "sort", "scan", "price", "rank", "trim", "audit", "pack")
_ROLES = ("Store", "Planner", "Index", "Queue", "Ledger", "Router")
_TOTALS = ("total", "count", "sum", "weight", "width")


class Habit(NamedTuple):
    """Statements as this project likes them and as its authors first write them, with what reviewers say."""

    liked: str
    slip: str = ""
    selected: str = ""
    remarks: tuple[str, ...] = ()


_GUARDS = (
    Habit(
        "if ({items} == null) {{\n    return {number};\n}}",
        "if ({items} == null)\n    return {number};",
        "if ({items} == null)",
        ("Please add braces.", "We use braces even for one line.", "nit: missing braces"),
    ),
    Habit(
        "if ({items}.isEmpty()) {{\n    return {number};\n}}",
        "if ({items}.size() == 0) {{\n    return {number};\n}}",
        "{items}.size() == 0",
        ("Use `{items}.isEmpty()`.", "{items}.isEmpty()", "isEmpty() reads better."),
    ),
)
_STEPS = (
    Habit(
        "final int first = {items}.indexOf(name);\nlimit = Math.max(limit, first);",
        "int first = {items}.indexOf(name);\nlimit = Math.max(limit, first);",
        "int first",
        ("final", "This can be final.", "Make it final, please."),
    ),
    Habit(
        "name = String.valueOf(limit + {number});",
        'name = "" + (limit + {number});',
        '"" + (limit + {number})',
        ("`String.valueOf(limit + {number})`", "Prefer `String.valueOf(limit + {number})` here."),
    ),
    Habit("limit = Math.min(limit, {items}.size() + {number});"),
    Habit("name = name.trim();"),
    Habit("{items}.remove(name);"),
)
_ENDINGS = (
    Habit(
        "int {total} = {number};\nfor (String {item} : {items}) {{\n"
        "    {total} += {item}.length();\n}}\nreturn {total};",
        "int tmp = {number};\nfor (String {item} : {items}) {{\n    tmp += {item}.length();\n}}\nreturn tmp;",
        "tmp",
        ("Rename to {total}?", "s/tmp/{total}/", "Please call this `{total}`."),
    ),
    Habit("return {items}.size() * limit;"),
    Habit("return {items}.contains(name) ? limit : {number};"),
)


class Slip(NamedTuple):
    line: int
    start_column: int
    end_column: int
    remark: str


@dataclass(frozen=True)
class Method:
    name: str
    words: dict[str, str]
    habits: tuple[Habit, ...]
    slips: frozenset[Habit]

    @classmethod
    def invent(cls, random: Random, name: str, carelessness: float) -> Self:
        item = random.choice(NOUNS)
        words = {
            "item": item,
            "items": f"{item}s",
            "total": random.choice(_TOTALS),
            "number": str(random.randrange(9)),
        }
        guards, steps = (
            random.sample(_GUARDS, random.randint(1, 2)),
            random.sample(_STEPS, random.randint(0, 2)),
        )
        habits = (*sorted(guards, key=_GUARDS.index), *steps, random.choice(_ENDINGS))
        return cls(
            name, words, habits, frozenset(h for h in habits if h.slip and random.random() < carelessness)
        )

    def tidied(self) -> Self:
        return replace(self, slips=frozenset())

    def retuned(self) -> Self:
        """A rework that no habit explains."""
        return replace(self, words=self.words | {"number": str(int(self.words["number"]) + 1)})


@dataclass(frozen=True)
class JavaClass:
    package: str
    name: str
    methods: tuple[Method, ...] = ()

    @classmethod
    def invent(cls, random: Random, serial: int) -> Self:
        noun = random.choice(NOUNS)
        return cls(f"shop.part{serial // 200}.{noun}", f"{noun.title()}{random.choice(_ROLES)}{serial}")

    @property
    def path(self) -> str:
        return f"src/main/java/{self.package.replace('.', '/')}/{self.name}.java"

    @property
    def test_path(self) -> str:
        return f"src/test/resources/{self.package.replace('.', '/')}/{self.name}.txt"

    def with_method(self, method: Method) -> Self:
        methods = {m.name: m for m in self.methods} | {method.name: method}
        return replace(self, methods=tuple(methods.values()))

    def render(self, random: Random) -> tuple[str, list[Slip]]:
        lines = [f"package {self.package};", "", "import java.util.List;", "", f"public class {self.name} {{"]
        lines += ["    private int limit;", '    private String name = "";']
        slips = []
        for method in self.methods:
            lines += ["", f"    public int {method.name}(List<String> {method.words['items']}) {{"]
            for habit in method.habits:
                code = (habit.slip if habit in method.slips else habit.liked).format_map(method.words)
                if habit in method.slips:
                    selected = habit.selected.format_map(method.words)
                    column = 8 + code.index(selected)
                    remark = random.choice(habit.remarks).format_map(method.words)
                    slips.append(Slip(len(lines) + 1, column, column + len(selected), remark))
                lines += [f"        {line}" for line in code.split("\n")]
            lines.append("    }")
        return "\n".join([*lines, "}", ""]), slips


def method_name(random: Random) -> str:
    return random.choice(_VERBS)
