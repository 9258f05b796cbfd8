import pytest

from bot.git.diffs import load_patch
from bot.learn.author_did import author_did
from models.change_code import ChangeCode
from models.findings import Suggestion
from models.history import Change
from tests.clones import Clone

SOURCE = "class A {\n  int a;\n  int b;\n  int c;\n}\n"
SUGGESTION = Suggestion("A.java", 3, 3, "  long b;\n", 0.5, "test", original="  int b;\n")


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ("// Moved down.\n" + SOURCE, "  int b;\n"),
        (SOURCE.replace("int b;", "long b;\n  long d;"), "  long b;\n  long d;\n"),
        (SOURCE.replace("  int b;\n", ""), ""),
        (SOURCE.replace("int a", "long a"), "  int b;\n"),
        (SOURCE.replace("int c", "long c"), "  int b;\n"),
        (SOURCE.replace("  int b;\n", "  int x;\n" * 99), None),
        (None, None),
    ],
    ids=["moved", "edited", "deleted", "line above", "line below", "rewritten", "dropped"],
)
def test_the_lines_are_followed_to_the_last_patch_set(tmp_path, last, expected):
    clone = Clone(tmp_path)
    base = clone.commit({"README": ""})
    versions = [{"A.java": SOURCE}, {"A.java": SOURCE + "\n"}, {} if last is None else {"A.java": last}]
    commits = [clone.commit(files, parent=base) for files in versions]
    patches = {number: load_patch(clone.repository, commit) for number, commit in enumerate(commits, 1)}
    assert author_did(ChangeCode("p", Change(1, "I", "1@s", ()), patches), 1, SUGGESTION) == expected
