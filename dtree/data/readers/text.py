"""Bytes as text."""

import codecs
import re
from itertools import islice
from typing import TypeVar

import chardet
import numpy as np

from dtree.data.scan import CHUNK, Bytes, by_chunk
from dtree.errors import DtreeError
from dtree.language import Message

AnyBytes = TypeVar("AnyBytes", bound=Bytes)
_NOT_ASCII = re.compile(rb"[A-Za-z]{0,9}[\x80-\xff](?:[0-9@-\xff]| [A-Za-z])*")
# Among all that chardet knows, it mistakes small files in these for rarer encodings.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
ENCODINGS = (*_UNICODE, "gb18030", "big5", "cp1252", "cp932", "cp1251")


def as_utf8(data: AnyBytes, encoding: str | None) -> tuple[AnyBytes | bytes, tuple[str, ...]]:
    """The same text in UTF-8, and a note if its encoding had to be guessed."""
    first = next((at for at, top in enumerate(by_chunk(np.max, data)) if top > 127), None)
    name = (
        encoding
        or chardet.detect(
            _telling_part(data, first), include_encodings=ENCODINGS, compat_names=False
        )["encoding"]
    )
    if name is None:
        raise DtreeError("this is not a text file; if it is, set encoding")
    codec = codecs.lookup(name).name
    is_utf8 = codec in ("ascii", "utf-8", "utf-8-sig")
    # ASCII with control characters may be called Windows-1252.
    if first is None and (is_utf8 or codec == "cp1252"):
        return data, ()
    try:
        text = str(data, codec)
    except UnicodeError as error:
        line = data[: getattr(error, "start", 0)].count(b"\n") + 1
        raise DtreeError(f"line {line} is not {name} text; set encoding") from None
    sure = encoding or codec.startswith("utf")
    notes = (
        ()
        if sure
        else (Message("The text was read as {name}. If it looks wrong, set encoding.", name=name),)
    )
    return data if is_utf8 else text.encode(), notes


def _telling_part(data: Bytes, chunk: int | None) -> bytes:
    """The distinct words that are not ASCII, from the first chunk that has any.

    Shown whole lines, with their numbers and repeated labels, chardet errs ten times as often.
    """
    wide = data.find(b"\0", 0, 16) >= 0 or data[:2] in (codecs.BOM_LE, codecs.BOM_BE)
    if chunk is None or wide:
        return data[:4096]
    line_end = data.find(b"\n", (chunk + 1) * CHUNK)
    words = _NOT_ASCII.finditer(data, chunk * CHUNK, line_end if line_end > 0 else len(data))
    return b",".join(dict.fromkeys(word[0] for word in islice(words, 2000)))
