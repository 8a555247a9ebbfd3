"""Figures and Word files, read back by Pillow, poppler and LibreOffice."""

import io
import os
import re
import shutil
import subprocess
import sys
import time

import docx
import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import dtree
from dtree.cli import main
from dtree.report.blocks import Bullets, Chart, Details, Document, Heading, Paragraph, Table
from dtree.report.charts import Axis, Series, plot
from dtree.report.config import ReportSettings
from dtree.report.dataset import dataset_document
from dtree.report.drawing import draw_plain
from dtree.report.figures import for_paper
from dtree.report.paper import paper_files
from dtree.report.word import to_word
from tests.report.test_drawing import binary, fan, texts


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {programs}")


def poppler(program, pdf):
    outputs = ["-"] * (program == "pdftotext")
    return subprocess.check_output([program, "-", *outputs], input=pdf).decode()


@pytest.mark.parametrize(
    "tree",
    [binary(0), binary(3), binary(31), binary(2500), binary(2400, chain=True)],
    ids=["leaf", "small", "full", "large", "deep"],
)
def test_a_tree_fits_a_page_at_300_dpi_in_grey_and_legible_type(tree):
    picture = draw_plain(tree)
    image = Image.open(io.BytesIO(for_paper(picture, "png")))
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    width, height = (pixels / 300 * 25.4 for pixels in image.size)
    assert width <= (85.1 if len(tree) < 8 else 174.1)
    assert height <= 230.1
    assert np.ptp(np.asarray(image.convert("RGB")), axis=2).max() < 12
    assert 12 * (width / 25.4 * 72) / float(re.search(r'viewBox="0 0 (\d+)', picture)[1]) >= 4.95
    assert not any(text.startswith(("#", "resamples")) for text in texts(picture))


@needs("pdftotext")
def test_a_pdf_is_vectors_with_users_text_as_text(awkward):
    for word in (word for word in awkward if len(word) < 20):
        pdf = for_paper(draw_plain(fan(word, (word, "other"))), "pdf")
        assert poppler("pdftotext", pdf).replace(" ", "").count(word.replace(" ", "")) == 3
    assert b"/Subtype /Image" not in pdf
    assert b"/FontFile" in pdf


def test_a_pdf_has_the_same_bytes_every_time():
    picture = draw_plain(fan("纹理", ("清晰", "other")))
    assert len({for_paper(picture, "pdf") for _ in range(12)}) == 1


@pytest.mark.parametrize("control", "\n\t\v")
def test_a_line_break_in_a_name_is_drawn_as_a_space(control):
    figure = for_paper(draw_plain(fan(f"weight{control}(kg)", ("low", "high"))), "pdf")
    assert "weight (kg)" in PdfReader(io.BytesIO(figure)).pages[0].extract_text()


def test_without_a_chinese_font_one_line_names_the_package(tmp_path):
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{tmp_path}</dir></fontconfig>")
    script = """
from dtree.report.figures import for_paper
from dtree.report.svg import picture, text
print(len(for_paper(picture(90, 20, [text(40, 15, "x ≤ 1 · é…")]), "png")))
for_paper(picture(90, 20, [text(40, 15, "好瓜")]), "pdf")
"""
    environment = os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf"), "PYTHONUTF8": "1"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert int(done.stdout) > 1000
    assert re.search(
        "Chinese font: install .* fonts-noto-cjk", done.stderr.decode().splitlines()[-1]
    )


@pytest.mark.parametrize(("to", "start"), [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_the_command_and_python_write_the_same_figure(to, start, tmp_path):
    model, saved = dtree.TreeClassifier().fit([[1], [2], [3]], [*"aab"]), tmp_path / "tree.json"
    model.save(saved)
    model.export(to, out=tmp_path / "python")
    assert not main(["export", str(saved), "--to", to, "--out", str(tmp_path / "named")])
    assert not main(["export", str(saved), "--out", str(tmp_path / f"implied.{to}")])
    figures = {(tmp_path / name).read_bytes() for name in ("python", "named", f"implied.{to}")}
    assert [figure[:4] for figure in figures] == [start]
    assert main(["export", str(saved), "--to", to, "--out", str(saved)])
    assert dtree.load(saved).get_n_leaves() == 2


def test_series_differ_without_their_colours():
    axis = Axis.spanning("x", [0, 1])
    picture = plot(axis, axis, [Series(f"s{at}", [(0, 0), (1, 1)]) for at in range(12)])
    looks = re.findall(r'stroke-width="1.8"(.*)/>\n(<.*)', re.sub("#[0-9a-f]{6}", "", picture))
    assert len(set(looks[::2])) == 12


def test_only_what_is_asked_for_is_written():
    axis = Axis.spanning("x", [0, 1])
    document = Document("a", [Chart("roc.svg", plot(axis, axis, []), "ROC")])
    assert paper_files(document, ReportSettings()) == {}
    asked = ReportSettings(formats=["html", "docx"], figures=["svg", "png"])
    assert sorted(paper_files(document, asked)) == ["report.docx", "roc.png"]


def test_word_keeps_users_text_and_the_same_bytes(awkward, monkeypatch):
    blocks = [
        Heading("a\x00"),
        Bullets(awkward),
        Details("b", [Table(["c"], [[w] for w in awkward])]),
    ]
    written = to_word(Document("<a>", [*blocks, Paragraph("web only", "links")]))
    file = docx.Document(io.BytesIO(written))
    paragraphs = [(each.style.name, each.text) for each in file.paragraphs if each.text]
    bullets = [("List Bullet", word) for word in awkward]
    assert paragraphs == [("Title", "<a>"), ("Heading 1", "a␀"), *bullets, ("Heading 2", "b")]
    assert [cell.text for cell in file.tables[0].columns[0].cells] == ["c", *awkward]
    monkeypatch.setattr(time, "time", lambda: 1e9)
    assert to_word(Document("<a>", blocks)) == written


@needs("soffice", "pdftotext")
def test_libreoffice_shows_a_datasets_tree_and_every_column(study_of, tmp_path):
    document = dataset_document(*study_of("watermelon", {"id3": {"algorithm": "id3"}}))
    wide = Table([f"algorithm-{at}" for at in range(21)], [[f"{at}.25%" for at in range(21)]])
    (tmp_path / "a.docx").write_bytes(to_word(Document("西瓜", [*document.blocks, wide])))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--convert-to", "pdf", "a.docx"], cwd=tmp_path, check=True)
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert {"西瓜", "recommended", "(largest", *wide.rows[0]} <= set(
        poppler("pdftotext", pdf).split()
    )
    assert b"/Subtype/Image" in pdf
