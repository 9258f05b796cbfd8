import math
from itertools import chain

import pytest

from models.java.file import JavaFile
from models.java.splice import Splice, apply_splices
from models.java.tokens import token_texts
from models.revise.transformer.editor import Editor
from models.revise.transformer.example import Example
from models.revise.transformer.model import Model
from models.revise.transformer.network import Shape
from models.revise.transformer.query import Query
from models.revise.transformer.script import Script
from models.revise.transformer.sizing import learn_vocabulary
from models.revise.transformer.training import Job, fit
from tests.transformer.tiny import method, random_model


def braces(name):
    old = f"void f() {{\n        if ({name}) // why\n            return;\n    }}"
    return Query(
        method(old)
    ), f"void f() {{\n        if ({name}) {{ // why\n            return;\n        }}\n    }}"


def rename(name, other):
    old = method(f"int g(int {name}) {{ return {name} * {name}; }}")
    spot = old.tokens[4]
    return Query(old, None, f"call it {other}", (spot.start, spot.end), True), old.text.decode().replace(
        name, other
    )


@pytest.fixture(scope="module")
def editor():
    """Small enough to reach its limit of epochs, so that the clock plays no part."""
    names = [f"{a}{b}" for a in ("item", "max", "old", "raw") for b in ("Size", "Key", "Row", "Sum")]
    lessons = [*map(braces, names), *(rename(a, b) for a in names for b in names[::7] if a != b)]
    examples = [
        Example.of(
            query.window(query.spans[0]), Script.between(query.declaration.words, token_texts(new.encode()))
        )
        for query, new in lessons
    ]
    fresh = Model.new(Shape(32, 2, 1, 1), learn_vocabulary(examples, 200))
    model, record = fit(Job(fresh.files(), examples, [], 600, 768))
    assert record.seconds < 600
    return Editor.load(model.files())


@pytest.mark.parametrize(("query", "new"), [braces("unseen"), rename("unseen", "größe")])
def test_it_learns_to_make_whole_edits_to_unseen_code(editor, query, new):
    [edits] = editor.propose([query], 3)
    assert apply_splices(query.declaration.source, edits[0].splices) == method(new).source


def test_scores_agree_with_the_beam_and_the_glance():
    editor, queries = Editor(random_model()), [braces("a")[0], rename("a1", "b")[0]]
    proposed = editor.propose(queries, 20)
    scored = editor.score(queries, [[edit.splices for edit in edits] for edits in proposed])
    for query, edits, scores, glance in zip(queries, proposed, scored, editor.glance(queries), strict=True):
        assert glance.no_edit + sum(glance.starts) == pytest.approx(1, abs=1e-3)
        assert edits == sorted(edits, key=lambda edit: edit.score, reverse=True)
        for edit, score in zip(edits, scores, strict=True):
            assert JavaFile(apply_splices(query.declaration.source, edit.splices)).problem is None
            assert score.log_likelihood - score.odds == pytest.approx(math.log(glance.no_edit), abs=1e-3)
    assert any(
        edit.score == pytest.approx(score, abs=1e-3)
        for edit, score in zip(chain(*proposed), chain(*scored), strict=True)
    )


def test_the_learned_edit_scores_best_and_comments_alone_get_no_score(editor):
    query, _ = braces("b")
    [[learned, *_]] = editor.propose([query], 1)
    condition, why = query.declaration.tokens[7], query.declaration.source.index(b"why")
    candidates = [
        learned.splices,
        [Splice(condition.start, condition.end, "null")],
        [Splice(why, why + 3, "how")],
    ]
    [[best, other, none]] = editor.score([query], [candidates])
    assert best == pytest.approx(learned.score, abs=0.05)
    assert best.odds > 0 and best.odds > other.odds + 5
    assert math.isnan(none.odds)


def test_a_query_is_encoded_once(monkeypatch):
    editor, query, passes = Editor(random_model()), braces("a")[0], []
    encode = editor.model.network.encode
    monkeypatch.setattr(editor.model.network, "encode", lambda sources: passes.append(1) or encode(sources))
    editor.glance([query])
    editor.propose([query], 2)
    editor.score([query], [[[Splice(query.declaration.start, query.declaration.start, "final ")]]])
    assert passes == [1]


def test_any_declaration_can_be_asked_about(editor):
    source = (
        b"import a.B;\nenum E { X(1), Y; static { f(); } int a = 1; @interface N { int v() default 1; } }\n"
    )
    deep = method("void f() { a = " + "(" * 200 + "1" + ")" * 200 + "; }")
    declarations = [*JavaFile(source).declarations.values(), deep]
    queries = [
        Query(d, None, text, text and (d.start, d.start)) for d in declarations for text in (None, "", "é?")
    ]
    for query, edits, glance in zip(queries, editor.propose(queries, 3), editor.glance(queries), strict=True):
        assert len(glance.starts) == len(query.declaration.tokens)
        assert all(not JavaFile(apply_splices(source, edit.splices)).problem for edit in edits)
        assert (glance.no_edit == 1) == (query.declaration is deep)


def test_without_a_model_it_proposes_nothing():
    editor, query = Editor.load({}), braces("a")[0]
    assert editor.propose([query], 5) == [[]]
    assert editor.glance([query])[0].no_edit == 1
    assert math.isnan(editor.score([query], [[[Splice(14, 18, "int")]]])[0][0].odds)
