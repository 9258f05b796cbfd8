"""The estimate of review rounds for an upload."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from models.errors import UserError
from models.findings import ROUNDS, Estimate
from models.patch import Upload
from models.rounds.episode import Episode
from models.rounds.facts import facts_of, mark
from models.rounds.features import features_of
from models.rounds.model import Model
from models.rounds.passed import after_rounds
from models.rounds.past import Past
from models.rounds.reasons import by_topic, reasons_for
from models.rounds.surroundings import Surroundings

MODELS = "models.msgpack"
_CHANGE_ID = re.compile(r"(?m)^Change-Id: (\w+)\s*$")


class Models(Struct, frozen=True):
    impersonal: Model  # also for an owner who is not known
    personal: Model | None


class Summary(Struct, frozen=True):
    """The end of a project's history, for estimates offline."""

    ends: int
    episodes: list[Episode]


def summary_file(project: str) -> str:
    return f"past-{mark(project):x}.msgpack"


@dataclass(frozen=True)
class Estimator:
    models: Models
    files: Mapping[str, bytes] = field(repr=False)
    _pasts: dict[str, Past] = field(default_factory=dict)

    @classmethod
    def load(cls, files: Mapping[str, bytes]) -> Self:
        try:
            return cls(msgspec.msgpack.decode(files[MODELS], type=Models), files)
        except (KeyError, msgspec.DecodeError) as error:
            raise UserError("The bundle holds no readable model of review rounds. Train it again.") from error

    @property
    def personal(self) -> bool:
        return self.models.personal is not None

    def past(self, project: str) -> Past:
        """The bundle's summary of a project's history. It is empty for a project that it never saw."""
        if project not in self._pasts and (stored := self.files.get(summary_file(project))):
            summary = msgspec.msgpack.decode(stored, type=Summary)
            self._pasts[project] = Past(summary.ends).updated(summary.episodes)
        return self._pasts.get(project) or Past()

    def estimate(self, upload: Upload, past: Past | None = None) -> Estimate:
        """From the first patch set where `past` holds it, else from this one."""
        past = past or self.past(upload.project)
        episode = _episode(upload, past)
        estimate = self.explain(upload.project, Surroundings(episode, past))
        if upload.change is None or upload.change.rounds == 1:
            return estimate
        if episode.facts != facts_of(upload.patch):
            reasons = (
                replace(r, text=f"in the first patch set, {r.text}", advice=None)
                if r.feature in ("size", "message", "subject", "stack", "rivals")
                else r
                for r in estimate.reasons
            )
            estimate = replace(estimate, reasons=tuple(reasons))
        return after_rounds(estimate, upload.change.rounds)

    def explain(self, project: str, around: Surroundings, *, personal: bool = True) -> Estimate:
        """The estimate for a first patch set."""
        knows_owner = personal and around.episode.owner and around.recent
        model = (self.models.personal if knows_owner else None) or self.models.impersonal
        features = features_of(around)
        if not features.keys() >= set(model.features):
            raise UserError("The bundle was trained by another version of roundzero. Train it again.")
        row = np.array([features[name] for name in model.features], float)
        probabilities, classes = model.predict(project, row[None])
        one, few, many = probabilities[0].tolist()
        weights = by_topic(model.features, model.attributions(project, row).tolist())
        reasons = reasons_for(around, features, weights, quick=classes[0] == 0)
        return Estimate(ROUNDS[classes[0]], (one, few, many), reasons)


def _episode(upload: Upload, past: Past) -> Episode:
    facts = facts_of(upload.patch)
    if upload.change:
        known = past.episodes.get(upload.change.number)
        return Episode.of(upload.change, known.facts if known else facts)
    # A local commit that was uploaded before must not be taken for its own rival or precedent.
    now = past.at(2**62)
    known = now.holder(mark(upload.patch.commit.id))
    for change_id in _CHANGE_ID.findall(upload.patch.commit.message):
        same = now.uploads(("id", mark(change_id)))
        known = known or next((e for e in same if e.status_before(now.time) == "new"), None)
    return replace(known, facts=facts) if known else Episode(facts, upload.owner, upload.created)
