"""The HTML pages, opened from a file in Chromium."""

import csv
import shutil

import pytest
from playwright.sync_api import sync_playwright

from dtree.report.blocks import Link, Note, Strong, Table
from dtree.report.html import to_html

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, which must raise no error or alert, and load nothing but itself."""
    page, path, events = browser.new_page(offline=True), tmp_path / "report.html", []
    page.on("pageerror", lambda error: events.append(error))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: events.append(request.url))

    def show(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert events == [path.as_uri()]


def test_tables_sort_by_number_and_by_name(show):
    rows = [["d10", "9.50%"], ["d9", Note("failed")], ["d1", Strong("1,000 (3)")], ["e", "-2"]]
    page = show(to_html("", [Table(["name", "score"], [[Link(a), b] for a, b in rows])]))

    def order_after_clicking(header):
        page.click(f"th:text('{header}')")
        return page.locator("td:first-child").all_inner_texts()

    assert order_after_clicking("score") == ["e", "d10", "d1", "d9"]
    assert order_after_clicking("score") == ["d1", "d10", "e", "d9"]
    assert order_after_clicking("name") == ["d1", "d9", "d10", "e"]


def test_a_tree_zooms_and_a_click_shows_that_nodes_working(show, page_of):
    page = show(page_of("watermelon", {"id3": {"algorithm": "id3"}, "cart": {}})["report.html"])
    first, second = page.locator("figure").all()
    fitted = first.locator("svg").bounding_box()["width"]
    first.get_by_text("Zoom in").click()
    assert first.locator("svg").bounding_box()["width"] == pytest.approx(1.4 * fitted, abs=1)
    first.get_by_text("Fit").click()
    assert first.locator("svg").bounding_box()["width"] == fitted

    panel = page.locator("dialog")
    assert not panel.is_visible()
    first.locator("[data-node='0']").click()
    assert "0.3806" in panel.inner_text()
    second.locator("[data-node='0']").press("Enter")
    assert "Gini index" in panel.inner_text()
    page.keyboard.press("Escape")
    assert not panel.is_visible()


def test_users_text_is_shown_and_fits_its_card(show, page_of, awkward, tmp_path):
    words = [*awkward[:12], "有没有自己的房子和车子" * 2, "WWWWWWWWWWWW"]
    with (tmp_path / "d.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [["<img src=x>", "</svg>"], *([word, word] for word in words * 2)]
        )
    files = page_of(tmp_path / "d.csv", {"<i>": {"algorithm": "id3"}}, delimiter=",", header=True)
    page = show(files["report.html"])
    assert set(words) <= set(page.locator("td").all_text_contents())
    assert page.locator("main img, main script, main i").count() == 0
    overflowing = page.evaluate(
        """[...document.querySelectorAll("[data-node] text")].filter(
            text => text.getBBox().width > text.parentNode.firstChild.getBBox().width
        ).map(text => text.textContent)"""
    )
    assert overflowing == []


def test_the_long_names_of_a_grid_fit_the_page(show):
    names = [f"depth-max_depth={depth},min_samples_leaf=5" for depth in range(7)]
    page = show(to_html("", [Table(names, [["0.5"] * 7])]))
    assert page.locator("th").all_inner_texts() == names
    assert page.locator("table").bounding_box()["width"] < page.viewport_size["width"]
