"""Work on the code of many changes, spread over cores or a cluster, and remembered between runs."""

import hashlib
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Literal

import msgspec
lazy from joblib import Parallel, delayed

from bot.cache import Cache
from bot.git.diffs import load_patches
from bot.git.repository import Repository
from bot.progress import progress
from bot.source import Source
from models.change_code import ChangeCode
from models.history import Change

# What a task sees: all, the first patch set alone, or all but the counts of lines, which are git's slow part.
type View = Literal["all", "first", "uncounted"]

_CHANGES_PER_TASK = 50
_CODE = ("models/**/*.py", "bot/git/*.py", "bot/learn/*.py")

# joblib takes a worker that has imported torch for one that leaks, and replaces it. No work is lost.
warnings.filterwarnings("ignore", "A worker stopped while some jobs")


@dataclass(frozen=True)
class _Batch[T]:
    project: str
    repository: Repository
    task: Callable[[ChangeCode], T]
    view: View

    def __call__(self, changes: Sequence[Change]) -> list[T]:
        return [self.task(code) for code in load_code(self.project, self.repository, changes, self.view)]


def load_code(
    project: str, repository: Repository, changes: Sequence[Change], view: View = "all"
) -> Iterator[ChangeCode]:
    wanted = [change.patch_sets[:1] if view == "first" else change.patch_sets for change in changes]
    commits = dict.fromkeys(p.commit for patch_sets in wanted for p in patch_sets)
    loaded = load_patches(repository, commits, count_lines=view != "uncounted")
    for change, patch_sets in zip(changes, wanted, strict=True):
        # Copies, so that syntax trees are freed after each change.
        patches = {p.number: loaded[p.commit].unread() for p in patch_sets if p.commit in loaded}
        yield ChangeCode(project, change, patches)


def map_changes[T](
    description: str,
    source: Source,
    changes: Sequence[Change],
    task: Callable[[ChangeCode], T],
    *,
    view: View = "all",
) -> list[T]:
    """The task's result for each change."""
    work = _Batch(source.project, source.repository, task, view)
    if len(changes) <= _CHANGES_PER_TASK:
        return work(changes)
    results: list[T] = []
    with progress(description, len(changes)) as report:
        tasks = (delayed(work)(batch) for batch in batched(changes, _CHANGES_PER_TASK, strict=False))
        for done in Parallel(n_jobs=-1, return_as="generator", initializer=_keep_off_the_gpu)(tasks):
            results += done
            report(len(results))
    return results


def _keep_off_the_gpu() -> None:
    """There is a worker for each core, and a CUDA context for each would fill a small card."""
    os.environ["CUDA_VISIBLE_DEVICES"] = ""


def mine[T](
    name: str,
    source: Source,
    changes: Sequence[Change],
    task: Callable[[ChangeCode], T],
    result_type: type[T],
    *,
    view: View = "all",
) -> list[T]:
    """`map_changes` for a task that depends on the change alone, run only on what is new since last time."""
    cache = Cache(source.cache / name.replace(" ", "-"), result_type, _CODE)
    inputs = [
        (source.project, change.before(change.created + 1) if view == "first" else change)
        for change in changes
    ]
    keys = [hashlib.blake2b(msgspec.msgpack.encode(value), digest_size=16).hexdigest() for value in inputs]
    known = cache.read()
    fresh = {key: change for key, change in zip(keys, changes, strict=True) if key not in known}
    mined = map_changes(f"Mining {name} of {source.project}", source, [*fresh.values()], task, view=view)
    found = known | dict(zip(fresh, mined, strict=True))
    if known.keys() != set(keys):
        cache.write({key: found[key] for key in keys})
    return [found[key] for key in keys]
