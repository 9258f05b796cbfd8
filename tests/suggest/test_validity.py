import pytest

from models.java.splice import Splice
from models.revise.candidates import admit
from models.revise.lore import Lore
from models.revise.proposal import Kind, Proposal
from models.revise.site import comment_site
from models.revise.validity import objection
from tests.suggest.reviews import comment_on, first_upload, java, method


def objected(text, old, new, **options):
    site = comment_site(first_upload(text, **options), comment_on(text, old, "Fix it."), Lore())
    splice = Splice(text.index(old), text.index(old) + len(old), new)
    candidates = list(admit(site, "beam", [Proposal(Kind("test", ""), [splice])]))
    return objection(candidates[0]) if candidates else "not admitted"


@pytest.mark.parametrize(
    ("text", "old", "new", "reason"),
    [
        (method("use(a);"), "use(a)", "use(a a)", "does not parse"),
        (method("use(a);"), "use(a)", "use(b)", "`b` is not in scope"),
        (method("{ int b = 0; }\nuse(a);"), "use(a)", "use(b)", "`b` is not in scope"),
        (method("use(a);"), "use(a)", "use(List.of(a))", "`List` is not in scope"),
        (method("Assert.check(a);"), "Assert.", "", "`check` is not in scope"),
        (method("use(s);"), "use(s)", "use(s.invented())", "`invented` may not exist"),
        (method("int n = a;\nuse(n);"), "int n = a;", "", "`n` is still used"),
        (method("int n = a;\nuse(n);"), "int n", "int m", "`n` is still used"),
        (java("int n;\nvoid f() {\n    int n = 1;\n    use(n);\n}"), "int n = 1;", "", "`n` is still used"),
        (java("List x;", "import q.List;\n"), "import q.List;", "", "`List` is still used"),
        (method("int n = 1;"), "int n", "int a", "`a` is already defined"),
        (method("int n = a;\nn++;"), "int n", "final int n", "final variable is assigned"),
        (java("int n;\nvoid f() { n = 1; }"), "int n", "final int n", "final field"),
        (method("use(a);\nreturn a;", "int f(int a)"), "return a;", "", "`return` is missing"),
        (method("use(a);\nlog(a);"), "use(a);", "return;", "unreachable"),
        (method("use(a);"), "use(a)", "a", "no statement"),
        (java("int n;\nint f() { return n; }"), "int f", "static int f", "instance member"),
        (java("private void f(int a) {}\nvoid g() { f(1); }"), "int a", "", "a call would have to change"),
        (java("@Override\npublic void run() {}"), "run", "start", "overrides"),
        (java("private static int n;\nstatic int f() { return n; }"), "static int n", "int n", "static code"),
        (method("class B {}"), "class B", "static class B", "a local cannot"),
        (java("int n;"), "class A", "class B", "renamed"),
        (method("use(a);\n" * 45), "use(a);\n        " * 44, "", "not admitted"),
    ],
)
def test_refused(text, old, new, reason):
    assert reason in objected(text, old, new)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (method("use(a);"), "use(a)", "use(Math.class, s)"),
        (method("use(inherited);\nlog(a);"), "log(a)", "log(inherited)"),
        (method("for (var n : s) log(a);"), "log(a)", "log(n)"),
        (method("if (s instanceof B b) log(a);"), "log(a)", "log(b)"),
        (method("use(n -> a);"), "-> a", "-> n"),
        (java("int n;\nA() { this.n = 1; }"), "int n", "final int n"),
    ],
)
def test_allowed(text, old, new):
    assert objected(text, old, new) is None


def test_a_class_of_the_same_package_needs_no_import():
    text = method("use(a);")
    assert objected(text, "use(a)", "use(new B())", others={"src/p/B.java": "class B {}"}) is None
    assert objected(text, "use(a)", "use(new B())", others={"src/q/B.java": "class B {}"})


def test_the_change_is_not_just_undone():
    base = method("use(a);")
    assert "undoes" in objected(method("use(a + 1);"), "a + 1", "a", base=base)
    assert objected(method("use(a + 1);\nlog(a);"), "a + 1", "a", base=base) is None


def test_a_name_that_other_files_may_use_stays():
    text, caller = java("public void run() {}"), {"src/q/B.java": "class B { { new A().run(); } }"}
    assert objected(text, "run", "start") is None
    assert "another file" in objected(text, "run", "start", others=caller)
    assert "another file" in objected(text, "run", "start", base=java("public void run() { old(); }"))
    assert "another file" in objected(text, "public void", "void", others=caller)
