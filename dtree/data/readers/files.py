"""File formats, by the ending of the name. A new format is one row of FORMATS."""

import importlib
import io
import lzma
import mmap
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from dtree.data.limits import LIMITS, check_limit
from dtree.data.readers.arff import read_arff
from dtree.data.readers.delimited import read_delimited
from dtree.data.readers.parquet import read_parquet
from dtree.data.readers.workbooks import read_workbook
from dtree.data.scan import Bytes
from dtree.data.spec import COMPRESSIONS, LAYOUT_KEYS, Reading
from dtree.data.table import Table, some
from dtree.errors import DtreeError


class Format(NamedTuple):
    """`keys` are those of LAYOUT_KEYS that mean something for it."""

    name: str
    endings: tuple[str, ...]
    read: Callable[[Bytes, Reading], Table]
    keys: tuple[str, ...]


MAPPED_BYTES = 10_000_000
_TEXT_KEYS = ("encoding", "delimiter", "header")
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
        ("header", "sheet"),
    ),
    Format("Parquet", (".parquet", ".pq"), read_parquet, ()),
)


def read_file(path: Path, reading: Reading, shared_keys: bool = False) -> Table:
    """`shared_keys` says that the keys were written for another file, perhaps of another format."""
    try:
        with _opened(path) as (name, stream):
            data = _content(stream)
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise DtreeError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
    ending = Path(name).suffix.lower()
    format_ = next((known for known in FORMATS if ending in known.endings), FORMATS[0])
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


@contextmanager
def _opened(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """The name and content of the file, or of the one that is compressed in it."""
    module = COMPRESSIONS.get(path.suffix.lower())
    if module == "zipfile":
        with zipfile.ZipFile(path) as archive:
            name = _only_table(archive.namelist())
            with archive.open(name) as stream:
                yield name, stream
    else:
        with importlib.import_module(module or "io").open(path, "rb") as stream:
            yield path.stem if module else path.name, stream


def _content(stream: IO[bytes]) -> Bytes:
    if not stream.seekable():
        return stream.read()
    # Seeking measures a compressed file without holding it.
    stream.seek(LIMITS["bytes"])
    check_limit("bytes", LIMITS["bytes"] + len(stream.read(1)))
    if isinstance(stream, io.BufferedReader) and stream.seek(0, io.SEEK_END) > MAPPED_BYTES:
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    stream.seek(0)
    return stream.read()


def _only_table(members: list[str]) -> str:
    files = [name for name in members if not name.endswith("/") and "__MACOSX/" not in name]
    endings = tuple(ending for known in FORMATS[1:] for ending in known.endings)
    tables = [name for name in files if name.lower().endswith(endings)] or files
    if len(tables) != 1:
        raise DtreeError(
            f"the archive should hold one table, and it holds {some(tables) or 'none'}"
        )
    return tables[0]
