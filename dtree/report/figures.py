"""Pictures at their size on a journal's page, as SVG, PNG or PDF."""

import re
from functools import cache
from io import BytesIO
from typing import cast
from xml.etree import ElementTree

from dtree.errors import DtreeError
from dtree.report import svg
from dtree.report.config import FigureFormat

DOTS_PER_INCH = 300
# No font has a glyph for this private character.
_UNDRAWABLE = "\U0010fffd"
# What `visible` makes of a line break, as in a workbook's header. Few fonts have these.
_CONTROL_PICTURES = re.compile("[\u2400-\u241f]")
_CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_CHINESE_TEXT = re.compile(f"<text([^<]*{_CHINESE.pattern}[^<]*)")


def for_paper(picture: str, to: FigureFormat) -> bytes:
    """One of our SVG pictures, scaled to a column or a page. In PDF its text stays text."""
    picture = _CONTROL_PICTURES.sub(" ", picture)
    if to == "svg":
        return svg.resized(picture, "pt").encode()
    import vl_convert

    words = "".join(ElementTree.fromstring(picture).itertext())
    if missing := "".join(each for each in set(words) if not _has_glyph(each)):
        if _CHINESE.search(missing):
            raise DtreeError("there is no Chinese font: install the package fonts-noto-cjk")
        raise DtreeError(f"no font here can draw {min(missing)}: try the package fonts-noto-core")
    # The converter takes the first installed font, and for what that lacks, any other at all.
    chinese = f'<text font-family="{svg.CHINESE_FONTS}, sans-serif"'
    # A Chinese font's dot is as wide as ours with its two spaces.
    picture = _CHINESE_TEXT.sub(lambda found: chinese + found[1].replace(" · ", "·"), picture)
    # It counts 72 pixels to the inch.
    picture = svg.resized(picture, "px")
    if to == "pdf":
        return _in_order(vl_convert.svg_to_pdf(picture))
    return vl_convert.svg_to_png(picture, ppi=DOTS_PER_INCH)


def _in_order(pdf: bytes) -> bytes:
    """The same PDF for the same picture: the converter lists its resources in a random order."""
    from pypdf import PdfReader, PdfWriter
    from pypdf.generic import DictionaryObject

    reader, writer = PdfReader(BytesIO(pdf)), PdfWriter()
    for resources in cast(DictionaryObject, reader.pages[0]["/Resources"]).values():
        if isinstance(resources, DictionaryObject):
            resources.update({name: resources.pop(name) for name in sorted(resources)})
    writer.pdf_header = reader.pdf_header
    writer.add_page(reader.pages[0])
    writer.write(ordered := BytesIO())
    return ordered.getvalue()


def _has_glyph(character: str) -> bool:
    return character.isascii() or _pixels(character) != _pixels(_UNDRAWABLE)


@cache
def _pixels(character: str) -> bytes:
    import vl_convert

    return vl_convert.svg_to_png(svg.picture(16, 16, [svg.text(8, 12, character)]))
