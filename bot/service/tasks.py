"""What a change is owed, judged from what Gerrit holds."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from bot.gerrit.conversation import Command, Conversation
from bot.gerrit.entities import seconds
from bot.settings import ProjectSettings

_HOUR = 3600
_SWITCHES = frozenset({"stop", "start", "optout", "optin"})


class Task(NamedTuple):
    """At most one post."""

    kind: Literal["review", "replies", "suggest", "help"]
    items: tuple[str, ...]  # the patch set's number, or the ids of the comments or commands


class Scope(NamedTuple):
    settings: ProjectSettings
    since: float  # what happened before is backlog
    handled: Collection[str]
    opted_out: bool
    commands_per_hour: int


def due(conversation: Conversation, scope: Scope) -> list[Task]:
    info = conversation.info
    if info.is_private or info.status != "NEW" or not scope.settings.wants_branch(info.branch):
        return []
    quiet = is_silenced(conversation, scope) or info.work_in_progress or conversation.is_bot(info.owner)
    unasked = [] if quiet else unasked_tasks(conversation, scope)
    commands = list(_open_commands(conversation, scope))
    if not commands:
        return unasked
    kind: Literal["suggest", "help"] = "suggest" if any(c.word == "suggest" for c in commands) else "help"
    return [*unasked, Task(kind, tuple(command.id for command in commands))]


def is_silenced(conversation: Conversation, scope: Scope) -> bool:
    switches = [command.word for command in conversation.commands if command.word in ("stop", "start")]
    return switches[-1:] == ["stop"] or scope.opted_out


def unasked_tasks(conversation: Conversation, scope: Scope) -> list[Task]:
    """Only the current patch set counts: an outdated one gives way to it."""
    tasks, current = [], conversation.patch_set
    if conversation.opened >= scope.since and current not in reviewed(conversation, scope):
        tasks.append(Task("review", (str(current),)))
    requests = tuple(
        comment.id
        for comment in conversation.open_threads
        if comment.patch_set == current
        and comment.path.endswith(".java")
        and conversation.by_person(comment)
        and comment.author.id != conversation.info.owner.id
        and seconds(comment.updated) >= scope.since
        and comment.id not in scope.handled
    )
    return [*tasks, Task("replies", requests)] if requests and scope.settings.suggest_on_comment else tasks


def reviewed(conversation: Conversation, scope: Scope) -> set[int]:
    """The patch sets that had their review, even if it found nothing to post."""
    numbers = range(1, conversation.patch_set + 1)
    return conversation.reviewed | {number for number in numbers if str(number) in scope.handled}


def _open_commands(conversation: Conversation, scope: Scope) -> Iterator[Command]:
    stopped_at = max((c.position for c in conversation.commands if c.word == "stop"), default=-1)
    answered = [seconds(answer.date) for answer in conversation.answers.values()]
    for command in conversation.commands:
        if (
            command.word not in _SWITCHES
            and command.position >= stopped_at
            and command.time >= scope.since
            and command.id not in scope.handled
            and not conversation.is_answered(command)
            and (not scope.opted_out or command.author.id == conversation.info.owner.id)
            and sum(time > command.time - _HOUR for time in answered) < scope.commands_per_hour
        ):
            yield command
