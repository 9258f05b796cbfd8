"""A generated project whose reviewers have habits that can be learned."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import batched
from pathlib import Path
from random import Random

from bot.demo.code import JavaClass, Method, method_name
from bot.demo.writer import BRANCH, Round, Story, write_commit, write_history
from bot.git.repository import Repository

DEFAULT_CHANGES = 500
STARTED = int(datetime(2025, 1, 6, tzinfo=UTC).timestamp())
_FIRST_ACCOUNT = 1001
_LONGEST_SPAN = 365 * 86400
_ACTIVE_CLASSES = 40
_CHANGES_PER_IMPORT = 2000
_EXPLANATION = (
    "The old code skipped some entries when the list was long.\nThis handles each of them in one pass."
)


@dataclass
class _Project:
    random: Random
    people: int
    classes: list[JavaClass] = field(default_factory=list)

    def story(self, number: int, start: int, seconds: int) -> Story:
        random = self.random
        owner, reviewer = (_FIRST_ACCOUNT + n for n in random.sample(range(self.people), 2))
        size = random.choices((1, 2, 3, 5, 8), (50, 22, 14, 9, 5))[0]
        drafts = {index: Method.invent(random, method_name(random), 0.2) for index in self._pick(size)}
        tested, explained = random.random() < 0.5, random.random() < 0.5
        # Large changes, and those without a test or an explanation, are sent back more often.
        doubt = (len(drafts) - 1) * 0.9 + (not tested) * 0.4 + (not explained) * 0.3
        reworks = int(doubt * random.uniform(0.3, 1.5))
        first, method = next(iter(drafts.items()))
        subject = f"Rework {method.name} in {self.classes[first].name}"
        test = {self.classes[first].test_path: f"case {number}\n"} if tested else {}

        rounds: list[Round] = []
        while True:
            time = start + len(rounds) * seconds // 16
            rounds.append(round_ := Round(time, time + seconds // 32, dict(test)))
            for index, draft in drafts.items():
                edited = self.classes[index].with_method(draft)
                round_.files[edited.path], slips = edited.render(random)
                round_.remarks += [(edited.path, slip) for slip in slips if random.random() < 0.85]
            if any(draft.slips for draft in drafts.values()):
                drafts = {index: draft.tidied() for index, draft in drafts.items()}
            elif len(rounds) <= reworks:
                drafts[first] = drafts[first].retuned()
            else:
                break
        if merged := random.random() < 0.95:
            for index, draft in drafts.items():
                self.classes[index] = self.classes[index].with_method(draft)
        return Story(
            number, owner, reviewer, f"{subject}\n\n{_EXPLANATION}" if explained else subject, rounds, merged
        )

    def next_change(self) -> dict[str, str]:
        """Files with every slip that their new methods allow."""
        edited = [
            java.with_method(Method.invent(self.random, name, 1))
            for java, name in zip(
                [java for java in self.classes if java.methods][-2:], ("tally", "weigh"), strict=False
            )
        ]
        return {java.path: java.render(self.random)[0] for java in edited}

    def _pick(self, count: int) -> list[int]:
        while len(self.classes) < count or self.random.random() < 0.15:
            self.classes.append(JavaClass.invent(self.random, len(self.classes)))
        return self.random.sample(range(len(self.classes))[-_ACTIVE_CLASSES:], count)


def generate(folder: Path, changes: int = DEFAULT_CHANGES, seed: int = 0) -> Repository:
    """A clone with its review refs. `main` holds what was merged, and `HEAD` is a new change on top."""
    folder.mkdir(parents=True, exist_ok=True)
    repository = Repository(folder.absolute())
    repository.run("init", "--initial-branch=new-change", "--object-format=sha1")
    project = _Project(Random(seed), people=8 + changes // 200)
    seconds = min(6 * 3600, max(_LONGEST_SPAN // changes, 1800))
    # A long history starts earlier, since nothing is learned from the future.
    started = STARTED - max(changes * seconds - _LONGEST_SPAN, 0)
    readme = {"README.md": f"A generated project, with {changes} generated reviews.\n"}
    write_commit(repository, BRANCH, _FIRST_ACCOUNT, started, "Start the project\n", readme)
    for numbers in batched(range(1, changes + 1), _CHANGES_PER_IMPORT, strict=False):
        write_history(repository, [project.story(n, started + n * seconds, seconds) for n in numbers])
    time = started + (changes + 1) * seconds
    write_commit(
        repository,
        "refs/heads/new-change",
        _FIRST_ACCOUNT,
        time,
        f"Add tally and weigh\n\nChange-Id: I{'0' * 39}1\n",
        project.next_change(),
    )
    repository.run("reset", "--hard")
    return repository
