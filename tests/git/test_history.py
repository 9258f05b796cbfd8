import json

import pytest

from bot.git import history
from bot.git.history import change_ref, read_history
from models.history import Range
from tests.clones import Clone

LINES = "".join(f"line {number}\n" for number in range(20))


class Site(Clone):
    """Writes NoteDb by hand, for the shapes that today's Gerrit no longer makes."""

    time = 1_700_000_000

    def update(self, number, footers, *, account=1, text="", notes=None):
        self.time += 10
        ref = change_ref(number)
        message = f"Update\n\n{text}\n\n{'\n'.join(footers)}\n"
        stream = f"commit {ref}\ncommitter Gerrit User {account} <{account}@s> {self.time} +0000\n"
        stream += f"data {len(message.encode())}\n{message}\n"
        stream += f"from {ref}^0\n" if self.repository.refs(ref) else ""
        for name, note in (notes or {}).items():
            stream += f"M 100644 inline {name}\ndata {len(note.encode())}\n{note}\n"
        self.git("fast-import", stdin=stream.encode())

    def upload(self, number, patch_set, commit, *footers):
        self.update(
            number, [f"Patch-set: {patch_set}", f"Commit: {commit}", "Branch: refs/heads/main", *footers]
        )

    def read(self):
        return read_history(self.repository, self.path.parent / "cache")


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path / "repo")
    site.base = site.commit({"a.txt": LINES})
    return site


def test_kinds(site):
    def edited(*numbers):
        return {"a.txt": "".join(f"edit {n}\n" if n in numbers else f"line {n}\n" for n in range(20))}

    elsewhere = site.commit({"b.txt": "b"}, parent=site.base)
    same_file = site.commit(edited(1), parent=elsewhere)
    commits = [
        site.commit(edited(10), "One", site.base),
        site.commit(edited(10), "Two", site.base),
        site.commit(edited(10), "Two", elsewhere),
        site.commit(edited(1, 10), "Three", same_file),
        site.commit(edited(1, 10, 15), "Three", same_file),
        site.commit(edited(10, 16), "Three", elsewhere),
    ]
    for number, commit in enumerate(commits, 1):
        site.upload(1, number, commit)
    site.upload(1, 7, site.commit(edited(3), parent=site.base), "Status: merged")
    (change,) = site.read()
    kinds = [patch_set.kind for patch_set in change.patch_sets]
    assert kinds == ["rework", "message", "rebase", "rebase", "rework", "rework", "submit"]
    assert (change.rounds, change.status, change.closed) == (3, "merged", site.time)


def test_votes_reviewers_and_comments(site, caplog):
    site.upload(7, 1, site.base, "Work-in-progress: true")
    site.update(7, ["Patch-set: 1", "Work-in-progress: false"])
    stored = {
        "key": {"uuid": "c1", "filename": "a.txt", "patchSetId": 1},
        "lineNbr": 3,
        "range": {"startLine": 2, "startChar": 1, "endLine": 3, "endChar": 4},
        "author": {"id": 2},
        "writtenOn": "Feb 7, 2017 2:20:30 AM",
        "side": 1,
        "message": "größer",
        "serverId": "s",
    }
    notes = {
        f"{site.base[:2]}/{site.base[2:]}": json.dumps({"comments": [stored]}),
        "f" * 40: "Revision: old",
    }
    footers = [
        "Patch-set: 1",
        "Reviewer: Gerrit User 2 <2@s>",
        "Label: Code-Review=-1, abc",
        "Copied-Label: X=+1",
    ]
    site.update(7, footers, account=2, text="Status: merged\nPrivate: true", notes=notes)
    site.update(
        7, ["Patch-set: 1", "Label: -Code-Review Gerrit User 2 <2@s>", "Label: Verified=+1"], account=3
    )
    (change,) = site.read()
    assert (change.status, change.owner, len(change.marked_ready)) == ("new", "1@s", 1)
    assert [(v.voter, v.label, v.value) for v in change.votes] == [
        ("2@s", "Code-Review", -1),
        ("2@s", "Code-Review", 0),
        ("3@s", "Verified", 1),
    ]
    assert change.human_reviewers == {"2@s"}
    (comment,) = change.comments
    assert (comment.message, comment.range, comment.written) == ("größer", Range(2, 1, 3, 4), 1486434030)
    assert "before Gerrit 2.16: 1" in caplog.text


def test_a_change_that_turns_private_leaves_history_and_cache(site):
    site.upload(1, 1, site.base, "Change-id: Isecret")
    assert len(site.read()) == 1
    site.update(1, ["Patch-set: 1", "Private: true"])
    assert site.read() == []
    assert b"Isecret" not in (site.path.parent / "cache/history").read_bytes()


def test_deleted_and_missing_patch_sets_are_dropped_until_they_arrive(site, tmp_path):
    other = Clone(tmp_path / "other", site.path)
    late = other.commit({"late.txt": "late"})
    site.upload(1, 1, site.base)
    site.upload(1, 2, site.commit({"b.txt": "b"}))
    site.upload(1, 3, late)
    site.update(1, ["Patch-set: 2 (deleted)"])
    assert [p.number for p in site.read()[0].patch_sets] == [1]
    site.git("fetch", str(other.path), "HEAD")
    assert [p.number for p in site.read()[0].patch_sets] == [1, 3]


def test_a_second_read_parses_only_what_moved(site, monkeypatch):
    for number in (1, 2, 3):
        site.upload(number, 1, site.base)
    site.read()
    site.update(2, ["Patch-set: 1", "Status: abandoned"])
    site.git("update-ref", "-d", change_ref(3))
    parsed, parse = [], history.parse_changes
    monkeypatch.setattr(history, "parse_changes", lambda repo, tips: parsed.extend(tips) or parse(repo, tips))
    assert [(change.number, change.status) for change in site.read()] == [(1, "new"), (2, "abandoned")]
    assert parsed == [2]


def test_a_damaged_cache_is_read_again(site):
    site.upload(1, 1, site.base)
    first, cache = site.read(), site.path.parent / "cache/history"
    cache.write_bytes(cache.read_bytes()[:-9])
    assert site.read() == first


def test_an_earlier_view_knows_nothing_later(site):
    site.upload(1, 1, site.base)
    site.update(1, ["Patch-set: 1", "Status: abandoned"])
    abandoned = site.time
    site.update(1, ["Patch-set: 1", "Status: new"])
    site.upload(1, 2, site.commit({"b.txt": "b"}))
    (change,) = site.read()
    assert change.before(change.created) is None
    views = [change.before(time) for time in (abandoned, abandoned + 1, site.time + 1)]
    assert [(view.status, view.rounds) for view in views] == [("new", 1), ("abandoned", 1), ("new", 2)]
