"""Bytes as text. A file may be gigabytes long, so nothing here copies it without need."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from mmap import mmap
from typing import TypeVar

import chardet
import numpy as np
from numpy.typing import NDArray

from dtree.errors import DtreeError

Bytes = bytes | mmap
AnyBytes = TypeVar("AnyBytes", bound=Bytes)
BLOCK = 1 << 18
_WORD = re.compile(rb"[A-Za-z]{0,9}[\x80-\xff][0-9@-\xff]*")
# Among all that chardet knows, it mistakes small files in these for rarer encodings.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
ENCODINGS = (*_UNICODE, "gb18030", "big5", "cp1252", "cp932", "cp1251")
_detect = partial(chardet.detect, include_encodings=ENCODINGS, compat_names=False)


def blocks(data: Bytes | memoryview, overlap: int = 0) -> Iterator[NDArray[np.uint8]]:
    array = np.frombuffer(data, np.uint8)
    return (array[start : start + BLOCK + overlap] for start in range(0, len(array), BLOCK))


def count_lines(data: Bytes) -> int:
    ends = sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks(data))
    return ends + (data[-1:] != b"\n")


def as_utf8(data: AnyBytes, encoding: str | None) -> tuple[AnyBytes | bytes, tuple[str, ...]]:
    """The same text in UTF-8, and a note if its encoding had to be guessed."""
    first = next((number for number, block in enumerate(blocks(data)) if block.max() > 127), None)
    name = encoding or _detect(_telling_part(data, first))["encoding"]
    if name is None:
        raise DtreeError("this is not a text file; if it is, set encoding")
    codec = codecs.lookup(name).name
    if codec in ("ascii", "utf-8", "utf-8-sig") and (first is None or _is_long_utf8(data)):
        return data, ()
    try:
        text = str(data, codec)
    except UnicodeError as error:
        line = data[: getattr(error, "start", 0)].count(b"\n") + 1
        raise DtreeError(f"line {line} is not {name} text; set encoding") from None
    sure = encoding or codec.startswith("utf")
    notes = () if sure else (f"The text was read as {name}. If it looks wrong, set encoding.",)
    return text.encode(), notes


def _telling_part(data: Bytes, block: int | None) -> bytes:
    """The distinct words that are not ASCII, from the first block that has any.

    Shown a Chinese header above rows of ASCII, chardet answers Windows-1252.
    """
    wide = data.find(b"\0", 0, 16) >= 0 or data[:2] in (codecs.BOM_LE, codecs.BOM_BE)
    if block is None or wide:
        return data[:4096]
    line_end = data.find(b"\n", (block + 1) * BLOCK)
    words = _WORD.finditer(data, block * BLOCK, line_end if line_end > 0 else len(data))
    return b" ".join(dict.fromkeys(word[0] for word in islice(words, 2000)))


def _is_long_utf8(data: Bytes) -> bool:
    """Arrow checks text without copying it, which for long text is worth importing it."""
    if len(data) < BLOCK:
        return False
    import pyarrow as pa

    buffers = [None, pa.py_buffer(np.array([0, len(data)])), pa.py_buffer(data)]
    with suppress(pa.ArrowInvalid):
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
        return True
    return False
