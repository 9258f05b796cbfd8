import json

import pytest

from models import bundle as bundle_module
from models.bundle import Bundle, Manifest, Project, Trained
from models.errors import UserError


def bundle(content=b"weights", projects=()):
    manifest = Manifest(
        created=2, until=1, projects=projects, settings={}, scores={}, summary=(), salt="", people={}
    )
    return Bundle.of(manifest, {"rounds": Trained({"a.bin": content, "b.bin": content * 2})})


def test_saving_again_replaces_the_old_files(tmp_path):
    bundle(b"old").save(tmp_path)
    bundle(b"new").save(tmp_path)
    assert Bundle.load(tmp_path) == bundle(b"new")
    assert not any(b"old" in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize("writes", [0, 1, 2])
def test_an_interrupted_save_leaves_the_old_bundle_whole(tmp_path, monkeypatch, writes):
    bundle(b"old").save(tmp_path)
    allowed = iter(range(writes))

    def fsync(_):
        if next(allowed, None) is None:
            raise KeyboardInterrupt

    monkeypatch.setattr(bundle_module.os, "fsync", fsync)
    with pytest.raises(KeyboardInterrupt):
        bundle(b"new").save(tmp_path)
    assert Bundle.load(tmp_path) == bundle(b"old")


def edit_manifest(folder, **fields):
    manifest = folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | fields))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "manifest.json").unlink(), "No model bundle"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "damaged"),
        (lambda folder: next(folder.glob("*a.bin")).write_text("x"), "does not match its checksum"),
        (lambda folder: next(folder.glob("*a.bin")).unlink(), "a.bin is missing"),
        (lambda folder: edit_manifest(folder, format=2, projects=7), "format 2.*Upgrade"),
        (lambda folder: edit_manifest(folder, files={"../x": "0" * 64}), "no plain file name"),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    bundle().save(tmp_path)
    damage(tmp_path)
    with pytest.raises(UserError, match=message):
        Bundle.load(tmp_path)


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "manifest.json").write_text("mine")
    with pytest.raises(UserError, match="holds other files"):
        bundle().save(tmp_path)
    assert (tmp_path / "manifest.json").read_text() == "mine"


def test_projects_are_known_by_their_first_commits():
    known = bundle(
        projects=(Project("a", ("1",), 9), Project("fork", ("1", "2"), 9), Project("old", ("3",), 9, True))
    )
    assert [known.project(*asked) for asked in ((["1"],), (["1"], "fork"), (["3"],), (["4"], "a"))] == [
        "a",
        "fork",
        None,
        None,
    ]
