"""Whether to turn the bot on, in words."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from bot.report.estimate_scores import EstimateScores
from bot.report.suggestion_scores import SuggestionScores
from models.findings import Trigger
from models.numbers import counted, percent

type Tone = Literal["good", "unsure", "bad", "silent"]

FEWEST_CHANGES = 50
FEWEST_POSTS = 20
GENERATED = "This history is generated. Its figures say nothing of how roundzero does on real reviews."
TOPICS: frozendict[Trigger, str] = frozendict(
    {"comment": "Fixes under reviewers' comments", "upload": "Suggestions on upload"}
)
_ESTIMATES = "Estimates of review rounds"
_TOO_FEW = "Too few to judge"


class Finding(Struct, frozen=True):
    topic: str
    tone: Tone
    label: str
    text: str


class Verdict(Struct, frozen=True):
    tone: Tone
    headline: str
    findings: tuple[Finding, ...]


def judge(estimates: EstimateScores | None, suggestions: Mapping[Trigger, SuggestionScores]) -> Verdict:
    findings = (_on_estimates(estimates), *(_on_posts(trigger, s) for trigger, s in suggestions.items()))
    good, unsure, bad = (
        [finding.topic.lower() for finding in findings if finding.tone == tone]
        for tone in ("good", "unsure", "bad")
    )
    if not good:
        if bad:
            return Verdict("bad", "Leave the bot off for now.", findings)
        return Verdict("unsure", "This backtest cannot tell yet. Replay more, or use shadow mode.", findings)
    if bad:
        return Verdict("unsure", f"Turn the bot on, but without {' or '.join(bad)}.", findings)
    if unsure:
        return Verdict("good", f"Turn the bot on, and keep an eye on {' and '.join(unsure)}.", findings)
    parts = "" if len(good) == len(findings) else f" for {' and '.join(good)}"
    return Verdict("good", f"Turn the bot on{parts}.", findings)


def _on_estimates(scores: EstimateScores | None) -> Finding:
    if scores is None:
        return Finding(_ESTIMATES, "unsure", _TOO_FEW, "No change of this span has been merged.")
    if scores.changes < FEWEST_CHANGES:
        text = f"This span has {counted(scores.changes, 'merged change')}; a verdict needs {FEWEST_CHANGES}."
        return Finding(_ESTIMATES, "unsure", _TOO_FEW, text)
    if scores.changes in map(sum, scores.confusion):
        text = f"All {scores.changes:,} merged changes fell in one class, so there was nothing to tell apart."
        return Finding(_ESTIMATES, "unsure", "Nothing to judge", text)
    ours, paper = scores.methods["roundzero"].macro_f1, scores.methods.get("paper")
    rival = f"{paper.macro_f1.value:.2f} for the PMCost paper's method and " if paper else ""
    text = (
        f"{_what_quick_meant(scores.confusion)} Macro-F1 is {ours.value:.2f}, against "
        f"{rival}{scores.blind_guess:.2f} for guessing."
    )
    if ours.low > scores.blind_guess:
        return Finding(_ESTIMATES, "good", "Better than guessing", text)
    if ours.value > scores.blind_guess:
        return Finding(_ESTIMATES, "unsure", "May be chance", text)
    return Finding(_ESTIMATES, "bad", "No better than guessing", text)


def _what_quick_meant(confusion: list[list[int]]) -> str:
    changes, called_quick = sum(map(sum, confusion)), sum(row[0] for row in confusion)
    if called_quick in (0, changes):
        return f"It called {'all' if called_quick else 'none'} of {changes:,} merged changes quick."
    others = changes - called_quick
    quick, rest = percent(confusion[0][0] / called_quick), percent(sum(confusion[0][1:]) / others)
    return (
        f"{quick} of the {counted(called_quick, 'change')} that it called quick merged in one round, "
        f"against {rest} of the other {others:,}."
    )


def _on_posts(trigger: Trigger, scores: SuggestionScores) -> Finding:
    topic, setting, made = TOPICS[trigger], scores.gate.precision, scores.made
    noun = "Java change" if trigger == "upload" else "comment"
    if not scores.posted:
        return Finding(topic, "silent", "Stays silent", _why_silent(trigger, scores) + _promise(scores))
    reach = f"It would have posted on {scores.reached:,} of {counted(scores.occasions, noun)}."
    if made is None:
        return Finding(topic, "unsure", _TOO_FEW, f"{reach} Those changes are all still open.")
    text = (
        f"{reach} Authors made {made.count:,} of {counted(made.of, 'such edit')}: {percent(made.value)} "
        f"({percent(made.low)} to {percent(made.high)}), where the setting asks for {percent(setting)}."
    )
    if made.high < setting:
        return Finding(topic, "bad", "Below the setting", text)
    if made.of < FEWEST_POSTS:
        return Finding(topic, "unsure", _TOO_FEW, text)
    if made.value < setting:
        return Finding(topic, "unsure", "Under the setting, within chance", text)
    return Finding(topic, "good", "Meets the setting", text)


def _why_silent(trigger: Trigger, scores: SuggestionScores) -> str:
    if not scores.occasions:
        return "No change touched Java." if trigger == "upload" else "No reviewer commented on a Java file."
    if scores.gate.threshold is None:
        return (
            f"The history it learned from could not show that authors make {percent(scores.gate.precision)} "
            "of these, so it posts none unasked."
        )
    return (
        f"The gate asks for {percent(scores.gate.threshold)} confidence, and nothing would have been posted."
    )


def _promise(scores: SuggestionScores) -> str:
    rates = [point.made for point in scores.curve if point.made.of >= FEWEST_POSTS]
    if not (enough := [made for made in rates if made.low >= scores.gate.precision]):
        return ""
    best = enough[-1]
    return (
        f" Yet authors made {best.count:,} of its {best.of:,} best here, so training on this span may help."
    )
