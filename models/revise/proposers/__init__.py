"""The sources of candidates that read the syntax tree, the comment and history. The beam is one more."""

from models.revise.proposal import Proposer
from models.revise.proposers import (
    braces,
    deletion,
    idioms,
    javadoc,
    modifiers,
    quoted,
    rename,
    rules,
    unused,
    wording,
)

PROPOSERS: frozendict[str, Proposer] = frozendict(
    {
        module.__name__.rpartition(".")[2]: module.propose
        for module in (braces, modifiers, unused, idioms, javadoc, rename, quoted, wording, deletion, rules)
    }
)
