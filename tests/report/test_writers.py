"""Users' text stays text. Each format is read back by a parser that is not ours."""

import csv
import html
import io
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from dtree.report.blocks import Bullets, Details, Document, Heading, Link, Paragraph, Strong, Table
from dtree.report.html import to_html
from dtree.report.inputs import Design, Score, Summary
from dtree.report.latex import to_latex
from dtree.report.markdown import to_markdown
from dtree.report.scores_csv import scores_csv

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def everywhere(word):
    table = Table([word, word], [[Strong(word), Link(word, f"{word}/report.md")]])
    return [Heading(word), Paragraph(word), Bullets([word]), Details(word, [table])]


def tags_and_words(page):
    words = [html.unescape(text).strip() for text in re.split("<[^>]*>", page)]
    return re.findall(r"<(/?\w+)", page), [word for word in words if word]


@pytest.mark.parametrize(
    "write",
    [
        lambda blocks: GITHUB.render(to_markdown(Document("word", blocks))),
        lambda blocks: re.search("<main>.*</main>", to_html(Document("word", blocks)), re.DOTALL)[
            0
        ],
    ],
    ids=["markdown", "html"],
)
def test_pages_show_text_as_typed(write, awkward):
    plain_tags, _ = tags_and_words(write(everywhere("word")))
    for word in awkward:
        assert tags_and_words(write(everywhere(word))) == (plain_tags, ["word", *[word] * 8])
    assert tags_and_words(write(everywhere("a\n\nb"))) == (plain_tags, ["word", *["a␊␊b"] * 8])


def test_markdown_keeps_github_from_making_links_and_mathematics():
    written = to_markdown(Document("a", [Paragraph("www.a.test http://a.test $x$ snake_case")]))
    assert written == "# a\n\nwww\\.a.test http\\://a.test \\$x\\$ snake_case\n"


def test_links_are_quoted_and_html_links_to_html():
    blocks = [Paragraph(Link("a", "datasets/西 #1/report.md"))]
    assert "(datasets/%E8%A5%BF%20%231/report.md)" in to_markdown(Document("word", blocks))
    assert '"datasets/%E8%A5%BF%20%231/report.html"' in to_html(Document("word", blocks))


def test_scores_csv_holds_no_formula():
    text = scores_csv(
        [Summary("=1+1", [Score("@SUM(A1)", "failed")], failure='-x, "y"')], Design([])
    )
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["dataset"], row["algorithm"], row["reason"]) == ("'=1+1", "'@SUM(A1)", '\'-x, "y"')


def test_latex_escapes_its_special_characters():
    latex = to_latex([("50%.", Table(["R&D_1", "\\input{x}"], [["[a]", Strong("$#")]]))])
    assert "\\caption{50\\%.}" in latex
    assert "R\\&D\\_1 & \\textbackslash{}input\\{x\\} \\\\" in latex
    assert "{[}a{]} & \\textbf{\\$\\#} \\\\" in latex


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="no TeX")
def test_latex_compiles(awkward, tmp_path):
    rows = [[word, "R² ×–"] for word in awkward if word.isascii()]
    (tmp_path / "scores.tex").write_text(to_latex([("a", Table(["a", "b"], rows))]), "utf-8")
    paper = (
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        "\n"
        r"\begin{document}\input{scores}\end{document}"
    )
    (tmp_path / "paper.tex").write_text(paper)
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, input=b"")
    shown = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path).decode()
    assert all(word in shown for word in ("R&D<5", "<script>alert(1)</script>", "[a](b)", "50%"))


def test_a_wide_table_is_printed_in_even_parts():
    parts = Table(["name", *"abcdef"], [["x", *["8" * 16] * 6]]).for_paper()
    assert ["".join(part.header[1:]) for part in parts] == ["abc", "def"]
