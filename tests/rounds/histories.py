"""Histories in memory, more tangled than the demo's: overlapping, stacked, copied and restored changes."""

from random import Random

from models.history import Change, PatchSet, StatusChange, Vote
from models.patch import Commit, FileChange, Patch, Upload
from models.rounds.episode import Episode
from models.rounds.estimator import Estimator
from models.rounds.facts import facts_of
from models.rounds.past import Past
from models.rounds.training import train_estimator

HOUR = 3600
START = 1_700_000_000


def patch(files, message="Fix the parser", parent="base", commit="local"):
    """`files` holds the added lines by path."""
    changed = tuple(FileChange(path, path, "old", "new", "100644", added, 1) for path, added in files.items())
    return Patch(Commit(commit, "tree", (parent,), message, "a@example.com", 0, 0), changed, {})


def tangle(count, seed=0, most_rounds=12):
    """Pairs of a change and its first patch. Larger changes take more rounds."""
    random, history, time = Random(seed), [], START
    for number in range(1, count + 1):
        time += random.choice([0, HOUR, 5 * HOUR, 30 * HOUR])
        size = random.choices([1, 2, 4, 9], [5, 3, 2, 1])[0]
        files = {
            f"src/{n % 4}/F{n}.java": random.randint(1, 15 * size) for n in random.sample(range(30), size)
        }
        parent = f"{number - 1}/1" if random.random() < 0.4 else "base"
        rounds = min(most_rounds, max(1, round(size * random.uniform(0.3, 1.4))))
        owner, reviewer = (f"{n}@site" for n in random.sample(range(7), 2))
        patch_sets = tuple(
            PatchSet(n, f"{number}/{n}", owner, time + (n - 1) * 7 * HOUR, "main")
            for n in range(1, rounds + 1)
        )
        end = patch_sets[-1].created + HOUR
        statuses = random.choices(
            [["merged"], ["abandoned"], ["abandoned", "new", "merged"], []], [16, 1, 1, 1]
        )[0]
        change = Change(
            number,
            f"I{number - (random.random() < 0.1)}",
            owner,
            patch_sets,
            tuple(StatusChange(status, end + 20 * HOUR * n) for n, status in enumerate(statuses)),
            votes=(Vote(rounds, reviewer, end, "Code-Review", 2),),
        )
        message = f"{random.choice(['Add', 'Fix', 'Bump'])} the {random.choice(['parser', 'cache'])}"
        history.append((change, patch(files, message, parent, f"{number}/1")))
    return history


def before(history, time):
    return [(known, first) for change, first in history if (known := change.before(time))]


def episodes(history):
    return [Episode.of(change, facts_of(first)) for change, first in history]


def past_of(history):
    return Past().updated(episodes(history))


def upload_of(change, first):
    return Upload.of("shop", change, change.patch_sets[0], first)


def train(history):
    return train_estimator({"shop": past_of(history)}, [], personal=True)


def estimator_of(history):
    return Estimator.load(train(history).files)
