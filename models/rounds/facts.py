"""What a commit says about itself, in any language. It takes no parsing, so it is quick to mine."""

import hashlib
import math
import re
from collections.abc import Iterable

from models.history import Record
from models.patch import FileChange, Patch

type Mark = int  # a hash that stands for a path, word or id, so that a bundle need not hold the text

MAX_FILES = 12  # the most changed ones stand for all in the history of files
_MAX_FOLDERS = 4
_MAX_WORDS = 8

_TEST = re.compile(r"(?i:(^|[/._-])(tests?|tst|javatests|testing|spec)([/._-]|$))|(Tests?|IT)\.\w+$")
_DOCS = re.compile(r"(?i)\.(md|rst|txt|adoc|asciidoc)$|(^|/)(docs?|documentation)/")
_CODE = re.compile(
    r"\.(java|kt|scala|groovy|xtend|py|go|rs|c|cc|cpp|cxx|h|hpp|m|cs|swift|dart|[jt]sx?|rb|php|pl|sh|erl|lua)$"
)
_FOOTER = re.compile(
    r"(?m)^(?:[A-Z]\w*(?:-\w+)+|Bug|Issue|JIRA|CQ|Fixes|Closes): .*$|^\(cherry picked from .*$"
)
_TICKET = re.compile(r"(?i:\b(?:bug|issue|jira|fixes|closes)\b[\s:#=-]*\S*\d)|\b[A-Z]{3,}-\d{2,}\b")
_DRAFT = re.compile(r"(?i)\b(wip|rfc|draft|poc|dnm|do not (merge|submit|review))\b")
_FEATURE = re.compile(r"(?i)\b(add|adds|added|adding|implement\w*|introduc\w+|support|new|allow|initial)\b")
_UPKEEP = re.compile(
    r"(?i)\b(bump|upgrade|update|prepare|release|typos?|unused|warnings?|javadocs?|revert)\b"
)


class Shape(Record, frozen=True):
    """Each field is a feature."""

    files: float
    new_files: float
    removed_files: float
    folders: float
    modules: float
    lines_added: float
    lines_deleted: float
    code_files: float
    code_added: float
    code_growth: float
    test_added: float
    docs_added: float
    other_added: float
    new_file_lines: float
    spread: float
    merge: float
    # A message that is not written yet is taken to be a plain one.
    message_words: float = 25
    subject_length: float = 50
    names_ticket: float = 0
    says_draft: float = 0
    says_feature: float = 0
    says_upkeep: float = 0


class Facts(Record, frozen=True):
    shape: Shape
    parent: Mark
    files: tuple[Mark, ...]
    folders: tuple[Mark, ...]
    words: tuple[Mark, ...]  # of the subject


def mark(text: str) -> Mark:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=6).digest())


def prose(message: str) -> str:
    """A commit message without its footers."""
    subject, _, body = message.strip().partition("\n")
    return f"{subject}\n{_FOOTER.sub('', body)}"


def facts_of(patch: Patch) -> Facts:
    commit = patch.commit
    subject = commit.message.strip().partition("\n")[0]
    files = sorted(patch.files, key=lambda file: (-file.added - file.deleted, file.path))
    return Facts(
        Shape(**_size(files), merge=int(len(commit.parents) > 1), **_wording(subject, commit.message)),
        mark(commit.parents[0] if commit.parents else ""),
        _marks((file.old_path for file in files), MAX_FILES),
        _marks((_folder(file) for file in files), _MAX_FOLDERS),
        _marks((word[:6] for word in re.findall(r"[^\W\d_]{3,}", subject.lower())), _MAX_WORDS),
    )


def _size(files: list[FileChange]) -> dict[str, float]:
    tests = {file.path for file in files if _TEST.search(file.path)}
    code = [file for file in files if file.path not in tests and _CODE.search(file.path)]
    docs = [file for file in files if file.path not in tests and _DOCS.search(file.path)]
    docs = [file for file in docs if not _CODE.search(file.path)]
    new = [file for file in files if not file.old_blob]
    added, deleted = _added(files), sum(file.deleted for file in files)
    test_added = _added(file for file in files if file.path in tests)
    shares = [lines / (added + deleted) for file in files if (lines := file.added + file.deleted)]
    return {
        "files": len(files),
        "new_files": len(new),
        "removed_files": sum(not file.new_blob for file in files),
        "folders": len({_folder(file) for file in files}),
        "modules": len({_folder(file).partition("/")[0] for file in files}),
        "lines_added": added,
        "lines_deleted": deleted,
        "code_files": len(code),
        "code_added": _added(code),
        "code_growth": _added(code) - sum(file.deleted for file in code),
        "test_added": test_added,
        "docs_added": _added(docs),
        "other_added": added - _added(code) - test_added - _added(docs),
        "new_file_lines": _added(new),
        "spread": -sum(share * math.log2(share) for share in shares),
    }


def _wording(subject: str, message: str) -> dict[str, float]:
    if not subject:
        return {}
    return {
        "message_words": len(prose(message).split()),
        "subject_length": len(subject),
        "names_ticket": float(bool(_TICKET.search(message))),
        "says_draft": float(bool(_DRAFT.search(subject))),
        "says_feature": float(bool(_FEATURE.search(subject))),
        "says_upkeep": float(bool(_UPKEEP.search(subject))),
    }


def _added(files: Iterable[FileChange]) -> int:
    return sum(file.added for file in files)


def _folder(file: FileChange) -> str:
    return file.path.rpartition("/")[0]


def _marks(texts: Iterable[str], limit: int) -> tuple[Mark, ...]:
    return tuple(map(mark, list(dict.fromkeys(texts))[:limit]))
