from bot.triage.rows import Row
from models.findings import Estimate, Reason

QUICK = Estimate("1", (0.8, 0.18, 0.02), (Reason("files", "1 file; the usual change here has 3", -1),))
LONG = Estimate(
    ">6", (0.1, 0.6, 0.3), (Reason("files", "14 files; the usual change here has 3", 1, "Split it."),)
)
MARKUP = "<script>document.title = 'run'</script><img src=x onerror=\"document.title = 'run'\">"


def row(change, estimate=QUICK, **fields):
    usual = {
        "project": "tools",
        "branch": "main",
        "subject": f"Subject {change}",
        "owner": "Owner",
        "url": f"https://review.example.com/c/tools/+/{change}",
        "group": "ready",
        "age_days": 0.5,
        "waiting_days": 0.5,
        "insertions": 20,
        "deletions": 4,
        "rounds_so_far": 1,
        "parent": None,
        "reviewed_before_by": ("First Reviewer", "Second Reviewer"),
    }
    return Row(change=change, estimate=estimate, **usual | fields)
