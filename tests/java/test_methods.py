from itertools import pairwise
from random import Random

import javalang
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.demo.code import JavaClass, Method
from models.java.change import JavaChange
from models.java.file import JavaFile
from models.java.syntax import parse_tree
from models.java.tokens import line_breaks, token_texts, tokenize

JAVA_8 = r"""
class A<T extends Comparable<T>> {
    /** Not counted. */
    @Deprecated
    A(int... sizes) { this.n = 0x1Fp+2 > 1e-3 ? 1_000L : .5f; }
    Map<String, List<T>> shift(long x) throws E {
        x >>>= 2; x <<= 1; x = x >> 3 >>> 1; // neither is this
        char c = '\'', d = '"'; String s = "a \" // b /* c */";
        return run(y -> y + 1, A::new, x != 0 && !(x <= 1));
    }
    abstract void none();
}
"""
JAVA_25 = '''
import module java.base;
sealed interface Shape {
    record Dot() implements Shape {}
    record Box(int w) implements Shape {
        static final String HELP = """
            a "box" }
            """;
        Box { if (w < 0) throw new IllegalArgumentException(); }
    }
    static int width(Shape s) {
        return switch (s) {
            case final Shape.Dot d -> 0;
            case Shape.Box(int w) when w > 9 -> 9;
            case Shape.Box(var _) -> 1;
        };
    }
    static int plain() { return 1; }
}
class B extends A { B(int x) { if (x < 0) x = 0; super(x); } }
'''


def change(before, after):
    blobs = {"old": before.encode(), "new": after.encode()}
    return JavaChange("A.java", "A.java", "old", "new", blobs.get)


def test_names_lines_and_tokens_agree_with_javalang():
    methods = JavaFile(JAVA_8.encode()).methods
    members = javalang.parse.parse(JAVA_8).types[0].body
    assert [method.name for method in methods] == [member.name for member in members]
    assert [(m.start_line, m.end_line) for m in methods] == [(4, 5), (6, 10), (11, 11)]
    expected = [t.value for t in javalang.tokenizer.tokenize(JAVA_8) if 4 <= t.position.line <= 11]
    assert [word for method in methods for word in method.words] == expected


@given(st.text(alphabet="ab1.e+->=/*\"'\\ \n\r\té{"))
def test_both_tokenizers_agree_and_point_at_their_text(text):
    source = text.encode()
    tokens = tokenize(source)
    assert tuple(token.text for token in tokens) == token_texts(source)
    assert all(source[t.start : t.end].decode().replace("\r\n", "\n") == t.text for t in tokens)
    if tokens:
        breaks = [b"\n" in source[a.end : b.start] for a, b in pairwise(tokens)]
        assert line_breaks(source, tokens[0].start, tokens[-1].end) == [True, *breaks]


@pytest.mark.parametrize(
    ("tokens", "bucket"), [(50, "small"), (51, "medium"), (100, "medium"), (101, "large")]
)
def test_buckets(tokens, bucket):
    (method,) = JavaFile(b"class A { void f() {%b} }" % (b";" * (tokens - 6))).methods
    assert (len(method.words), method.bucket) == (tokens, bucket)


def test_recent_syntax_is_extracted_whole():
    file = change(JAVA_25, JAVA_25.replace("-> 0", "-> 2").replace("return 1", "return 3"))
    assert file.problem is None
    assert [(m.name, m.start_line, m.end_line) for _, m in file.changed_methods] == [
        ("width", 11, 17),
        ("plain", 18, 18),
    ]


def test_a_compact_source_file_has_methods():
    assert [m.name for m in JavaFile(b'String a = "";\nvoid main() { IO.println(a); }\n').methods] == ["main"]


def test_overloads_and_anonymous_methods_keep_their_identity():
    by_int, by_text = "void put(int a) { one(); }\n", "void put(String a) { two(); }\n"
    field = "Runnable r = new Runnable() { public void run() { three(); } };\n"
    file = change(
        f"class A {{\n{by_int}{by_text}{field}}}",
        f"class A {{\n{by_text}{by_int.replace('one', 'uno')}{field.replace('three', 'tres')}}}",
    )
    assert [(before.text, after.text) for before, after in file.changed_methods] == [
        (b"void put(int a) { one(); }", b"void put(int a) { uno(); }"),
        (b"public void run() { three(); }", b"public void run() { tres(); }"),
    ]


def test_layout_and_comments_change_no_method():
    assert (
        change("class A { void f() { g(); } }", "class A {\r\n void f() {\r\n g(); // why\r\n }\r\n}").changed
        == []
    )


def test_a_method_is_followed_through_a_rename_until_its_base_moves():
    def version(base, code):
        blobs = {text: f"class A {{ {text} }}".encode() for text in (base, code)}
        return JavaChange("A.java", "A.java", base, code, blobs.get)

    base = "int f(int a) { return a + 1; }"
    first = version(base, "int f(int a) { return a + 2; }")
    later = [
        version(f"int x; {base}", "int x; int g(int a) { return a + 2; }"),
        version("int f(long a) { return a + 1; }", "int g(long a) { return a + 2; }"),
    ]
    assert [m.text for m in first.follow(first.after.methods[0], later)] == [
        b"int g(int a) { return a + 2; }"
    ]


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        (b"class A { void f( }", "not valid Java"),
        (b"class A { /* caf\xe9 */ }", "not UTF-8"),
        (b"class A {}" + b" " * 2_000_000, "larger than 2 MB"),
        (b"\xef\xbb\xbfclass A {}\r\n", None),
        (b"class A { void f() {} " * 30 + b"}" * 30, None),
        (b"class A { void f() {} " * 31 + b"}" * 31, "classes nested more than 30 deep"),
        (b"class A {" + b"B b = new B() {" * 50 + b"};" * 50 + b"}", "classes nested more than 30 deep"),
    ],
    ids=["broken", "latin-1", "huge", "byte order mark", "30 classes", "31 classes", "anonymous classes"],
)
def test_problems(source, problem):
    assert JavaFile(source).problem == problem


def test_deep_nesting_is_skipped():
    (method,) = JavaFile(b"class A { int f() { return %b1%b; } }" % (b"(" * 3000, b")" * 3000)).methods
    assert method.skipped == "nested more than 100 deep"


def test_classes_past_the_limit_are_not_looked_into():
    assert len(JavaFile(b"class A {" * 5000 + b"}" * 5000).declarations) == 32


@given(st.integers(), st.lists(st.integers(0, 60), max_size=2))
def test_parsing_as_an_edit_gives_the_tree_of_a_fresh_parse(seed, dropped):
    random, java = Random(seed), JavaClass("p", "A")
    for _ in range(6):
        java = java.with_method(Method.invent(random, random.choice("abc"), 0.5))
        lines = java.render(random)[0].splitlines(keepends=True)
        source = "".join(line for number, line in enumerate(lines) if number not in dropped).encode()
        assert shape(parse_tree(source, "A.java").root_node) == shape(parse_tree(source).root_node)


def shape(node):
    return node.type, node.byte_range, tuple(node.start_point), [shape(child) for child in node.children]
