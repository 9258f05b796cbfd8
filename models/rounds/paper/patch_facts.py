"""What the paper takes from a first patch set: metadata, change types and the words of the message."""

import re
from collections import Counter
from datetime import UTC, datetime
from functools import lru_cache

import snowballstemmer

from models.history import Record
from models.java.change_types import CHANGE_TYPES, change_types
from models.patch import Patch
from models.rounds.facts import Mark, mark, prose
from models.rounds.features import Features

LEVELS = 13
MAX_JAVA_FILES = 5  # The most changed ones are parsed.
_MAX_NAMES = 50  # of one level
_MAX_WORDS = 200
_STEMMER = snowballstemmer.stemmer("english")


class PatchFacts(Record, frozen=True):
    message_length: int
    utc_offset: int
    level_sizes: tuple[int, ...]  # Level 0 is the files, level 1 their folders, and so on upwards.
    names: tuple[tuple[Mark, ...], ...]  # by level
    change_types: dict[str, int]
    changed_share: float
    stems: tuple[str, ...]

    def features(self, uploaded: int) -> Features:
        local = datetime.fromtimestamp(uploaded + self.utc_offset, UTC)
        return {
            "metadata.message_length": self.message_length,
            "metadata.hour": local.hour,
            "metadata.day": local.day,
            **{f"metadata.level_{level}": size for level, size in enumerate(self.level_sizes)},
            **{f"code.{kind}": self.change_types.get(kind, 0) for kind in CHANGE_TYPES},
            "code.changed_share": self.changed_share,
        }


def patch_facts_of(patch: Patch) -> PatchFacts:
    paths = [file.path.split("/")[::-1] for file in patch.files]
    levels = [sorted({parts[level] for parts in paths if level < len(parts)}) for level in range(LEVELS)]
    edited = (file for file in patch.files if file.path in patch.java and file.added + file.deleted)
    kinds: Counter[str] = Counter()
    changed = lines = 0
    for file in sorted(edited, key=lambda file: -file.added - file.deleted)[:MAX_JAVA_FILES]:
        kinds += change_types(java := patch.java[file.path])
        changed += file.added + file.deleted
        lines += java.after.source.count(b"\n") + file.deleted
    text = prose(patch.commit.message)
    words = (word for word in re.findall(r"[^\W\d_]+", text.lower())[:_MAX_WORDS] if len(set(word)) > 1)
    return PatchFacts(
        len(text.split()),
        patch.commit.utc_offset,
        tuple(map(len, levels)),
        tuple(tuple(map(mark, names[:_MAX_NAMES])) for names in levels),
        dict(kinds),
        changed / max(lines, changed, 1),
        tuple(map(_stem, words)),
    )


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    return str(_STEMMER.stemWord(word))
