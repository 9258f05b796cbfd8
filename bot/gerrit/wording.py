"""What the bot writes, in Gerrit's Markdown. `posted.py` reads it back."""

import re
import textwrap
from collections.abc import Sequence

from models.findings import Estimate, Reason, Suggestion
from models.numbers import counted
from models.rounds.wording import chances, headline

MAX_COMMENT_BYTES = 15_000  # Gerrit's 16,384 UTF-16 units also count the path, the tag and ids.
MAX_ALTERNATIVES = 3
MAX_NOTICES = 3
_MAX_PROSE = 300

# These phrases tell later what a post was for.
ANSWER = "As requested: "
ONE_CLICK = " to apply in one click."
REVIEWED_BY = "Reviewed these files before: "

HELP = f"""{ANSWER}these are the commands, each on a line of its own.

* `/roundzero suggest` shows the best suggestions, however unsure.
* `/roundzero stop` silences this change, and `/roundzero start` undoes that.
* `/roundzero optout` silences all your changes, and `/roundzero optin` undoes that."""
_FOOTER = "Reply `/roundzero suggest` for {}suggestions, or `/roundzero stop` to silence this change."
_CONFIDENCE = "Confidence is the chance that an author here would make the edit."
_CODE_OR_MARK = re.compile(r"(?<!`)`[^`]+`(?!`)|([\\`*_\[\]~|])")


def escape(text: str) -> str:
    """One line in which only `code` is markup. Gerrit itself escapes HTML."""
    line = textwrap.shorten(text, _MAX_PROSE, placeholder="…").replace("<GERRIT_ACCOUNT", "< GERRIT_ACCOUNT")
    return _CODE_OR_MARK.sub(lambda found: f"\\{found[1]}" if found[1] else found[0], line)


def estimate_text(estimate: Estimate, reviewers: Sequence[int] = ()) -> str:
    """Gerrit shows each account number as that person's name."""
    people = ", ".join(f"<GERRIT_ACCOUNT_{number}>" for number in reviewers)
    return _paragraphs(
        f"**{headline(estimate)}**",
        f"Chances: {chances(estimate)}",
        "\n".join(map(_reason, estimate.reasons)),
        people and REVIEWED_BY + people,
    )


def review_text(estimate: str, notices: Sequence[str], has_more: bool, suggestions: int) -> str:
    """The message of an unasked review. `estimate` is empty after the first.

    It invites a request only where there was something to suggest.
    """
    if not estimate and not suggestions:
        return ""
    found = counted(suggestions, "suggestion") + ONE_CLICK if suggestions else ""
    footer = _FOOTER.format("more " if suggestions else "") if estimate and (has_more or suggestions) else ""
    return _paragraphs(estimate, _notices(notices), f"{found} {footer}".strip())


def answer_text(estimate: str, notices: Sequence[str], earlier: int, suggestions: int) -> str:
    """The message that answers `/roundzero suggest`, after `earlier` suggestions on that patch set."""
    if suggestions:
        found = f"{counted(suggestions, 'suggestion')}. {_CONFIDENCE}"
    else:
        found = f"no suggestions for this patch set{f' beyond the {earlier} above' if earlier else ''}."
    return _paragraphs(ANSWER + found, _notices(notices), estimate)


def suggestion_text(suggestion: Suggestion, precedent_url: str | None = None, *, others: bool = False) -> str:
    """With `others`, the other candidates follow as plain code: a comment can hold only one fix."""
    link = f" · [similar review]({precedent_url})" if precedent_url else ""
    text = _paragraphs(
        escape(suggestion.why) or "Suggested edit.",
        f"```suggestion\n{suggestion.replacement}```",
        f"Confidence {_percent(suggestion.confidence)}{link}",
    )
    heading = "Other candidates:"
    for other in suggestion.alternatives[:MAX_ALTERNATIVES] if others else ():
        longer = _paragraphs(text, heading, _alternative(other))
        if "```" not in other.replacement and len(longer.encode()) <= MAX_COMMENT_BYTES:
            text, heading = longer, ""
    return text


def _alternative(other: Suggestion) -> str:
    one_line = other.start_line == other.end_line
    lines = f"line {other.start_line}" if one_line else f"lines {other.start_line} to {other.end_line}"
    if not other.replacement.strip():
        return f"Delete {lines} ({_percent(other.confidence)})."
    code = textwrap.dedent(other.replacement)
    return f"For {lines} ({_percent(other.confidence)}):\n\n```java\n{code}```"


def _reason(reason: Reason) -> str:
    advice = f" *{escape(reason.advice)}*" if reason.advice else ""
    return f"* {'More' if reason.weight > 0 else 'Fewer'} rounds: {escape(reason.text)}.{advice}"


def _notices(notices: Sequence[str]) -> str:
    more = len(notices) - MAX_NOTICES
    return " ".join([*map(escape, notices[:MAX_NOTICES]), *[f"Skipped {more:,} more."] * (more > 0)])


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{min(share, 0.99):.0%}"


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
