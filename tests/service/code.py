"""Java with one known flaw, and a reviser that finds it, for tests of what the bot does with a suggestion."""

from models.findings import Suggestion
from models.java.splice import LineEdit
from models.revise.fingerprint import fingerprint

PATH = "src/A.java"


def java(*methods, imports=""):
    """Each method is its name and one statement."""
    bodies = "".join(f"    void {name}() {{\n        {statement}\n    }}\n" for name, statement in methods)
    return f"{imports}class A {{\n{bodies}}}\n"


FLAWED, CLEAN = java(("a", "bad();")), java(("a", "good();"))


class ScriptedReviser:
    """In changed methods `bad` becomes `good`, `junk` goes, `huge` grows, and `meh` is under the gate."""

    def threshold(self, trigger, precision):
        return 0.5

    def on_upload(self, upload, k):
        lines = (
            (file, line)
            for file in upload.patch.java.values()
            for _, method in file.changed_methods
            for line in range(method.start_line, method.end_line + 1)
        )
        return [suggestion for file, line in lines if (suggestion := fix(file, line))][:k]

    def on_comment(self, upload, comment, k):
        file = upload.patch.java[comment.path]
        return [
            suggest(file, comment.line, file.after.lines(comment.line, comment.line).replace("good", "best"))
        ]


def fix(file, line):
    text = file.after.lines(line, line)
    if "crash" in text:
        raise RuntimeError("a bug in a model")
    if "meh" in text:
        other = suggest(file, line, text.replace("meh", "other"), 0.05)
        return suggest(file, line, text.replace("meh", "fine"), 0.1, (other,))
    if "huge" in text:
        return suggest(file, line, text.replace("huge", "h" * int(text.partition("(")[2].partition(")")[0])))
    if "junk" in text:
        return suggest(file, line, "")
    return suggest(file, line, text.replace("bad", "good")) if "bad" in text else None


def suggest(file, line, replacement, confidence=0.9, alternatives=()):
    mark = fingerprint(file.after, file.path, LineEdit(line, line, replacement))
    original = file.after.lines(line, line)
    return Suggestion(
        file.path,
        line,
        line,
        replacement,
        confidence,
        "script",
        "rename",
        "Prefer `good`.",
        None,
        original,
        mark,
        alternatives,
    )
