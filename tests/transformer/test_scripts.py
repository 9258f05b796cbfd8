from hypothesis import given, settings
from hypothesis import strategies as st

from models.java.tokens import token_texts
from models.revise.transformer.batches import Scripts
from models.revise.transformer.grammar import Kind
from models.revise.transformer.query import Window
from models.revise.transformer.script import Script
from models.revise.transformer.steps import script_of, script_steps
from models.revise.transformer.vocabulary import UNKNOWN
from tests.transformer.tiny import random_model, remember, vocabulary

MODEL = random_model()
WORD = st.sampled_from(
    ["a", "items", "tmp", "newName", "int", "(", ")", ";", "{", "}", '"a b"', '"""\n\tx"""', "1.5"]
)
WORDS = st.lists(WORD, min_size=1, max_size=12).map(tuple)


def steps_between(old, new, comment=()):
    source = MODEL.encode(Window("comment", old, bytes(len(old)), comment))
    return source, list(script_steps(Script.between(old, new), source, vocabulary()))


@settings(max_examples=150)
@given(WORDS, st.data(), WORDS)
def test_every_edit_has_steps_that_the_grammar_allows_and_that_make_it(old, data, comment):
    renames = data.draw(st.dictionaries(WORD, WORD, max_size=2))
    renamed = tuple(renames.get(word, word) for word in old)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(old)), min_size=4, max_size=4)))
    new = (
        *renamed[: cuts[0]],
        *data.draw(WORDS | st.just(comment)),
        *renamed[cuts[1] : cuts[2]],
        *renamed[cuts[3] :],
    )
    for target in (new, renamed):
        source, steps = steps_between(old, target, comment)
        assert script_of(steps, source, vocabulary()).apply(old) == target
        chances = MODEL.network.step_likelihoods(
            remember(MODEL, [source]), Scripts.of([[steps]], MODEL.device)
        )
        assert chances.min() > -1000


def test_a_rename_to_a_word_of_the_comment_takes_three_steps():
    old, new = (token_texts(b"int %b = 1; f(%b, %b);" % (name, name, name)) for name in (b"tmp", b"total"))
    _, steps = steps_between(old, new, ("call", "it", "total"))
    assert steps == [(Kind.EVERY, 5), (Kind.WORD, 2), (Kind.END, 0)]


def test_a_word_that_the_vocabulary_cannot_spell_is_copied_whole():
    old, new = token_texts('f("😀 ▁\ue000", a);'.encode()), token_texts('f(a); g("😀 ▁\ue000");'.encode())
    assert UNKNOWN in vocabulary().pieces(old[2])
    source, steps = steps_between(old, new)
    assert script_of(steps, source, vocabulary()).apply(old) == new


@given(
    st.text(
        st.characters(codec="ascii", min_codepoint=32, max_codepoint=126) | st.sampled_from("\n\té▁\ue001"),
        min_size=1,
    )
)
def test_pieces_spell_their_word_or_say_that_they_cannot(word):
    pieces = vocabulary().pieces(word)
    assert (UNKNOWN in pieces) == (not word.isascii())
    assert UNKNOWN in pieces or "".join(map(vocabulary().text, pieces)) == word
    assert [piece >= vocabulary().first_head for piece in pieces] == [True] + [False] * (len(pieces) - 1)
