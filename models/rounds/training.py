"""From projects' histories to the stored estimator, with its scores on held-out changes."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from models.bundle import Trained
from models.errors import UserError
from models.rounds import metrics
from models.rounds.estimator import MODELS, Models, Summary, summary_file
from models.rounds.examples import Examples
from models.rounds.features import PERSONAL_TOPICS, features_of, topic_of
from models.rounds.fitting import fit_model
from models.rounds.model import Model
from models.rounds.past import Past
from models.rounds.reasons import by_topic, label
from models.rounds.surroundings import Surroundings

LEAST_CHANGES = 20
MAX_EXAMPLES = 20_000  # a project's latest
_EXAMPLES = "examples.msgpack"
_EXAMPLES_PASSED_ON = 10_000
_HELD_OUT = 0.2
_LEAST_HELD_OUT = 30
_ROWS_FOR_TOP_FEATURES = 300


class _Stored(Struct):
    """Examples that a later training can start from: numbers only."""

    project: str
    features: list[str]
    rows: bytes
    outcomes: list[list[int]]


def examples_of(project: str, past: Past) -> Examples | None:
    merged = past.merged()[-MAX_EXAMPLES:]
    described = (
        (features_of(Surroundings(e, past)), merge.rounds, e.time, merge.time) for e, merge in merged
    )
    return Examples.of(project, described) if merged else None


def impersonal(examples: Examples) -> Examples:
    return examples.only([name for name in examples.features if topic_of(name) not in PERSONAL_TOPICS])


def inherited_examples(files: Mapping[str, bytes], but: Collection[str | None]) -> list[Examples]:
    return [
        Examples(s.project, s.features, _floats(s.rows).reshape(-1, len(s.features)), *np.array(s.outcomes))
        for s in msgspec.msgpack.decode(files[_EXAMPLES], type=list[_Stored])
        if s.project not in but
    ]


def train_estimator(pasts: Mapping[str, Past], inherited: Sequence[Examples], *, personal: bool) -> Trained:
    own = [examples for project, past in pasts.items() if (examples := examples_of(project, past))]
    projects = [*own, *inherited]
    if (count := sum(map(len, projects))) < LEAST_CHANGES:
        raise UserError(
            f"Too little review history: {count} merged changes, and {LEAST_CHANGES} are needed. "
            "Add another project's history as a source, or continue from a bundle with --from."
        )
    if not personal:
        projects = [*map(impersonal, projects)]
    models = _fit(projects)
    classes = np.bincount(np.concat([p.classes for p in projects]), minlength=3).tolist()
    held_out = _held_out(projects[: len(own)], projects[len(own) :])
    top_features = _top_features(models.personal or models.impersonal, projects)
    files = {
        MODELS: models,
        _EXAMPLES: [_stored(p[-(_EXAMPLES_PASSED_ON // len(projects)) :]) for p in projects],
    }
    files |= {summary_file(project): _summary(past) for project, past in pasts.items() if past.episodes}
    return Trained(
        {name: msgspec.msgpack.encode(value) for name, value in files.items()},
        {"changes": count, "classes": classes, "top_features": top_features, "held_out": held_out},
        _sentences(classes, held_out),
    )


def _fit(projects: Sequence[Examples]) -> Models:
    with_people = [p for p in projects if any(topic_of(name) in PERSONAL_TOPICS for name in p.features)]
    enough = sum(map(len, with_people)) >= LEAST_CHANGES
    return Models(fit_model([*map(impersonal, projects)]), fit_model(with_people) if enough else None)


def _held_out(own: Sequence[Examples], inherited: Sequence[Examples]) -> dict[str, float] | None:
    """The whole fit again, on what closed before the latest fifth of the changes began."""
    times = sorted(time for project in own for time in project.created.tolist())
    if _HELD_OUT * len(times) < _LEAST_HELD_OUT:
        return None
    cut = times[int((1 - _HELD_OUT) * len(times))]
    earlier = [known for project in (*own, *inherited) if (known := project.closed_before(cut))]
    if sum(map(len, earlier)) < LEAST_CHANGES:
        return None
    tests = [later for project in own if (later := project[project.created >= cut])]
    models, truth = _fit(earlier), np.concat([test.classes for test in tests])
    probabilities, chosen = _predict(models.personal or models.impersonal, tests)
    majority = np.bincount(np.concat([p.classes for p in earlier])).argmax()
    return {
        "changes": len(truth),
        "macro_f1": metrics.macro_f1(truth, chosen),
        "accuracy": metrics.accuracy(truth, chosen),
        "log_loss": metrics.log_loss(truth, probabilities),
        "calibration_error": metrics.calibration_error(truth, probabilities),
        "majority_macro_f1": metrics.macro_f1(truth, np.full_like(truth, majority)),
        "impersonal_macro_f1": metrics.macro_f1(truth, _predict(models.impersonal, tests)[1]),
    }


def _predict(model: Model, tests: Sequence[Examples]) -> tuple[metrics.Floats, metrics.Ints]:
    answers = [model.predict(test.project, test.only(model.features).rows) for test in tests]
    return np.concat([answer[0] for answer in answers]), np.concat([answer[1] for answer in answers])


def _top_features(model: Model, projects: Sequence[Examples]) -> list[dict[str, Any]]:
    """Each topic's share of the attributions on the latest changes."""
    usable = [p.only(model.features) for p in projects if set(model.features) <= set(p.features)]
    latest = (
        (p.project, row) for p in usable for row in p.rows[-(_ROWS_FOR_TOP_FEATURES // len(usable)) - 1 :]
    )
    weights = [by_topic(model.features, model.attributions(project, row)) for project, row in latest]
    totals = {topic: float(sum(abs(weight[topic]) for weight in weights)) for topic in weights[0]}
    return [
        {"feature": topic, "label": label(topic), "share": total / sum(totals.values())}
        for topic, total in sorted(totals.items(), key=lambda item: -item[1])
        if total > 1e-9
    ]


def _sentences(classes: list[int], held_out: dict[str, float] | None) -> tuple[str, ...]:
    learned = (
        "Rounds: learned from {:,} merged changes ({:,} took 1 round, {:,} took 2 to 6, {:,} took more)."
    )
    if held_out is None:
        verdict = "There are too few of your own to test the estimates on, so take them as rough."
    else:
        verdict = (
            f"On the latest {held_out['changes']:,}, held out, macro-F1 is {held_out['macro_f1']:.2f}; "
            f"always naming the commonest class scores {held_out['majority_macro_f1']:.2f}."
        )
    return (f"{learned.format(sum(classes), *classes)} {verdict}",)


def _summary(past: Past) -> Summary:
    ends = 1 + max(time for e in past.episodes.values() for time in (*e.reworks, *(s.at for s in e.statuses)))
    return Summary(ends, past.summary(ends))


def _stored(examples: Examples) -> _Stored:
    outcomes = [column.tolist() for column in (examples.rounds, examples.created, examples.closed)]
    return _Stored(examples.project, examples.features, examples.rows.astype("<f4").tobytes(), outcomes)


def _floats(data: bytes) -> metrics.Floats:
    return np.frombuffer(data, "<f4").astype(float)
