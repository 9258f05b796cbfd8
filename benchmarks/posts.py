"""What the bot would have posted on one change, with every source of candidates and without each."""

from dataclasses import replace
from typing import NamedTuple

import msgspec

from bot.learn.replay import events
from bot.policy import Policy, Shown, skip_reason
from bot.review import DEFAULT_CANDIDATES, MAX_JAVA_FILES
from models.bundle import Bundle
from models.change_code import ChangeCode
from models.findings import Suggestion, Trigger
from models.revise.made import made
from models.revise.proposers import PROPOSERS, beam
from models.revise.requests import as_of_comment
from models.revise.reviser import best_apart
from models.revise.site import comment_site, upload_sites

ALL = ""
SOURCES = (*PROPOSERS, beam.SOURCE)


class Post(msgspec.Struct):
    project: str
    change: int
    commit: str
    trigger: Trigger
    comment: str | None
    suggestion: Suggestion
    made: bool
    without: str  # the source that was left out, if any


class Replayed(NamedTuple):
    posts: list[Post]
    touches_java: bool


def replay_posts(bundle: Bundle, code: ChangeCode) -> Replayed:
    """Ranks once for each event. Leaving a source out drops its edits, under the same ranker and gate."""
    reviser, policy = bundle.reviser, Policy(bundle.reviser.threshold)
    lore = reviser.ranking.lore_of(code.project)
    shown: dict[str, list[Shown]] = {without: [] for without in (ALL, *SOURCES)}
    posts, verdicts = [], {}
    for _, patch_set, comment in sorted(events(code.change), key=lambda event: event.time):
        if patch_set.number not in code.patches or skip_reason(upload := code.upload(patch_set)):
            continue
        if comment:
            site = comment_site(as_of_comment(upload, code.change, comment), comment, lore)
            sites = [site] if site and policy.wants(upload, comment.path) else []
        elif len(upload.patch.java) <= MAX_JAVA_FILES:
            wanted = {path: file for path, file in upload.patch.java.items() if policy.wants(upload, path)}
            sites = upload_sites(replace(upload, patch=replace(upload.patch, java=wanted)), lore)
        else:
            continue
        trigger: Trigger = "comment" if comment else "upload"
        ranked = reviser.rank(sites, DEFAULT_CANDIDATES)
        for without, earlier in shown.items():
            best = best_apart(
                (s for s in ranked if s.source != without), 1 if comment else DEFAULT_CANDIDATES
            )
            for chosen in policy.choose(upload, trigger, best, earlier):
                earlier.append(Shown(patch_set.number, chosen))
                suggestion = msgspec.structs.replace(chosen, alternatives=())
                if (key := (patch_set.number, suggestion)) not in verdicts:
                    verdicts[key] = bool(made(code, *key))
                where = (code.project, code.change.number, patch_set.commit)
                posts.append(
                    Post(
                        *where,
                        trigger,
                        comment.message if comment else None,
                        suggestion,
                        verdicts[key],
                        without,
                    )
                )
    return Replayed(posts, any(patch.java for patch in code.patches.values()))
