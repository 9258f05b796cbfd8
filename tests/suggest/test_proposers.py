import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.java.file import JavaFile
from models.revise.lore import Lore, recurring, rewrites
from tests.suggest.reviews import NOW, fixes, java, method, review, unasked

BRACED = Lore({"drop-braces:": 50, "add-braces:": 2})
POM = {"pom.xml": "<project><version>5.4.0-SNAPSHOT</version></project>"}


@pytest.mark.parametrize(
    ("before", "selected", "message", "after"),
    [
        ("if (a > 0) use(a);", "if", "braces", "if (a > 0) {\n    use(a);\n}"),
        (
            "if (a > 0)\n    use(a); // why\nelse\n    use(s);",
            "if",
            "braces",
            "if (a > 0) {\n    use(a); // why\n} else {\n    use(s);\n}",
        ),
        ("if (a > 0) {\n    use(a);\n}", "{\n            use", "no braces", "if (a > 0)\n    use(a);"),
        ("int n = a;\nuse(n);", "int n", "final", "final int n = a;\nuse(n);"),
        ("int n = a;\nuse(n, x.n);", "n =", "Call it count?", "int count = a;\nuse(count, x.n);"),
        ("use(a);\nlog(s); // debug", "log", "remove", "use(a);"),
        ("use(a, s, 1);", "1", "not needed", "use(a, s);"),
        ("if (s != null) {\n    use(s);\n}", "s != null", "always true", "use(s);"),
        ("use(s.length() == 0);", "s.length() == 0", "Use `s.isBlank()`.", "use(s.isBlank());"),
        ("use(a,\n    s.trim());", "trim", "use(a, s.strip());", "use(a,\n    s.strip());"),
        ("use(a, s.trim());", "use", "use(s, ...);", "use(s, s.trim());"),
        (
            "use(s);",
            "use",
            "Guard it:\n\n  if (s == null) {\n  return;\n  }",
            "if (s == null) {\n    return;\n}\nuse(s);",
        ),
        ("// It try twice.\nuse(s);", "try", "s/try/tries/", "// It tries twice.\nuse(s);"),
        ("// We recieve it.\nuse(s);", "recieve", "typo", "// We receive it.\nuse(s);"),
        ('use("Error when done");', "when", '"while", like the others', 'use("Error while done");'),
        ('use("a", "b");', '"a"', "suppress the NLS warning", 'use("a", "b"); //$NON-NLS-1$ //$NON-NLS-2$'),
        ("use(null == s);", "null", "Yoda condition", "use(s == null);"),
        ("java.lang.String t = s;", "java.lang.", "not needed", "String t = s;"),
        ("use(a);", "use", "Add s.wait() here.", "use(a);\ns.wait();"),
        ("// Closes it.\nuse(s);", "Closes", "use the imperative", "// Close it.\nuse(s);"),
        ("// Since 2015.\nuse(s);", "15", "20", "// Since 2020.\nuse(s);"),
        ("// @returns it\nuse(s);", "returns", "@return", "// @return it\nuse(s);"),
        ('s.equals("x");', "equals", "Flip it, to avoid an NPE", '"x".equals(s);'),
        (
            "if (a > 0) {\n    return;\n} else {\n    use(a);\n}",
            "else",
            "No need for else",
            "if (a > 0) {\n    return;\n}\nuse(a);",
        ),
    ],
)
def test_a_comment_in_a_method(before, selected, message, after):
    assert method(after) in fixes(method(before), selected, message)


@pytest.mark.parametrize(
    ("before", "selected", "message", "after"),
    [
        ("public int x = 1;", "public int", "can be private", "private int x = 1;"),
        ("int x = 1;", "x", "private static final?", "private static final int x = 1;"),
        ("private static int maxSize = 1;", "maxSize", "upper case", "private static int MAX_SIZE = 1;"),
        ("boolean x = false;", "false", "that is the default", "boolean x;"),
        ("void run() {}", "run", "missing @Override", "@Override\nvoid run() {}"),
        ("void f() throws X, Y {}", "Y", "never thrown", "void f() throws X {}"),
        (
            "/** Runs. */\nvoid f() {}",
            "void",
            "Needs @since",
            "/**\n * Runs.\n *\n * @since 5.4\n */\nvoid f() {}",
        ),
        (
            "/**\n * @param a one\n */\nvoid f(int a) { g(a); }",
            "int a",
            "s/a/size/",
            "/**\n * @param size one\n */\nvoid f(int size) { g(size); }",
        ),
    ],
)
def test_a_comment_outside_methods(before, selected, message, after):
    assert java(after) in fixes(java(before), selected, message, others=POM)


def test_an_upload_is_moved_only_to_the_style_of_its_project():
    bare, braced = method("if (a > 0)\n    use(a);"), method("if (a > 0) {\n    use(a);\n}")
    assert unasked(bare, BRACED) == {braced: "add-braces"}
    assert unasked(braced, Lore({"add-braces:": 50, "drop-braces:": 2})) == {bare: "drop-braces"}
    assert unasked(braced, BRACED) == unasked(bare, Lore({"add-braces:": 30, "drop-braces:": 30})) == {}


def test_only_what_the_change_touched():
    base = java("void a(int n) {\n    if (n > 0) use(n);\n}\nvoid b(int n) {\n    if (n > 0) use(n);\n}")
    (edited,) = unasked(base.replace("n > 0", "n > 1", 1), BRACED, base=base)
    assert "if (n > 1) {" in edited
    assert "if (n > 0) use(n);" in edited


def test_an_import_that_the_change_left_unused():
    imports = "import q.Old;\nimport q.Stale;\n"
    (edited,) = unasked(java("Object x;", imports), base=java("Old x;", imports))
    assert edited == java("Object x;", "import q.Stale;\n")


def test_indentation_follows_the_file():
    text = method("if (a > 0) use(a);").replace("    ", "\t")
    assert list(unasked(text, BRACED)) == [method("if (a > 0) {\n    use(a);\n}").replace("    ", "\t")]


def test_a_rewrite_is_learned_from_earlier_reviews_alone():
    seen = [
        rule
        for name in ("x", "y", "z")
        for rule in rewrites(review(method(f"use({name}.getBytes());"), method(f"use({name}.bytes());")))
    ]
    text = method("log(s.getBytes(), a);")
    assert list(unasked(text, Lore(rules=recurring((NOW - 1, rule) for rule in seen)))) == [
        method("log(s.bytes(), a);")
    ]
    assert not unasked(text, Lore(rules=recurring((NOW + 999, rule) for rule in seen)))


SAMPLE = java(
    """
    /** Größe. @since 1.0 */
    private final List<String> names = new ArrayList<String>(); // 😀
    int f(final int a, String... s) throws X {
        for (var n : names) if (n == null) continue; else use((a), "é");
        try { return (int) g(x -> x, A::new); } catch (X | Y e) { throw e; }
    }
    """
)


@given(
    st.integers(0, len(SAMPLE) - 2),
    st.integers(1, 40),
    st.lists(
        st.sampled_from([*"`\"'(){};/\\\n$é*", "s/", "->", "final", "remove", "typo", "names", " "]),
        max_size=9,
    ),
)
def test_any_comment_gives_only_edits_that_parse(start, length, pieces):
    for edited in fixes(SAMPLE, SAMPLE[start : start + length], "".join(pieces)):
        assert edited != SAMPLE
        assert JavaFile(edited.encode()).problem is None


def test_a_fix_keeps_to_what_the_comment_is_about():
    text = method("if (a > 0)\n    use(a);")
    assert "add-braces" in fixes(text, "if", "Missing braces.").values()
    assert "add-braces" not in fixes(text, "if", "Should this hold for zero?").values()


def test_a_parameter_and_its_description_are_no_doubled_word():
    text = java("/**\n * @param map map of the the names\n */\nvoid f(int map) { g(map); }")
    doubled = [fixed for fixed, kind in unasked(text).items() if kind == "doubled-word"]
    assert doubled == [text.replace("the the", "the")]
