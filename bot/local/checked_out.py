"""Which commit of a clone is a change on Gerrit."""

from bot.gerrit.entities import ChangeInfo
from bot.git.repository import Repository
from models.errors import UserError


def local_commit(clone: Repository, change: ChangeInfo) -> str:
    """The same lines can stand on another branch, where the fixes do not belong."""
    by_footer = ("rev-list", "-1", "--fixed-strings", f"--grep=Change-Id: {change.change_id}", "HEAD", "--")
    if commit := clone.text(*by_footer):
        return commit
    # Some sites ask for no Change-Id.
    for commit in clone.commits(change.revisions):
        if not clone.text("rev-list", "-1", commit, "^HEAD", "--"):
            return commit
    newest = max(change.revisions.values(), key=lambda revision: revision.number)
    raise UserError(
        f"Change {change.number} is not checked out here. Switch to its branch, or run "
        f"`git fetch origin {newest.ref} && git switch --detach FETCH_HEAD`."
    )
