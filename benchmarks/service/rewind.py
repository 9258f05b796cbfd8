"""A mirror as it stood on an earlier day."""

from pathlib import Path

from bot.git.history import change_ref, meta_tips
from bot.git.repository import Repository, lines
from bot.source import Source


def rewind(source: Source, time: int, folder: Path) -> Repository:
    """Its refs lead only to what was known before `time`."""
    mirror = source.repository
    # Links, since Gerrit is slow on objects borrowed from another repository.
    mirror.run("clone", "--bare", "--quiet", "--", str(mirror.path), str(folder))
    tips = meta_tips(mirror)
    listing = mirror.text("rev-list", "--timestamp", "--parents", "--stdin", stdin=lines(tips.values()))
    updates = {name: (int(at), parents) for at, name, *parents in map(str.split, listing.splitlines())}
    refs = {}
    for change in source.before(time).changes:
        tip = tips[change.number]
        while updates[tip][0] >= time:
            tip = updates[tip][1][0]
        refs[change_ref(change.number)] = tip
        refs |= {
            change_ref(change.number, patch_set.number): patch_set.commit for patch_set in change.patch_sets
        }
    for branch in mirror.refs("refs/heads"):
        if commit := mirror.text("rev-list", "-1", "--first-parent", f"--before={time - 1} +0000", branch):
            refs[branch] = commit
    (folder / "packed-refs").write_bytes(lines(f"{refs[name]} {name}" for name in sorted(refs)))
    return Repository(folder)
