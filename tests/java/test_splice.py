import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.java.file import JavaFile
from models.java.splice import LineEdit, Splice, apply_line_edits, apply_splices, as_line_edit


def test_offsets_are_bytes_and_columns_are_utf16():
    file = JavaFile('// 日本語\nclass A { void größe() {\n\ts = "😀"; foo();\n} }\n'.encode())
    (method,) = file.methods
    (call,) = (token for token in method.tokens if token.text == "foo")
    assert method.name == "größe"
    assert file.offset_of(3, 11) == call.start
    edit = as_line_edit(file, [Splice(call.start, call.end, "bar")])
    assert edit == LineEdit(3, 3, '\ts = "😀"; bar();\n')
    assert apply_line_edits(file.source, [edit]) == file.source.replace(b"foo", b"bar")


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_line_ends_are_kept(end):
    edited = apply_line_edits(
        end.join([b"a", b"b", b"c", b"d"]), [LineEdit(2, 2, "x\ny\n"), LineEdit(4, 4, "z\n")]
    )
    assert edited == end.join([b"a", b"x", b"y", b"c", b"z"])


def test_overlapping_splices_are_refused():
    with pytest.raises(ValueError, match="overlap"):
        apply_splices(b"abcdef", [Splice(0, 3, ""), Splice(2, 4, "")])


@given(st.text("ab é\n\x0c", min_size=1), st.sampled_from(["\n", "\r\n"]), st.data())
def test_whole_lines_make_the_same_edit_as_splices(text, line_end, data):
    def offset(index):
        return len(text[:index].replace("\n", line_end).encode())

    source = f"{text}\nend\n".replace("\n", line_end).encode()
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), min_size=2, max_size=6)))
    spans = zip(cuts[::2], cuts[1::2], strict=False)
    splices = [
        Splice(offset(start), offset(end), data.draw(st.text("x\n", max_size=3))) for start, end in spans
    ]
    edit = as_line_edit(JavaFile(source), splices)
    assert apply_line_edits(source, [edit] if edit else []) == apply_splices(source, splices)
