import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.findings import Suggestion
from models.java.file import JavaFile
from models.java.splice import Splice, as_line_edit
from models.revise.made import made
from tests.suggest.reviews import PATH, java, method, review

BODY = method("int n = a + 1;\nuse(n, s);\nlog(s);")


def verdict(text, old, new, *later, **options):
    start = text.encode().index(old.encode())
    edit = as_line_edit(JavaFile(text.encode()), [Splice(start, start + len(old.encode()), new)])
    return made(review(text, *later, **options), 1, Suggestion(PATH, *edit, 0.5, "test"))


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("final int n = a + 1;\nuse(n, s);\nlog(s);", True),
        ("final  int n\n = a + 1;\nuse(n, s);\nwarn(s, a);", True),
        ("final long n = a + 1;\nuse(n, s);\nlog(s);", False),
        ("int n = a + 1;\nuse(n, s);\nlog(s);\nfinal int m = 0;", False),
    ],
)
def test_the_edit_and_its_neighbours_must_be_there(later, expected):
    assert verdict(BODY, "int n", "final int n", method(later)) is expected


def test_half_an_edit_is_not_made():
    assert not verdict(
        BODY, "n = a + 1;\n        use(n", "m = a + 1;\n        use(m", BODY.replace("int n", "int m")
    )


def test_an_open_change_has_no_verdict_until_the_edit_is_made():
    assert verdict(BODY, "log", "warn", status="new") is None
    assert verdict(BODY, "log", "warn", BODY.replace("log", "warn"), status="new") is True
    assert verdict(BODY, "log", "warn", status="abandoned") is False


def test_any_later_version_counts():
    assert verdict(BODY, "log", "warn", BODY, BODY.replace("log", "warn"), BODY)


def test_layout_alone_is_an_empty_edit():
    assert not verdict(BODY, "a + 1", "a+1", BODY.replace("a + 1", "a+1"))


def test_a_method_is_followed_through_a_rename():
    assert verdict(BODY, "log", "warn", BODY.replace("log", "warn").replace("void f", "void g"))


def test_what_a_rebase_brought_in_does_not_count():
    base = method("use(a, s);\nlog(s);")
    rebased = BODY.replace("log", "warn"), base.replace("log", "warn")
    assert not verdict(BODY, "log", "warn", rebased, base=base)
    assert verdict(BODY, "log", "warn", (rebased[0], base + "// elsewhere\n"), base=base)


def test_dropping_a_modifier_is_not_made_by_replacing_it():
    text = java("public int x;")
    assert not verdict(text, "public int", "int", java("private int x;"))
    assert verdict(text, "public int", "int", java("int x;"))


def test_a_deletion_is_not_made_by_a_replacement():
    assert not verdict(BODY, "use(n, s);", "", BODY.replace("use(n, s);", "return 7 * 7;"))


@pytest.mark.parametrize(
    ("text", "old", "new", "other"),
    [
        (java("/** Retruns the size. */\nint size() { return 0; }"), "Retruns", "Returns", "Gives"),
        (java("int x;\nint y;"), "    int x;\n", "", "    long x;\n"),
        (java("int x;", "import a.B;\nimport a.C;\n"), "import a.B;\n", "", "import a.D;\n"),
        (java('String s = "a";'), '"a";', '"a"; // marked', '"a"; // other'),
        ("// Copyright 2019\n" + BODY, "2019", "2020", "2021"),
    ],
    ids=["javadoc", "field", "import", "line end", "header"],
)
def test_outside_methods(text, old, new, other):
    assert verdict(text, old, new, text.replace(old, new)) is True
    assert verdict(text, old, new, text.replace(old, other)) is False


@given(
    st.lists(st.sampled_from(["a();", "b(1);", "a++;", "{ b(a); }", "// a b"]), min_size=1, max_size=6),
    st.data(),
)
def test_what_the_author_did_is_made(statements, data):
    changed = list(statements)
    changed.insert(data.draw(st.integers(0, len(statements))), "fresh(s);")
    before, after = method("\n".join(statements)), method("\n".join(changed))
    assert verdict(before, before, after, after)
    assert not verdict(before, before, after, before.replace("int a", "long a"))
