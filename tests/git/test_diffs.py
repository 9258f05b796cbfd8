import gc

import psutil
import pytest

from bot.git.diffs import load_patch, load_patches
from bot.git.repository import Repository
from models.errors import UserError
from tests.clones import Clone


def java(name, value=1):
    methods = "".join(f"    int {name.lower()}{n}() {{ return {n}; }}\n" for n in range(8))
    return f"class {name} {{\n{methods}    int edited() {{ return {value}; }}\n}}\n"


def test_moves_renames_and_deletions(tmp_path):
    clone = Clone(tmp_path)
    clone.commit({"A.java": java("A"), "B.java": java("B"), "D.java": java("D")})
    renamed = java("B", 2).replace("class B", "class C")
    clone.commit({"A.java": None, "x/A.java": java("A"), "B.java": None, "C.java": renamed, "D.java": None})
    patch = load_patch(clone.repository, "HEAD")
    changed = [
        (path, old.name, new.name) for path, file in patch.java.items() for old, new in file.changed_methods
    ]
    assert changed == [("C.java", "edited", "edited")]
    assert {(f.old_path, f.path, f.added, f.deleted) for f in patch.files} == {
        ("A.java", "x/A.java", 0, 0),
        ("B.java", "C.java", 2, 2),
        ("D.java", "D.java", 0, 11),
    }


def test_odd_paths_keep_their_names(tmp_path):
    paths = {"src/mon module/Größe.java", ':tab\t"quote"\nline.java'}
    clone = Clone(tmp_path)
    clone.commit(dict.fromkeys(paths, java("A")))
    assert load_patch(clone.repository, "HEAD").java.keys() == paths


def test_a_missing_blob_costs_only_its_file(tmp_path):
    clone = Clone(tmp_path)
    commits = [clone.commit({f"{name}.java": java(name)}) for name in "ABC"]
    blob = clone.git("rev-parse", "HEAD:B.java")
    (tmp_path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    patches = load_patches(clone.repository, [*commits, "1" * 40])
    problems = [file.problem for patch in patches.values() for file in patch.java.values()]
    assert problems == [None, "its content is missing from the repository", None]


def test_the_edge_of_a_shallow_clone_is_not_taken_for_a_first_commit(tmp_path):
    origin = Clone(tmp_path / "origin")
    origin.commit({"A.java": java("A")})
    origin.commit({"B.java": java("B")})
    shallow = Clone(tmp_path / "shallow")
    shallow.git("fetch", "--depth=1", origin.path.as_uri(), "main")
    with pytest.raises(UserError, match="deepen"):
        load_patch(shallow.repository, "FETCH_HEAD")


def test_a_repository_that_is_let_go_leaves_no_git_process(tmp_path):
    clone = Clone(tmp_path)
    clone.commit({"A.java": "class A {}\n"})
    before = set(psutil.Process().children())
    gc.disable()
    try:
        assert Repository(tmp_path).blob("HEAD:A.java") == b"class A {}\n"
        assert set(psutil.Process().children()) <= before
    finally:
        gc.enable()
