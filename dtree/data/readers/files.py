"""File formats, by the ending of the name. A new format is one row of FORMATS."""

import importlib
import io
import lzma
import mmap
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from dtree.data.infer.header import HEAD_ROWS
from dtree.data.limits import LIMITS, check_limit
from dtree.data.readers.arff import read_arff
from dtree.data.readers.delimited import DELIMITERS, read_delimited
from dtree.data.readers.labelled import read_spss, read_stata
from dtree.data.readers.parquet import read_parquet
from dtree.data.readers.workbooks import read_workbook
from dtree.data.scan import Bytes
from dtree.data.spec import COMPRESSIONS, LAYOUT_KEYS, Reading
from dtree.data.table import RawTable, some
from dtree.errors import DtreeError


class Format(NamedTuple):
    """`keys` are those of LAYOUT_KEYS that mean something for it."""

    name: str
    endings: tuple[str, ...]
    read: Callable[[Bytes, Reading], RawTable]
    keys: tuple[str, ...]
    is_text: bool = True


MAPPED_BYTES = 10_000_000
# A compressed file that holds more is measured before it is read.
HELD_BYTES = 100_000_000
MOST_GZIP_RATIO = 1032
_GZIP_HEADER = re.compile(rb"\x1f\x8b\x08[\x00-\x1f].{4}[\x00\x02\x04][\x00-\x0d\xff]", re.DOTALL)
_TEXT_KEYS = ("encoding", "delimiter", "header", "data_line", "row_names")
# The first also reads any ending that is not listed.
FORMATS = (
    Format("delimited text", (".txt",), read_delimited, _TEXT_KEYS),
    Format("CSV", (".csv", ".tsv"), partial(read_delimited, spaces=False), _TEXT_KEYS),
    Format("UCI data", (".data", ".test"), partial(read_delimited, headed=False), _TEXT_KEYS),
    Format("ARFF", (".arff",), read_arff, ("encoding",)),
    Format(
        "a workbook",
        (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
        read_workbook,
        ("header", "data_line", "sheet"),
        is_text=False,
    ),
    Format("Parquet", (".parquet", ".pq"), read_parquet, (), is_text=False),
    Format("SPSS", (".sav", ".zsav"), read_spss, ("encoding",), is_text=False),
    Format("Stata", (".dta",), read_stata, ("encoding",), is_text=False),
)


def read_file(path: Path, reading: Reading, shared_keys: bool = False) -> RawTable:
    """`shared_keys` says that the keys were written for another file, perhaps of another format."""
    try:
        with _opened(path) as (name, stream):
            format_ = _format_of(name)
            data = _content(stream, format_.is_text)
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise DtreeError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
    for key in () if shared_keys else LAYOUT_KEYS:
        if getattr(reading, key) is not None and key not in format_.keys:
            raise DtreeError(f"{key} has no effect on {format_.name}")
    return format_.read(data, reading)


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Start the message of any error with the name of its file."""
    try:
        yield
    except DtreeError as error:
        raise DtreeError(f"{source}: {error}") from None


def _format_of(name: str) -> Format:
    ending = Path(name).suffix.lower()
    return next((known for known in FORMATS if ending in known.endings), FORMATS[0])


@contextmanager
def _opened(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """The name and content of the file, or of the one that is compressed in it."""
    module = COMPRESSIONS.get(path.suffix.lower())
    if module == "zipfile":
        with zipfile.ZipFile(path) as archive:
            name = _only_table(archive.namelist())
            check_limit("bytes", archive.getinfo(name).file_size)
            with archive.open(name) as stream:
                yield name, stream
    else:
        if module == "gzip" and path.stat().st_size > LIMITS["bytes"] / MOST_GZIP_RATIO:
            for size in accumulate(_stated_sizes(path)):
                check_limit("bytes", size, ", unless the file is cut short")
        elif module == "lzma":
            check_limit("bytes", _indexed_size(path))
        with importlib.import_module(module or "io").open(path, "rb") as stream:
            yield path.stem if module else path.name, stream


def _stated_sizes(path: Path) -> Iterator[int]:
    """Each member of a gzip file ends with the size of its content, less any multiple of 4 GiB.

    One that ends where a chunk does is missed, which only leaves more to `_measure`.
    """
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4))
        yield int.from_bytes(file.read(), "little")
        file.seek(0)
        # Other formats may hold gzip streams of their own, which would pass for members.
        while _format_of(path.stem).is_text and (chunk := file.read(1 << 20)):
            for start in map(re.Match.start, _GZIP_HEADER.finditer(chunk, 4)):
                if _inflates(chunk[start : start + 1024]):
                    yield int.from_bytes(chunk[start - 4 : start], "little")


def _inflates(start: bytes) -> bool:
    """Whether it is a gzip member's, since compressed bytes can look like a header by chance."""
    try:
        return bool(zlib.decompressobj(wbits=31).decompress(start, 4096))
    except zlib.error:
        return False


def _indexed_size(path: Path) -> int:
    """An xz file ends with an index of its blocks' sizes. Of joined files, this is the last's."""
    with path.open("rb") as file:
        footer_start = file.seek(max(0, path.stat().st_size - 12))
        if (footer := file.read())[10:] != b"YZ":
            return 0
        length = 4 + 4 * int.from_bytes(footer[4:8], "little")
        file.seek(max(0, footer_start - length))
        index = file.read(min(length, 1 << 20))
    if zlib.crc32(index[:-4]).to_bytes(4, "little") != index[-4:]:
        return 0
    # A zero and the count, then each block's packed and true size, at seven bits to a byte.
    sizes = re.findall(rb"[\x80-\xff]{0,8}[\x00-\x7f]", index[:-4])[3::2]
    return sum((byte & 127) << 7 * place for size in sizes for place, byte in enumerate(size))


def _content(stream: IO[bytes], is_text: bool) -> Bytes:
    if not stream.seekable():
        return stream.read()
    if isinstance(stream, io.BufferedReader):
        check_limit("bytes", size := stream.seek(0, io.SEEK_END))
        if size > MAPPED_BYTES:
            return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    elif len(start := stream.read(HELD_BYTES)) < HELD_BYTES:
        check_limit("bytes", len(start))
        return start
    else:
        _measure(chain([start], iter(partial(stream.read, 1 << 20), b"")), is_text)
    stream.seek(0)
    return stream.read()


def _measure(chunks: Iterable[bytes], is_text: bool) -> None:
    """Refuse a compressed file as soon as it passes a limit, without holding it."""
    size = n_lines = n_delimiters = line_start = 0
    delimiter = None
    for chunk in chunks:
        if is_text:
            delimiter = delimiter or max(DELIMITERS.encode(), key=chunk[:100_000].count)
            line_end = ord("\n" if b"\n" in chunk else "\r")
            codes = np.frombuffer(chunk, np.uint8)
            n_lines += int(np.count_nonzero(codes == line_end))
            n_delimiters += int(np.count_nonzero(codes == delimiter))
            if (last := chunk.rfind(line_end)) >= 0:
                line_start = size + last
            # A character takes four bytes at most.
            check_limit("characters in a line", (size + len(chunk) - line_start) // 4)
            check_limit("rows", n_lines - HEAD_ROWS)
            check_limit("cells", n_delimiters)
        check_limit("bytes", size := size + len(chunk))


def _only_table(members: list[str]) -> str:
    files = [name for name in members if not name.endswith("/") and "__MACOSX/" not in name]
    endings = tuple(ending for known in FORMATS[1:] for ending in known.endings)
    tables = [name for name in files if name.lower().endswith(endings)] or files
    if len(tables) != 1:
        raise DtreeError(
            f"the archive should hold one table, and it holds {some(tables) or 'none'}"
        )
    return tables[0]
