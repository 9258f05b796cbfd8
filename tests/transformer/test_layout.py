import re
from itertools import pairwise

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from models.java.file import JavaFile
from models.java.hunks import apply_hunks, diff
from models.java.layout import lay_out
from models.java.splice import apply_splices
from models.java.tokens import token_texts


def in_class(member):
    return "class A {\n" + "".join(f"\t{line}\n" if line else "\n" for line in member.split("\n")) + "}\n"


def in_method(body):
    return in_class(
        "void f() {\n" + "".join(f"\t{line}\n" if line else "\n" for line in body.split("\n")) + "}"
    )


def edited(old, new):
    """The old file, given the tokens of the new one's last declaration."""
    before, after = ([*JavaFile(text.encode()).declarations.values()][-1] for text in (old, new))
    splices = lay_out(before, after.words)
    return splices and apply_splices(old.encode(), splices).decode()


BODIES = [
    ("if (a)\n\tb();\nc();", "if (a) {\n\tb();\n}\nc();"),
    ("if (a)\n\tb();\nelse\n\tc();", "if (a) {\n\tb();\n} else {\n\tc();\n}"),
    ("if (a) // why\n\tb(); // how\n\nc();", "if (a) { // why\n\tb(); // how\n}\n\nc();"),
    ("a();\nb();", 'a();\nlog.debug("a b", -x, !y, z++);\nb();'),
    ("a(); // one\n// two\nb();", "a(); // one\nc();\n// two\nb();"),
    ("a();", "a();\nMap<String, List<? extends T>> m = new HashMap<>(n >> 1);"),
    ("a();", "a();\nint[] b = (int[]) Lists.<T>of(c[0], x < y ? 1 : 2);"),
    ("a();", "a();\nfor (int i = 0; i < n; i++) {\n\tb(String::trim, (x, y) -> x);\n}"),
    ("int a = 1;", "final int a = 1;"),
    ("a(b,\n\t\tc);", "a(b,\n\t\tc, d);"),
    ("a()\n\t.b()\n\t.d();", "a()\n\t.b()\n\t.c()\n\t.d();"),
    ("run(() -> { a(); });", "run(() -> { b(); });"),
    ("a(b,\n\t\tc);\n// note\nd();", "synchronized (e) {\n\ta(b,\n\t\t\tc);\n\t// note\n\td();\n}"),
    ("switch (a) {\ncase 1:\n\tb();\ncase 2:\n}", "switch (a) {\ncase 1:\n\tb();\n\tbreak;\ncase 2:\n}"),
    ('s = "😀"; foo();', 's = "😀"; bar();'),
]
MEMBERS = [
    ("public void f() {\n}", "@Override\npublic void f() {\n}"),
    ("void f() {\n}", "static <T> void f(@Nullable T... all) throws E {\n}"),
    ("/** Doc. */\nint a;", "/** Doc. */\nprivate final int a = -1;"),
    ("T f();", "@Nullable T f();"),
    ("void f() {\n}", "void f() {\n\treturn;\n}"),
]
PAIRS = [(in_method(a), in_method(b)) for a, b in BODIES] + [(in_class(a), in_class(b)) for a, b in MEMBERS]


@pytest.mark.parametrize("style", [str, lambda text: text.replace("\t", "  ").replace("\n", "\r\n")])
@pytest.mark.parametrize(("old", "new"), [*PAIRS, *((new, old) for old, new in PAIRS)])
def test_an_edit_looks_typed_by_the_author(old, new, style):
    assert edited(style(old), style(new)) == style(new)


def test_braces_stand_alone_where_the_file_sets_them_so():
    old = "class A\n{\n  void f()\n  {\n    if (a)\n      b();\n  }\n}\n"
    new = "class A\n{\n  void f()\n  {\n    if (a)\n    {\n      b();\n    }\n  }\n}\n"
    assert edited(old, new) == new


def test_a_line_that_grows_past_the_margin_is_wrapped():
    first, second = "a" * 60, "b" * 60
    new = in_method(f"call({first},\n\t\t{second});")
    assert edited(in_method(f"call({first});"), new) == new


def test_a_deleted_statement_leaves_no_double_blank_line():
    assert edited(in_method("a();\n\nb();\n\nc();"), in_method("a();c();")) == in_method("a();\n\nc();")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a();\nb(/* why */ c);", "a();"),
        ("a();\nb(); // why\nreturn;", "a();return;"),
        ("a();", "a(b c);"),
        ("a();", 'a("\ufffd");'),
    ],
)
def test_no_edit_loses_a_comment_or_writes_what_is_not_java(old, new):
    method = JavaFile(in_method(old).encode()).methods[0]
    assert lay_out(method, token_texts(f"void f() {{ {new} }}".encode())) is None


@pytest.mark.parametrize(
    "words", [("int", "a", "b", "=", "x y", ";"), ("int", "a", ";", "}", "class", "B", "{")]
)
def test_words_must_be_tokens_of_one_class(words):
    field = [*JavaFile(b"class A { int a; }").declarations.values()][-1]
    assert lay_out(field, words) is None


SIMPLE = st.sampled_from(
    [
        "a();",
        "int b = c >> 1;",
        'd("é  \\" //", -e);',
        "return;",
        "List<List<T>> f = g(h -> h);",
        'i = """\n j\n""";',
    ]
)
STATEMENTS = st.recursive(
    SIMPLE,
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            ["if (k) {}", "if (k) {{ {} }} else {{ {} }}", "try {{ {} }} finally {{ {} }}", "{} {}"]
        ),
        inner,
        inner,
    ),
    max_leaves=5,
)
GAPS = st.sampled_from(
    [" "] * 8 + ["\n", "\n\t\t", "\n\n  ", " /* 注 */ ", " // n\n ", "\n /* 注 */ ", " /* 注\n */\n"]
)


@settings(max_examples=300)
@given(STATEMENTS, STATEMENTS, st.data(), st.sampled_from(["\n", "\r\n"]))
def test_any_edit_gives_its_tokens_and_keeps_comments_and_line_ends(old, new, data, line_end):
    spaced = "".join(word + (data.draw(GAPS) if word != ">" else "") for word in token_texts(old.encode()))
    source = f"// 头\nclass A {{\n void f() {{ {spaced} }}\n int z;\n}}\n".replace("\n", line_end).encode()
    file, words = JavaFile(source), token_texts(f"void f() {{ {new} }}".encode())
    assume(not file.problem and file.methods[0].words != words)
    splices = lay_out(file.methods[0], words)
    if splices is None:
        assert "/* 注" in spaced or "// n" in spaced
        return
    result = apply_splices(source, splices)
    assert JavaFile(result).problem is None
    assert JavaFile(result).methods[0].words == words
    comments = rb"/\* \S+\s+\*/|// \S+"
    assert [c.split() for c in re.findall(comments, result)] == [
        c.split() for c in re.findall(comments, source)
    ]
    assert set(re.findall(rb"\r?\n", result)) == {line_end.encode()}
    assert result.startswith(source[: file.methods[0].start]) and result.endswith(
        source[file.methods[0].end :]
    )


WORDS = st.lists(st.sampled_from(["a", "b", "(", ")", ";", "{", "}"]), max_size=14)


@settings(max_examples=500)
@given(WORDS, WORDS, st.integers(0, 2))
def test_hunks_make_the_new_words_and_never_touch(old, new, bridge):
    hunks = diff(old, new, bridge=bridge)
    assert apply_hunks(old, hunks) == tuple(new)
    assert all(hunk.size for hunk in hunks)
    assert all(a.end < b.start for a, b in pairwise(hunks))
