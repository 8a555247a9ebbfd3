"""Blocks as a Word file, with a journal's three-line tables."""

from collections.abc import Iterable
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import docx
from docx.document import Document as WordFile
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

from dtree.export.typeset import visible, width
from dtree.language import TAGS, current_language
from dtree.report.blocks import (
    PAPER_EMS,
    Aside,
    Block,
    Bullets,
    Chart,
    ConfusionCount,
    Details,
    Document,
    Drawing,
    Explorer,
    Heading,
    Paragraph,
    Strong,
    Table,
    Text,
    plain,
)
from dtree.report.figures import for_paper

TABLE_POINTS = 8.5
# Each paragraph style's points of type, and of space before and after.
STYLES = {
    "Normal": (10.5, 0, 6),
    "Title": (20, 0, 10),
    "Heading 1": (14, 16, 6),
    "Heading 2": (12, 12, 4),
    "Heading 3": (10.5, 10, 4),
    "Caption": (9, 2, 10),
    "Note": (9, 0, 6),
    "Table Text": (TABLE_POINTS, 2, 2),
}
_THREE_LINES = f"""<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="ThreeLines">
<w:name w:val="Three Lines"/><w:basedOn w:val="TableNormal"/>
<w:tblPr>
<w:tblBorders><w:top w:val="single" w:sz="12"/><w:bottom w:val="single" w:sz="12"/></w:tblBorders>
<w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>
</w:tblPr>
<w:tblStylePr w:type="firstRow">
<w:tcPr><w:tcBorders><w:bottom w:val="single" w:sz="6"/></w:tcBorders></w:tcPr>
</w:tblStylePr>
</w:style>"""


def to_word(document: Document) -> bytes:
    file = _blank_file()
    file.core_properties.title = visible(document.title)[:255]
    file.add_heading(visible(document.title), 0)
    _add_blocks(file, document.blocks)
    file.save(saved := BytesIO())
    # Without the time of writing, a repeated study gives the same bytes.
    with ZipFile(saved) as stamped, ZipFile(timeless := BytesIO(), "w") as archive:
        for name in stamped.namelist():
            archive.writestr(ZipInfo(name), stamped.read(name), ZIP_DEFLATED)
    return timeless.getvalue()


def _blank_file() -> WordFile:
    """A4, in black, with the type of a manuscript."""
    file = docx.Document()
    file.core_properties.author = file.core_properties.comments = ""
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(18)
    for name in ("Note", "Table Text"):
        file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
    for name, (size, before, after) in STYLES.items():
        style = file.styles[name]
        style.element.get_or_add_rPr().clear()
        style.font.name, style.font.size = "Times New Roman", Pt(size)
        style.element.rPr.rFonts.set(qn("w:eastAsia"), "SimSun")
        if (language := current_language()) != "en":
            # Or quotation marks would be set in the Latin font.
            style.element.rPr.rFonts.set(qn("w:hint"), "eastAsia")
            file.styles.element.xpath("w:docDefaults//w:lang")[0].set(
                qn("w:eastAsia"), TAGS[language]
            )
        style.font.color.rgb = RGBColor(0, 0, 0)
        style.font.bold = name.startswith(("Title", "Heading")) or None
        for border in style.element.xpath("w:pPr/w:pBdr"):
            border.getparent().remove(border)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
    file.styles.element.append(parse_xml(_THREE_LINES))
    return file


def _add_blocks(file: WordFile, blocks: Iterable[Block]) -> None:
    for block in blocks:
        match block:
            case Heading(text, level):
                file.add_heading(visible(text), level - 1)
            case Paragraph(text, role) if role not in ("links", "key"):
                _add_text(file.add_paragraph(style="Note" if role == "note" else None), text)
            case Bullets(items):
                for item in items:
                    _add_text(file.add_paragraph(style="List Bullet"), item)
            case Table():
                for part in block.for_paper():
                    _add_table(file, part)
            case Chart(_, picture, caption):
                _add_figure(file, picture, caption)
            case Drawing(caption=caption, plain=draw):
                _add_figure(file, draw(), caption)
            case Explorer(drawing=drawing, working=working):
                _add_blocks(file, [drawing, working])
            case Details(summary, inner):
                _add_blocks(file, [Heading(summary, 3), *inner])


def _add_text(paragraph: WordParagraph, text: Text) -> None:
    if isinstance(text, tuple):
        for part in text:
            _add_text(paragraph, part)
        return
    if isinstance(text, Aside):
        paragraph.add_run(f"\n({visible(text.text)})").font.size = Pt(TABLE_POINTS - 1)
        return
    bold = isinstance(text, Strong) or (isinstance(text, ConfusionCount) and text.correct)
    paragraph.add_run(visible(plain(text))).bold = bold or None


def _add_figure(file: WordFile, picture: str, caption: str) -> None:
    paragraph = file.add_paragraph()
    paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
    paragraph.add_run().add_picture(BytesIO(for_paper(picture, "png")))
    file.add_paragraph(visible(caption), "Caption").alignment = WD_ALIGN_PARAGRAPH.CENTER


def _add_table(file: WordFile, table: Table) -> None:
    grid = file.add_table(0, len(table.header), "Three Lines")
    grid.autofit = False
    for column, ems in zip(grid.columns, _column_ems(table), strict=True):
        column.width = Pt(TABLE_POINTS * ems)
    rows, style = [table.header, *table.rows], file.styles["Table Text"].style_id
    for at, texts in enumerate(rows):
        row = grid.add_row()
        for flag in ["cantSplit"] if at else ["cantSplit", "tblHeader"]:
            row._tr.get_or_add_trPr().append(parse_xml(f"<w:{flag} {nsdecls('w')}/>"))
        for cell, text, side in zip(row.cells, texts, table.sides, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style  # by its name, a style is looked up anew for every cell
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if side == "r" else None
            if at < len(rows) - 1 and (len(rows) <= 15 or not at):
                paragraph.paragraph_format.keep_with_next = True
            _add_text(paragraph, text)
    # Word joins tables that have nothing between them.
    file.add_paragraph(style="Table Text")


def _column_ems(table: Table) -> list[float]:
    """What each column needs, and a share of the spare width for those that would wrap."""
    needs = table.column_ems()
    wishes = [
        1 + (side == "l") * max(max(width(plain(text)) for text in column) + 1 - need, 0)
        for need, side, *column in zip(needs, table.sides, table.header, *table.rows, strict=True)
    ]
    granted = min(max(PAPER_EMS - sum(needs), 0) / sum(wishes), 1)
    return [need + granted * wish for need, wish in zip(needs, wishes, strict=True)]
