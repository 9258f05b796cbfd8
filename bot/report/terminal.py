"""A review for a person at a terminal."""

import re
from difflib import SequenceMatcher

from rich.console import Console
from rich.text import Text

from models.findings import Estimate, Review, Suggestion
from models.numbers import counted
from models.rounds.wording import chances, headline

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """One line that cannot steer a terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def show_review(console: Console, title: str, review: Review) -> None:
    console.print(Text(plain(title), "bold"))
    for suggestion in review.suggestions:
        console.print()
        show_suggestion(console, suggestion)
    count = len(review.methods)
    if not review.suggestions:
        methods = f" for {counted(count, 'changed Java method')}" if count else ": no Java method changed"
        console.print(f"\nNo suggestions{methods}.")
    if review.estimate:
        console.print()
        _show_estimate(console, review.estimate)


def show_suggestion(console: Console, suggestion: Suggestion) -> None:
    place = Text(plain(f"{suggestion.path}:{suggestion.start_line}"), "cyan")
    credit = (
        "from a reviewer" if suggestion.source == "reviewer" else f"{suggestion.confidence:.0%} confidence"
    )
    console.print(Text.assemble(place, "  ", (credit, "bold")))
    if suggestion.why:
        precedent = f" (as in change {suggestion.precedent})" if suggestion.precedent else ""
        console.print(Text(plain(suggestion.why) + precedent))
    old, new = suggestion.original.split("\n")[:-1], suggestion.replacement.split("\n")[:-1]
    for operation, *span in SequenceMatcher(a=old, b=new, autojunk=False).get_opcodes():
        for number, line in enumerate(old[span[0] : span[1]], suggestion.start_line + span[0]):
            sign, style = (" ", "dim") if operation == "equal" else ("-", "red")
            console.print(Text(f"{number:>5} {sign} {plain(line).expandtabs(4)}", style))
        for line in () if operation == "equal" else new[span[2] : span[3]]:
            console.print(Text(f"      + {plain(line).expandtabs(4)}", "green"))


def _show_estimate(console: Console, estimate: Estimate) -> None:
    console.print(Text(headline(estimate), "bold"))
    console.print(Text(chances(estimate), "dim"))
    for reason in estimate.reasons:
        direction = ("More rounds:", "yellow") if reason.weight > 0 else ("Fewer rounds:", "green")
        advice = (f" {plain(reason.advice)}" if reason.advice else "", "bold")
        console.print(Text.assemble("  ", direction, " ", plain(reason.text), ".", advice))
