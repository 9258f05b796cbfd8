"""Reviews of one small class, held in memory."""

import textwrap

from models.change_code import ChangeCode
from models.history import Change, Comment, PatchSet, Range, StatusChange
from models.java.change import JavaChange
from models.java.splice import apply_splices
from models.patch import Commit, Patch
from models.revise.candidates import gather
from models.revise.lore import Lore
from models.revise.site import comment_site, upload_sites
from models.revise.validity import objection

PATH = "src/p/A.java"
OWNER, REVIEWER = "1@site", "2@site"
NOW = 1_600_000_000  # in 2020


def java(members, imports=""):
    body = textwrap.indent(textwrap.dedent(members).strip("\n"), "    ")
    return f"package p;\n{imports}\npublic class A {{\n{body}\n}}\n"


def method(statements, header="void f(int a, String s)"):
    return java(f"{header} {{\n{textwrap.indent(textwrap.dedent(statements).strip(), '    ')}\n}}")


def review(*versions, base="", status="merged", comments=(), others=None):
    """A version is the file's text, or that and a new base. `others` are the commit's other files."""
    blobs = {f"tree:{path}": text.encode() for path, text in (others or {}).items()}

    def stored(text):
        blobs[text] = text.encode()
        return text or None

    patches = {}
    for number, version in enumerate(versions, 1):
        text, base = version if isinstance(version, tuple) else (version, base)
        files = {PATH: JavaChange(PATH, PATH, stored(base), stored(text), blobs.get)}
        files |= {
            path: JavaChange(path, path, None, stored(other), blobs.get)
            for path, other in (others or {}).items()
            if path.endswith(".java")
        }
        patches[number] = Patch(Commit(f"c{number}", "tree", (), "", "", NOW, 0), (), files)
    patch_sets = tuple(
        PatchSet(number, f"c{number}", OWNER, NOW + 100 * number, "main") for number in patches
    )
    ending = () if status == "new" else (StatusChange(status, NOW + 10_000),)
    return ChangeCode("p", Change(1, "I1", OWNER, patch_sets, ending, tuple(comments)), patches)


def comment_on(text, selected, message, **fields):
    """On the first place where the text has `selected`."""
    start = text.index(selected)
    first, last = (text[:offset].split("\n") for offset in (start, start + len(selected)))
    columns = [len(lines[-1].encode("utf-16-le")) // 2 for lines in (first, last)]
    selection = Range(len(first), columns[0], len(last), columns[1])
    defaults = {"id": message, "patch_set": 1, "author": REVIEWER, "written": NOW + 150, "unresolved": True}
    return Comment(
        **defaults | {"path": PATH, "line": len(last), "message": message, "range": selection} | fields
    )


def first_upload(text, **options):
    code = review(text, **options)
    return code.upload(code.change.patch_sets[0])


def fixes(text, selected, message, **options):
    """Each valid candidate under a comment, as the edited file and the kind."""
    site = comment_site(first_upload(text, **options), comment_on(text, selected, message), Lore())
    return _valid(gather(site)) if site else {}


def unasked(text, lore=None, **options):
    return _valid(
        c for site in upload_sites(first_upload(text, **options), lore or Lore()) for c in gather(site)
    )


def _valid(candidates):
    return {
        apply_splices(c.site.file.source, c.proposal.splices).decode(): c.proposal.kind.name
        for c in reversed(list(candidates))
        if objection(c) is None
    }
