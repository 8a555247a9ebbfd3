"""The HTML pages, opened from a file in Chromium."""

import csv
import io
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from dtree.report.blocks import Chart, ConfusionCount, Details, Document, Link, Note, Strong, Table
from dtree.report.html import to_html
from dtree.report.svg import picture

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
needs_poppler = pytest.mark.skipif(not shutil.which("pdftoppm"), reason="poppler is not on PATH")
PHONE = {"width": 390, "height": 800}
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

    def show(html, viewport=None):
        if viewport:
            page.set_viewport_size(viewport)
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert set(events) == {path.as_uri()}


def test_tables_sort_by_number_and_by_name(show):
    rows = [["d10", "9.50%"], ["d9", Note("failed")], ["d1", Strong("1,000 (3)")], ["e", "-2"]]
    page = show(to_html(Document("", [Table(["name", "score"], [[Link(a), b] for a, b in rows])])))

    def order_after_clicking(header):
        page.click(f"th:text('{header}')")
        return page.locator("td:first-child").all_inner_texts()

    assert order_after_clicking("score") == ["e", "d10", "d1", "d9"]
    assert order_after_clicking("score") == ["d1", "d10", "e", "d9"]
    assert order_after_clicking("name") == ["d1", "d9", "d10", "e"]


def test_a_click_shows_a_nodes_working_beside_the_tree(show, page_of):
    page = show(page_of("watermelon", {"id3": {"algorithm": "id3"}})["id3/report.html"])
    panel, canvas = page.locator("aside"), page.locator(".canvas").bounding_box()
    assert "0.3806" in panel.inner_text()
    assert panel.bounding_box()["x"] >= canvas["x"] + canvas["width"] - 1
    page.get_by_role("treeitem").filter(has_text="清晰").click()
    assert "纹理 = 清晰" in panel.inner_text()
    assert "0.4581" in panel.inner_text()


def test_the_keyboard_folds_unfolds_and_moves(show, page_of):
    page = show(page_of("watermelon", {"id3": {"algorithm": "id3"}})["id3/report.html"])
    nodes, heading = page.get_by_role("treeitem"), page.locator("aside h3")
    nodes.first.focus()
    for key, n_shown, chosen in [
        *(("ArrowLeft", 1, 0), ("ArrowRight", 14, 0), ("ArrowRight", 14, 1), ("ArrowDown", 14, 2)),
        *(("Enter", 6, 2), ("End", 6, 8), ("ArrowLeft", 6, 3), ("Home", 6, 0)),
    ]:
        page.keyboard.press(key)
        assert (nodes.count(), heading.inner_text()) == (n_shown, f"Node {chosen}")


@pytest.fixture(scope="module")
def noise(page_of, tmp_path_factory):
    """The page of a tree with hundreds of nodes."""
    path, rng = tmp_path_factory.mktemp("noise") / "d.csv", np.random.default_rng(0)
    rows = [[*rng.random(4).round(3), rng.choice(["a", "b"])] for _ in range(600)]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([[*"pqrs", "y"], *rows])
    return page_of(path, {"cart": {"algorithm": "cart"}})["cart/report.html"]


def test_every_node_of_a_large_tree_unfolds_with_its_working(show, noise):
    page = show(noise)
    nodes, n_leaves = page.get_by_role("treeitem"), int(re.search(r"as (\d+) rules", noise)[1])
    n_shown = nodes.count()
    assert n_shown < 64 < n_leaves
    page.locator("[aria-expanded=false]").first.click()
    assert nodes.count() == n_shown + 2
    page.get_by_text("Unfold all").click()
    assert nodes.count() == 2 * n_leaves - 1
    n_explained = page.evaluate(
        """[...document.querySelectorAll("[aria-expanded]")].filter(node => {
            node.click();
            return document.querySelector("aside").textContent.includes("chosen");
        }).length"""
    )
    assert n_explained == n_leaves - 1


def test_a_very_deep_tree_unfolds(show, page_of, tmp_path):
    rows = "".join(f"{at},{'ab'[at % 2]}\n" for at in range(300))
    (tmp_path / "d.csv").write_text(f"x,y\n{rows}")
    page = show(page_of(tmp_path / "d.csv", {"cart": {}}, numeric=["x"])["cart/report.html"])
    page.get_by_text("Unfold all").click()
    page.keyboard.press("End")
    assert page.get_by_role("treeitem").count() == 599
    expect(page.locator("[aria-selected=true]")).to_be_in_viewport()


def test_a_misclassified_row_lights_its_path(show, noise):
    page = show(noise)
    page.get_by_text("misclassified rows").click()
    link = max(page.locator("td.l a").all(), key=lambda link: len(link.text_content()))
    steps = link.text_content().split("; ")
    for _ in range(2):
        page.get_by_text("Fold all", exact=True).click()
        link.click()
        expect(page.locator("aside li")).to_have_text(steps)
        assert page.locator(".lit").count() == len(steps) + 1 > 8
        expect(page.locator("[aria-selected=true]")).to_be_in_viewport()


def test_on_a_phone_a_long_name_leaves_room_for_scores(show):
    table = Table(["dataset", "a", "b"], [[Link("customer_churn_" * 6), "81.25%", "79.00%"]])
    page = show(to_html(Document("", [table])), PHONE)
    expect(page.get_by_text("81.25%")).to_be_in_viewport(ratio=1)


def test_on_a_phone_a_wide_chart_scrolls_and_the_page_does_not(show):
    page = show(to_html(Document("", [Chart("a.svg", picture(900, 90, []), "wide")])), PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.parametrize("path", ["report.html", "id3/report.html"])
def test_on_a_phone_a_tree_opens_readable_at_its_root(show, page_of, path):
    page = show(page_of("watermelon", {"id3": {"algorithm": "id3"}})[path], PHONE)
    root = page.locator("[role=treeitem] b, [data-node='0'] text").first
    expect(root).to_be_in_viewport(ratio=1)
    assert root.bounding_box()["width"] >= 2 * 10  # two characters, 纹理
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@needs_poppler
def test_printing_keeps_every_column_and_fold(show, tmp_path):
    header = ["dataset", *(f"algorithm-max_depth={at}" for at in range(20))]
    rows = [
        [f"d{row}" + "_long" * 12, *(f"{row}{at:02}.25%" for at in range(20))] for row in (1, 2)
    ]
    blocks = [
        Table(header, rows),
        Details("more", [Details("deeper", [Table(["a"], [["folded"]])])]),
    ]
    page = show(to_html(Document("", blocks)))
    page.pdf(path=tmp_path / "a.pdf", format="A4")
    words = subprocess.check_output(["pdftotext", tmp_path / "a.pdf", "-"], text=True).split()
    assert {"folded", *rows[0][1:], *rows[1][1:]} <= set(words)
    assert page.locator("details[open]").count() == 0


@needs_poppler
def test_a_confusion_matrix_prints_without_background_graphics(show, tmp_path):
    def dark_pixels(cell):
        page = show(to_html(Document("", [Table(["", ""], [["", cell]])])))
        page.pdf(path=tmp_path / "a.pdf", format="A4", print_background=False)
        picture = subprocess.check_output(["pdftoppm", "-gray", "-r", "150", tmp_path / "a.pdf"])
        return (np.asarray(Image.open(io.BytesIO(picture))) < 100).sum()

    digits = dark_pixels(Strong("888888")) - dark_pixels(Strong("      "))
    assert digits > 100
    assert (
        dark_pixels(ConfusionCount("888888", 1, True)) > dark_pixels(Strong("888888")) - digits / 4
    )


@needs_poppler
def test_a_printed_tree_is_on_one_sheet_and_its_working_follows(show, noise, tmp_path):
    page = show(noise)
    drawn = [text for text in page.locator("svg text").all_text_contents() if text[0] == "#"]
    page.pdf(path=tmp_path / "a.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", tmp_path / "a.pdf", "-"], text=True)
    per_sheet = [len(re.findall(r"#\d+", sheet)) for sheet in text.split("\f")]
    assert max(per_sheet) == len(drawn) > 30
    assert text.count("chosen") == len(drawn) // 2


def test_users_text_is_shown_and_fits_its_card(show, page_of, awkward, tmp_path):
    words = [*awkward[:12], "有没有自己的房子和车子" * 2, "WWWWWWWWWWWW"]
    with (tmp_path / "d.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [["<img src=x>", "</svg>"], *([word, word] for word in words * 2)]
        )
    files = page_of(tmp_path / "d.csv", {"<i>": {"algorithm": "id3"}}, delimiter=",", header=True)
    page = show(files["report.html"])
    assert page.locator("main img, main script, main i").count() == 0
    overflowing = page.evaluate(
        """[...document.querySelectorAll("[data-node] text")].filter(
            text => text.getBBox().width > text.parentNode.firstChild.getBBox().width
        ).map(text => text.textContent)"""
    )
    assert overflowing == []
    page = show(files["<i>/report.html"])
    assert set(words) <= set(page.locator("td").all_text_contents())
    page.get_by_text("Unfold all").click()
    assert set(words[:10]) <= set(page.locator(".branch").all_text_contents())
    page.get_by_role("treeitem").filter(has_text="<script>").click()
    assert "<img src=x> = <script>alert(1)</script>" in page.locator("aside").inner_text()
    assert page.locator("main img, main i:not([style])").count() == 0


def test_the_long_names_of_a_grid_fit_the_page(show):
    names = [f"depth-max_depth={depth}+min_samples_leaf=5" for depth in range(7)]
    page = show(to_html(Document("", [Table(names, [["0.5"] * 7])])))
    assert page.locator("th:visible").all_inner_texts() == names
    assert page.locator("table:visible").bounding_box()["width"] < page.viewport_size["width"]
