import pytest

from models.java.change import JavaChange
from models.java.change_types import CHANGE_TYPES, change_types

BASE = """import java.util.List;
class A extends B implements C {
    private int size = 1;
    /** Runs. */
    int run(int first, String second) {
        // the start
        open(first);
        if (first > 0) {
            log(second);
        }
        return size;
    }
}
"""
CASES = [
    ("class A ", "class A\n    ", []),
    ("List;", "Set;", ["imports_changed"]),
    ("class A", "class Z", ["class_renamed"]),
    ("extends B", "extends D", ["parent_class_changed"]),
    ("implements C", "implements C, D", ["parent_interface_changed"]),
    ("private int", "public final long", ["access_widened", "final_added", "field_type_changed"]),
    ("size = 1;", "size = 2; int more;", ["field_value_changed", "field_added"]),
    ("size = 1;", "size = 1; class In { void go() { a(); } }", ["class_added", "method_added"]),
    ("Runs.", "Runs it.", ["doc_updated"]),
    ("/** Runs. */", "", ["doc_deleted"]),
    ("int run", "@Override long walk", ["annotations_changed", "return_type_changed", "method_renamed"]),
    ("second) {", "second, char third) throws E {", ["parameter_inserted", "throws_changed"]),
    ("int first, String second", "String second, int first", ["parameters_reordered"]),
    ("int first, String second", "long first", ["parameter_type_changed", "parameter_deleted"]),
    ("String second", "String other", ["parameter_renamed"]),
    ("open(first);", "open(first + 1); x++;", ["statement_updated", "statement_inserted"]),
    ("open(first);", "", ["statement_deleted"]),
    ("open(first);", "while (busy) { open(first); }", ["statement_inserted", "statement_reparented"]),
    ("first > 0", "first >= 0", ["condition_changed"]),
    ("}\n        return", "} else { stop(); }\n        return", ["else_inserted", "statement_inserted"]),
    ("the start", "the restart", ["comment_updated"]),
]


def kinds(before, after):
    return change_types(
        JavaChange("A.java", "A.java", "old", "new", {"old": before.encode(), "new": after.encode()}.get)
    )


@pytest.mark.parametrize(("old", "new", "expected"), CASES)
def test_each_edit_has_its_types(old, new, expected):
    assert sorted(kinds(BASE, BASE.replace(old, new)).elements()) == sorted(expected)
    assert set(kinds(BASE.replace(old, new), BASE)) <= set(CHANGE_TYPES)


def test_a_moved_statement_is_one_change():
    assert kinds("class A { void f() { a(); b(); c(); } }", "class A { void f() { b(); c(); a(); } }") == {
        "statement_moved": 1
    }


def test_a_broken_file_has_none():
    assert not kinds(BASE, "class {")
