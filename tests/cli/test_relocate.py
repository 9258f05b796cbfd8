from bot.local.relocate import relocate
from models.findings import Suggestion

BODY = "        if (a)\n            return;\n    }\n"
BRACES = Suggestion("A.java", 3, 4, "        if (a) {\n            return;\n        }\n", 0.5, "braces")


def java(*names):
    return f"class A {{\n{''.join(f'    void {name}() {{\n{BODY}' for name in names)}}}\n".encode()


def test_a_suggestion_stays_with_its_method_when_another_has_the_same_lines():
    moved = [relocate(BRACES, java("f"), b"\n" + java(*names)) for names in ("fg", "gf")]
    assert [(s.start_line, s.end_line) for s in moved] == [(4, 5), (8, 9)]


def test_a_suggestion_goes_with_its_method():
    assert relocate(BRACES, java("f", "g"), java("g")) is None
