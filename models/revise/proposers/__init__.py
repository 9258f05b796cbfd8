"""The sources of candidates that read the syntax tree, the comment and history. The beam is one more."""

from importlib import import_module

from models.revise.proposal import Proposer

# Where two propose the same edit with the same confidence, the earlier one gets to explain it.
_NAMES = (
    *(
        "braces",
        "modifiers",
        "unused",
        "imports",
        "idioms",
        "leftovers",
        "javadoc",
        "releases",
        "markers",
        "spelling",
    ),
    *("rename", "quoted", "wording", "deletion", "rules"),
)
PROPOSERS: frozendict[str, Proposer] = frozendict(
    {name: import_module(f"{__name__}.{name}").propose for name in _NAMES}
)
