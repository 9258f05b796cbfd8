"""Both pages in Chromium."""

import pytest
from msgspec.structs import replace

from bot.report.backtest import write_backtest
from bot.report.triage import as_html
from tests.report.backtests import (
    START,
    backtest,
    calibrated_rows,
    estimate_row,
    full_backtest,
    suggestion_row,
)
from tests.triage.rows import LONG, MARKUP, row

LONG_WORD = "Wide" * 60
STICKING_OUT = """[...document.querySelectorAll("main *")]
    .filter(element => element.checkVisibility() && element.getBoundingClientRect().right > innerWidth)
    .map(element => element.outerHTML.slice(0, 80))"""


def report(replayed):
    def write(folder):
        write_backtest(replayed, folder)
        return folder / "report.html"

    return write


def triage(*rows):
    def write(folder):
        (folder / "triage.html").write_text(as_html(rows, MARKUP, START), encoding="utf-8")
        return folder / "triage.html"

    return write


def with_text(text):
    post = suggestion_row(1, True, comment=text, author_did=f"{text}\n")
    fields = {"path": text, "why": text, "replacement": f"{text}\n"}
    return backtest([], [replace(post, suggestion=replace(post.suggestion, **fields))], project=text)


PAGES = {
    "full": report(full_backtest(generated=True)),
    "thin": report(backtest(calibrated_rows(50), [suggestion_row(1, None), suggestion_row(2, False)])),
    "one change": report(backtest([estimate_row(1)])),
    "empty": report(backtest()),
    "long words": report(with_text(LONG_WORD)),
    "triage": triage(row(1), row(2, LONG, parent=1, subject=LONG_WORD), row(3, None, group="voted")),
    "empty triage": triage(),
}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_stands_alone_and_fits_narrow_and_wide(page, tmp_path, name):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    url = PAGES[name](tmp_path).as_uri()
    page.goto(url)
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    for width in (360, 768, 1400):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(STICKING_OUT) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert (requests, complaints) == ([url], [])
    assert not {"nan", "nan%", "None", "inf"} & set(page.inner_text("main").split())


def test_the_report_opens_with_the_verdict_and_names_each_chart(page, tmp_path):
    page.goto(PAGES["full"](tmp_path).as_uri())
    verdict = page.get_by_role("heading").first
    assert verdict.inner_text().startswith("Turn the bot on")
    assert verdict.bounding_box()["y"] < 200
    assert page.get_by_role("img").count() == page.locator("svg[aria-label]").count() == 6
    assert page.locator(".example").first.locator("del").first.inner_text() == "if (a < b) run();"


def test_the_gate_is_drawn_on_the_curve(page, tmp_path):
    page.goto(PAGES["full"](tmp_path).as_uri())
    assert page.locator("svg .gate").evaluate("""gate => {
        const curve = gate.parentNode.querySelector(".band");
        return curve.isPointInFill(new DOMPoint(gate.cx.baseVal.value, gate.cy.baseVal.value));
    }""")


@pytest.mark.parametrize(
    ("write", "places"),
    [
        (report(with_text(MARKUP)), 5),
        (triage(row(1, subject=MARKUP, owner=MARKUP, project=MARKUP, reviewed_before_by=(MARKUP,))), 5),
    ],
    ids=["report", "triage"],
)
def test_markup_stays_text(page, tmp_path, write, places):
    page.goto(write(tmp_path).as_uri())
    assert page.locator("script, img").count() == 0
    assert page.inner_text("main").count(MARKUP) == places
