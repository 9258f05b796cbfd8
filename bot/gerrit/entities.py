"""The parts of Gerrit's REST entities that roundzero reads."""

from datetime import UTC, datetime

from msgspec import Struct, field


class AccountInfo(Struct, frozen=True):
    """All but the number need the option DETAILED_ACCOUNTS."""

    id: int = field(name="_account_id", default=0)  # 0 for a reviewer known only by email
    name: str = ""
    email: str = ""
    username: str = ""
    inactive: bool = False
    tags: tuple[str, ...] = ()

    @property
    def is_service(self) -> bool:
        return "SERVICE_USER" in self.tags


class RevisionInfo(Struct, frozen=True):
    number: int = field(name="_number")
    kind: str = "REWORK"
    ref: str = ""
    created: str = ""
    uploader: AccountInfo = AccountInfo()


class MessageInfo(Struct, frozen=True):
    id: str
    date: str
    message: str = ""
    author: AccountInfo = AccountInfo()  # number 0 when the server wrote it
    tag: str | None = None
    revision_number: int = field(name="_revision_number", default=0)
    accounts_in_message: tuple[AccountInfo, ...] = ()


class ChangeInfo(Struct, frozen=True, kw_only=True):
    number: int = field(name="_number")
    project: str
    branch: str = ""
    change_id: str = ""
    subject: str = ""
    status: str = "NEW"
    created: str = ""
    updated: str = ""
    owner: AccountInfo = AccountInfo()
    is_private: bool = False
    work_in_progress: bool = False
    revert_of: int | None = None
    hashtags: tuple[str, ...] = ()
    insertions: int = 0
    deletions: int = 0
    meta_rev_id: str | None = None  # the tip of its meta ref
    current_revision: str | None = None
    revisions: dict[str, RevisionInfo] = {}  # by commit
    messages: tuple[MessageInfo, ...] = ()


class CommentRange(Struct, frozen=True):
    start_line: int = 0
    start_character: int = 0
    end_line: int = 0
    end_character: int = 0


class CommentInfo(Struct, frozen=True):
    id: str
    path: str = ""
    patch_set: int = 0
    side: str = "REVISION"
    line: int = 0  # 0 for the whole file
    range: CommentRange | None = None
    in_reply_to: str | None = None
    message: str = ""
    updated: str = ""
    author: AccountInfo = AccountInfo()
    tag: str | None = None
    unresolved: bool = False


def seconds(timestamp: str) -> int:
    """Since the epoch. Gerrit writes UTC with no zone."""
    return int(datetime.fromisoformat(timestamp).replace(tzinfo=UTC).timestamp())
