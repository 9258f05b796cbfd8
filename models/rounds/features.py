"""The default model's features: one path for training, replay and live estimates."""

import math
from collections.abc import Iterable
from statistics import fmean

from msgspec.structs import asdict

from models.rounds.episode import Merge
from models.rounds.past import PROJECT
from models.rounds.surroundings import Surroundings, distinct

type Features = dict[str, float]  # by "topic.name"; a reason speaks for a whole topic

PERSONAL_TOPICS = ("experience", "record", "reviewers")
_DAY = 86_400
_LONG_AGO = 2000  # days
_MAIN_BRANCH_SHARE = 0.8
_SHAPE_TOPICS = {
    "message_words": "message",
    "subject_length": "subject",
    "names_ticket": "subject",
    "says_draft": "draft",
    "says_feature": "subject",
    "says_upkeep": "subject",
}


def topic_of(feature: str) -> str:
    return feature.partition(".")[0]


def features_of(around: Surroundings) -> Features:
    usual = _mean((merge.surplus for merge in around.recent), 0, 5)
    shape = asdict(around.facts.shape)
    return (
        {f"{_SHAPE_TOPICS.get(name, 'size')}.{name}": value for name, value in shape.items()}
        | _upload(around)
        | _stack(around)
        | _project(around, usual)
        | _files(around, usual)
        | _people(around, usual)
    )


def _upload(around: Surroundings) -> Features:
    episode, original = around.episode, around.original
    # A local commit has no branch yet.
    branches = [e.branch == episode.branch for e in around.now.uploads(PROJECT, 100) if episode.branch]
    return {
        "draft.work_in_progress": episode.draft,
        "revert.reverts": episode.reverts,
        "copy.copied": episode.copied or original is not None,
        "copy.of_merged": original is not None and original.status_before(around.now.time) == "merged",
        "branch.share": _mean(branches, _MAIN_BRANCH_SHARE, 1),
    }


def _stack(around: Surroundings) -> Features:
    below, parent, time = around.below, around.parent, around.now.time
    return {
        "stack.depth": len(below),
        "stack.rounds": max(map(around.rounds_so_far, below), default=0),
        "stack.lines": sum(e.facts.shape.code_added for e in below),
        "stack.days": (time - min(e.time for e in below)) / _DAY if below else 0,
        "stack.parent_rounds": around.rounds_so_far(parent) if parent else 1,
        "stack.parent_days": (time - parent.time) / _DAY if parent else -1,
    }


def _project(around: Surroundings, usual: float) -> Features:
    latest = around.now.uploads(PROJECT, 15)
    words = [_lean(around.now.merges(("word", word), 30), usual, 8) for word in around.facts.words] or [0]
    return {
        "project.rounds": usual,
        "project.lately": _lean(around.recent[-25:], usual, 5),
        "project.so_far": _mean((math.log(around.rounds_so_far(e)) for e in latest), 0, 1),
        "subject.rounds": fmean(words),
        "subject.most_rounds": max(words),
        "subject.verb_rounds": words[0],
    }


def _files(around: Surroundings, usual: float) -> Features:
    now, files, merges, latest = around.now, set(around.facts.files), around.on_files, around.latest_on_files
    folders = distinct(now.merges(("folder", folder), 20) for folder in around.facts.folders)
    theirs = (now.episode(merge).facts.files for merge in merges)
    likeness = [(len(files.intersection(other)) / len(files.union(other))) ** 2 for other in theirs]
    alike = math.sumprod(likeness, [merge.surplus - usual for merge in merges]) / (sum(likeness) + 0.5)
    return {
        "files.rounds": _lean(merges, usual, 5),
        "files.folder_rounds": _lean(folders, usual, 5),
        "files.similar_rounds": alike,
        "files.comments": _mean((math.log1p(merge.comments) for merge in merges), 0.3, 2),
        "activity.changes": fmean(map(len, around.file_histories)) if files else 0,
        "activity.idle_days": (now.time - max(e.time for e in latest)) / _DAY if latest else _LONG_AGO,
        "rivals.open": len(around.rivals),
        "rivals.rounds": max(map(around.rounds_so_far, around.rivals), default=0),
    }


def _people(around: Surroundings, usual: float) -> Features:
    """The owner's record counts only as far as there is one: a newcomer gets the project's."""
    now, owner = around.now, around.episode.owner
    merges, uploads = now.merges(("owner", owner)), now.uploads(("owner", owner), 20)
    own = [now.merges(("owner's file", owner, file), 5) for file in around.facts.files]
    still_open = [math.log(around.rounds_so_far(e)) for e in uploads if around.is_open(e)]
    reviewed = [_lean(now.merges(("reviewer", person), 30), usual, 5) for person in around.stand_ins]
    return {
        "experience.merges": len(merges),
        "experience.reviews": len(now.merges(("reviewer", owner), 500)),
        "experience.share": sum(now.episode(m).owner == owner for m in around.recent[-100:]) if owner else 0,
        "experience.idle_days": (now.time - uploads[-1].time) / _DAY if uploads else _LONG_AGO,
        "experience.known_files": fmean(map(bool, own)) if own else 0,
        "record.rounds": _lean(merges[-100:], usual, 4),
        "record.lately": _lean(merges[-8:], usual, 3),
        "record.on_files": _lean(distinct(own), usual, 3),
        "record.quick": _mean((merge.rounds == 1 for merge in merges[-40:]), 0.5, 3),
        "record.comments": _mean((math.log1p(merge.comments) for merge in merges[-40:]), 0.7, 2),
        "record.unreviewed": _mean((not merge.reviewers for merge in merges[-40:]), 0, 1),
        "record.wait": _mean((math.log(600 + merge.seconds) for merge in merges[-15:]), 12, 1),
        "record.open": len(still_open),
        "record.open_rounds": _mean(still_open, 0, 1),
        "record.so_far": _mean((math.log(around.rounds_so_far(e)) for e in uploads[-5:]), 0.3, 1),
        "record.abandoned": _mean((e.status_before(now.time) == "abandoned" for e in uploads), 0.1, 2),
        "record.same_push": sum(now.time - e.time < 60 for e in uploads),
        "reviewers.invited": len(around.episode.invited),
        "reviewers.known": len(reviewed),
        "reviewers.rounds": fmean(reviewed or [0]),
    }


def _lean(merges: Iterable[Merge], usual: float, doubt: float) -> float:
    """How much longer than usual these took, for their size."""
    return _mean((merge.surplus for merge in merges), usual, doubt) - usual


def _mean(values: Iterable[float], prior: float, doubt: float) -> float:
    """Drawn towards the prior, as if that had been seen `doubt` times."""
    seen = list(values)
    return (sum(seen) + prior * doubt) / (len(seen) + doubt)
