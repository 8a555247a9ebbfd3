"""Bytes as text."""

import chardet

from dtree.errors import DtreeError

# Among all that chardet knows, it mistakes small files in these for rarer encodings.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
ENCODINGS = (*_UNICODE, "gb18030", "big5", "cp1252")


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The same text in UTF-8, and a note if its encoding had to be guessed."""
    name = (
        encoding
        or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"]
    )
    if name is None:
        raise DtreeError("this is not a text file; if it is, set encoding")
    if name == "ascii" and not encoding:
        return data, ()
    try:
        text = data.decode(name)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise DtreeError(f"line {line} is not {name} text; set encoding") from None
    sure = encoding or name.lower().startswith("utf")
    notes = () if sure else (f"The text was read as {name}. If it looks wrong, set encoding.",)
    return text.removeprefix("\ufeff").encode(), notes
