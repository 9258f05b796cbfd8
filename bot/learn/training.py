"""From histories to a bundle."""

import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from bot.dates import day
from bot.learn.revise import train_revise
from bot.learn.rounds import train_rounds
from bot.source import Source
from models.bundle import Bundle, Manifest, Project, hash_email
from models.errors import UserError
from models.history import Person


def train(
    sources: Sequence[Source],
    *,
    until: int | None = None,
    minutes: float,
    parent: Bundle | None = None,
    personal: bool = True,
) -> Bundle:
    """Learns from what was known before `until`, by default now."""
    now = int(time.time()) + 1
    until = now if until is None else min(until, now)
    if parent and parent.manifest.until > until:
        raise UserError(
            f"The bundle to continue from knows history up to {day(parent.manifest.until)}, which is after "
            f"the cut-off {day(until)}. Choose a later cut-off or an older bundle."
        )
    sources = [source.before(until) for source in sources]
    # The estimator goes first: it is quick, and refuses a history that is too short.
    models = {"rounds": train_rounds(sources, personal=personal, parent=parent)}
    models["revise"] = train_revise(sources, minutes=minutes, parent=parent)
    projects = [Project(source.project, source.repository.roots(), len(source.changes)) for source in sources]
    own = {(project.name, project.roots) for project in projects}
    inherited = [p for p in parent.manifest.projects if (p.name, p.roots) not in own] if parent else []
    salt = secrets.token_hex(16)
    manifest = Manifest(
        created=now,
        until=until,
        projects=(*projects, *(replace(project, inherited=True) for project in inherited)),
        settings={"minutes": minutes, "personal": personal},
        scores={name: model.scores for name, model in models.items()},
        summary=tuple(sentence for model in models.values() for sentence in model.summary),
        salt=salt,
        people={hash_email(email, salt): person for email, person in _people(sources).items()}
        if personal
        else {},
    )
    return Bundle.of(manifest, models)


def _people(sources: Sequence[Source]) -> dict[str, Person]:
    """The account behind each author's email. People upload each other's commits, so the commonest wins."""
    owners: defaultdict[str, Counter[Person]] = defaultdict(Counter)
    for source in sources:
        commits = source.repository.commits(change.patch_sets[0].commit for change in source.changes)
        for change in source.changes:
            if commit := commits.get(change.patch_sets[0].commit):
                owners[commit.author_email.lower()][change.owner] += 1
    return {email: counts.most_common(1)[0][0] for email, counts in owners.items()}
