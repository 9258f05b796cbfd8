"""Posts in the bot's own words, sent as the bot sends them."""

from functools import partial

from bot.gerrit.posting import Fix, Post, send
from bot.gerrit.wording import estimate_text, review_text, suggestion_text
from models.findings import Suggestion
from models.java.file import JavaFile

PATH = "src/mon module/Größe.java"
SOURCE = 'class Größe {\n\tString s = "😀";\n\n\tvoid run(int a) {\n\t\tif (a > 0)\n\t\t\tgo();\n\t}\n}\n'
BRACES = (5, 6, "\t\tif (a > 0) {\n\t\t\tgo();\n\t\t}\n")
OVERRIDE = (4, 4, "\t@Override\n\tvoid run(int a) {\n")
FINAL = (2, 2, '\tfinal String s = "😀";\n')


def post(user, pushed, estimate=None, edits=(), reviewers=(), why="Reviewers ask for `this` *often*."):
    fixes = []
    for first, last, replacement in edits:
        original = JavaFile(user.read_file(pushed, PATH)).lines(first, last)
        suggestion = Suggestion(PATH, first, last, replacement, 0.62, "test", why=why, original=original)
        fixes.append(Fix(suggestion, suggestion_text(suggestion)))
    message = partial(review_text, estimate_text(estimate, reviewers) if estimate else "", (), True)
    send(
        user.gerrit,
        user.gerrit.change(pushed.project, pushed.number),
        Post(pushed.commit, message, tuple(fixes)),
    )
