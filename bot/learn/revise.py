"""Trains all that suggests edits. The latest history is kept from the Transformer, for ranker and gate."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from bot.dates import day
from bot.learn.mining import map_changes
from bot.learn.revise_mining import Lesson, Teacher, learn_lore, teaching_comments, try_beam
from bot.progress import progress
from bot.source import Source
from models.bundle import Bundle, Trained
from models.findings import DEFAULT_PRECISION, Trigger
from models.history import Change
from models.revise.gate import Gate, Trial
from models.revise.lore import Lore
from models.revise.ranker import Ranker, fit_ranker
from models.revise.reviser import LEAST_FOR_RISKY, Ranking, Reviser
from models.revise.screen import Screen, fit_screen
lazy from bot.learn.transformer import train_transformer

_HELD_OUT_SHARE = 0.3
_ENOUGH_COMMENTS, _ENOUGH_CHANGES = 2500, 3000  # Holding out more would only starve the Transformer.
# The most that is read of one project, and of all together. The latest history tells the most.
_COMMENTS, _UPLOADS = (5000, 30_000), (2000, 8000)
_BEAM_TRIALS = 400  # changes
_OCCASIONS: dict[Trigger, str] = {"comment": "Under reviewers' comments", "upload": "On upload"}


def train_revise(sources: Sequence[Source], *, minutes: float, parent: Bundle | None = None) -> Trained:
    split = split_time(sources, parent)
    parent_files = parent.files_of("revise") if parent else None
    transformer = train_transformer(
        [s.before(split) for s in sources], minutes=minutes, parent_files=parent_files
    )
    ranking = train_ranking(sources, split, transformer.files, parent.reviser if parent else None)
    summary = (*transformer.summary, *ranking.summary)
    if split > split_time(sources, None) and not all(
        ranking.scores[trigger]["threshold"] for trigger in _OCCASIONS
    ):
        summary += (
            "The bundle that this one continues knows most of this history, which left little to try "
            "suggestions on. Train without --from to use more of it.",
        )
    return Trained(
        {**transformer.files, **ranking.files},
        {"transformer": transformer.scores, **ranking.scores},
        summary,
    )


def split_time(sources: Sequence[Source], parent: Bundle | None) -> int:
    """Changes begun from then on are held out. None of them may be known to the parent."""
    closed = sorted((c for source in sources for c in source.changes if c.closed), key=lambda c: c.created)
    if not closed:
        return sys.maxsize
    enough = max(len(_latest_with(closed, _ENOUGH_COMMENTS)), _ENOUGH_CHANGES)
    split = closed[-max(min(enough, int(_HELD_OUT_SHARE * len(closed))), 1)].created
    roots = {root for project in parent.manifest.projects for root in project.roots} if parent else set()
    if parent and any(roots.intersection(source.repository.roots()) for source in sources):
        return max(split, parent.manifest.until)
    return split


def train_ranking(
    sources: Sequence[Source], split: int, transformer: Mapping[str, bytes], parent: Reviser | None = None
) -> Trained:
    early_lore, lore = (_lore(sources, time, parent) for time in (split, sys.maxsize))
    parents = parent.ranking.screens if parent else {}

    early = _lessons("Learning from reviews", [source.before(split) for source in sources], 0, early_lore, {})
    screens = _fit_screens(early, parents)
    tried = _beam_trials(sources, split, transformer)
    heard = Gate.of(tried).level(LEAST_FOR_RISKY) is not None
    files = {**transformer, **Ranking(early_lore, screens, {}, heard).files()}
    late = _lessons("Trying suggestions on later reviews", sources, split, early_lore, files)

    rankers: dict[Trigger, Ranker] = {}
    scores: dict[str, Any] = {
        "beam_on_upload": {"used": heard, "offered": len(tried), "made": sum(trial.made for trial in tried)}
    }
    summary = []
    for trigger in _OCCASIONS:
        lists = [lesson.finalists for lesson in late if lesson.trigger == trigger and lesson.finalists]
        rankers[trigger], trials = fit_ranker(lists)
        scores[trigger] = _scores(trigger, rankers[trigger].gate, trials)
        summary.append(_sentence(trigger, scores[trigger], split))
    return Trained(
        Ranking(lore, _fit_screens(early + late, parents), rankers, heard).files(), scores, tuple(summary)
    )


def _lore(sources: Sequence[Source], time: int, parent: Reviser | None) -> dict[str, Lore]:
    """A project with no styles of its own, known or not, gets those of all the others."""
    lore = {source.project: learn_lore(source, time) for source in sources}
    inherited = parent.ranking.lore if parent else {}
    everyone = Lore(
        dict(sum((Counter(own.styles) for own in (*lore.values(), *inherited.values())), Counter[str]()))
    )
    return {name: own for name, own in lore.items() if own.styles} | {"": everyone}


def _beam_trials(sources: Sequence[Source], split: int, transformer: Mapping[str, bytes]) -> list[Trial]:
    task = partial(try_beam, tuple({**transformer, **Ranking({}, {}, {}).files()}.items()))
    trials = []
    for source in sources if transformer else ():
        latest = [c for c in source.changes if c.closed and c.created >= split][
            -_BEAM_TRIALS // len(sources) :
        ]
        found = map_changes(f"Trying the Transformer on {source.project}", source, latest, task)
        trials += [trial for own in found for trial in own]
    return trials


def _lessons(
    description: str, sources: Sequence[Source], since: int, lore: dict[str, Lore], files: Mapping[str, bytes]
) -> list[Lesson]:
    comments, uploads = (min(one, total // len(sources) + 1) for one, total in (_COMMENTS, _UPLOADS))
    lessons = []
    for source in sources:
        closed = [change for change in source.changes if change.closed and change.created >= since]
        uploaded = frozenset(change.number for change in closed[-uploads:])
        commented = {change.number for change in _latest_with(closed, comments) if teaching_comments(change)}
        teacher = Teacher(lore.get(source.project, lore[""]), uploaded, tuple(files.items()))
        chosen = [change for change in closed if change.number in uploaded or change.number in commented]
        lessons += teacher.lessons(f"{description} of {source.project}", source, chosen)
    return lessons


def _latest_with(changes: Sequence[Change], comments: int) -> Sequence[Change]:
    for index in reversed(range(len(changes))):
        if (comments := comments - len(teaching_comments(changes[index]))) <= 0:
            return changes[index:]
    return changes


def _fit_screens(lessons: Sequence[Lesson], parents: Mapping[Trigger, Screen]) -> dict[Trigger, Screen]:
    with progress("Fitting the ranking of suggestions"):
        return {
            trigger: fit_screen(
                [x.outcome for x in lessons if x.trigger == trigger and x.outcome], parents.get(trigger)
            )
            for trigger in _OCCASIONS
        }


def _scores(trigger: Trigger, gate: Gate, trials: Sequence[Trial]) -> dict[str, Any]:
    level = gate.level(DEFAULT_PRECISION[trigger])
    shown = [trial for trial in trials if trial.shown]
    return {
        "offered": len(trials),
        "offered_made": sum(trial.made for trial in trials),
        "shown_by_the_bot": len(shown),
        "shown_made": sum(trial.made for trial in shown),
        "setting": DEFAULT_PRECISION[trigger],
        "threshold": gate.threshold(DEFAULT_PRECISION[trigger]),
        "posted": level.posted if level else 0,
        "made": level.made if level else 0,
        "precision": level and round(level.made / level.posted, 3),
        "least_precision": level and round(level.least_precision, 3),
    }


def _sentence(trigger: Trigger, scores: Mapping[str, Any], split: int) -> str:
    if not scores["offered"]:
        text = "nothing is posted unasked: the latest history holds no Java to try suggestions on"
    elif scores["threshold"] is None:
        text = (
            "nothing is posted unasked: history since {day} cannot show that {setting:.0%} would be made "
            "({offered_made:,} of all {offered:,} suggestions were)"
        )
    else:
        text = (
            "suggestions are posted from a confidence of {threshold:.0%}: in history since {day}, "
            "authors made {made:,} of {posted:,} such edits ({precision:.0%})"
        )
    return f"{_OCCASIONS[trigger]}, {text.format(**scores, day=scores['offered'] and day(split))}."
