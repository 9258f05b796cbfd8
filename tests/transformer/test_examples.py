from dataclasses import replace

import pytest

from bot.learn.examples import mine_examples
from bot.source import Source
from models.change_code import ChangeCode
from models.history import Change, Comment, PatchSet, Range
from models.java.change import JavaChange
from models.patch import Commit, Patch
from models.revise.transformer.example import change_examples
from models.revise.transformer.query import WINDOW, Mark, Query, comment_words
from models.revise.transformer.sizing import learn_vocabulary
from tests.clones import Clone
from tests.transformer.tiny import method

MESSAGE = "Edit\n\nSigned-off-by: Zebulon Quux <zq@example.com>\n"


def java(body):
    return f"class A {{\nvoid f() {{\n{body}\n}}\n}}\n"


def examples_of(versions, comments=(), task="comment"):
    """Each version is the method's body at the base and in the patch set."""
    patches = {
        number: Patch(
            Commit("", "", (), MESSAGE, "", 0, 0),
            (),
            {"A.java": JavaChange("A.java", "A.java", java(base), java(body), str.encode)},
        )
        for number, (base, body) in enumerate(versions, 1)
    }
    patch_sets = tuple(PatchSet(number, "", "1@s", number, "main") for number in patches)
    change = Change(1, "I1", "1@s", patch_sets, comments=tuple(comments))
    return [example for example in change_examples(ChangeCode("p", change, patches)) if example.task == task]


def comment(line, message="Braces, please", selection=None):
    return Comment("c", 1, "A.java", line, "2@s", 1, message, selection)


def result(example):
    return " ".join(example.script.apply(example.window.words)[5:-1])


def marked(window, mark):
    return [word for word, marks in zip(window.words, window.marks, strict=True) if marks & mark]


def test_a_change_teaches_its_commit_and_its_revision():
    versions = [("a();", "a(); b();"), ("a();", "a(); c();")]
    [commit] = examples_of(versions, task="commit")
    assert result(commit) == "a ( ) ; c ( ) ;"
    assert not marked(commit.window, ~Mark.STARTS_LINE)
    upload = examples_of(versions, task="upload")[0]
    assert result(upload) == "a ( ) ; c ( ) ;"
    assert marked(upload.window, Mark.TOUCHED) == ["b", "(", ")", ";"]


def test_what_a_rebase_brought_in_is_no_revision():
    versions = [("a();", "a(); b();"), ("z();", "z(); b();")]
    assert all(example.script.is_empty for example in examples_of(versions, task="upload"))
    assert examples_of(versions, [comment(3)]) == []


def test_a_comment_teaches_the_whole_edit_at_its_line_and_no_other():
    old, new = "if (a)\nb(1, 2, 3);\nc(4, 5, 6);\nd();", "if (a) {\nb(1, 2, 3);\n}\nc(4, 5, 6);\ne();"
    at_the_if, elsewhere = (examples_of([("", old), ("", new)], [comment(line)])[0] for line in (3, 2))
    assert result(at_the_if) == "if ( a ) { b ( 1 , 2 , 3 ) ; } c ( 4 , 5 , 6 ) ; d ( ) ;"
    assert elsewhere.script.is_empty


def test_the_selection_is_marked_in_gerrits_columns():
    body = 's = "😀"; foo();'
    [example] = examples_of([("", body)], [comment(3, selection=Range(3, 10, 3, 13))])
    assert marked(example.window, Mark.SELECTED) == ["foo"]


@pytest.mark.parametrize(
    "text",
    [
        "Thanks Ann Lee, use isEmpty",
        "Ann Lee: use isEmpty",
        "@ann.lee use isEmpty",
        "use isEmpty ann.lee+x@example.co.uk",
        "use isEmpty https://example.com/~ann",
        "On Monday, Ann wrote:\n> Lee said\n\nuse `isEmpty`",
    ],
)
def test_people_are_left_out_of_comments(text):
    assert [word for word in comment_words(text) if word != ","] == ["use", "isEmpty"]


def test_annotations_and_code_stay_in_comments():
    assert " ".join(comment_words("don't add @Override; a.b('c')")) == "dont add @ Override ; a . b ( 'c' )"


def test_names_reach_neither_examples_nor_the_vocabulary():
    [example] = examples_of([("", "a();")], [comment(3, "Zebulon and Xiomara want braces")])
    assert "Zebulon" not in example.comment
    stored = learn_vocabulary([example] * 50, 1000).stored
    assert b"braces" in stored and b"iomara" not in stored


def test_windows_cover_a_large_method_and_open_only_where_it_changed():
    def large(last):
        return method("void f() { " + "if (a) { b(c, d); } " * 60 + f"{last}(); }}")

    query = Query(large("y"), large("x"))
    assert [at for span in query.spans for at in span] == list(range(len(query.declaration.words)))
    assert all(len(span) <= WINDOW and query.declaration.words[span[-1]] == "}" for span in query.spans)
    assert [span for span in query.spans if query.is_open(span)] == query.spans[-1:]


def test_plain_commits_teach_up_to_the_cut_off(tmp_path, monkeypatch):
    clone = Clone(tmp_path / "plain")
    for day, body in enumerate(("a();", "b();", "c();"), 1):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"@{day * 86400} +0000")
        clone.commit({"A.java": java(body)})
    source = Source.read("plain", clone.repository, tmp_path / "cache")
    assert [result(e) for found in mine_examples(source) for e in found] == ["b ( ) ;", "c ( ) ;"]
    assert [result(e) for found in mine_examples(replace(source, until=3 * 86400)) for e in found] == [
        "b ( ) ;"
    ]
