"""CSV and its relatives. Arrow reads regular files fast; the csv module reads the others."""

import csv
import io
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import clevercsv
import pyarrow as pa
import pyarrow.csv

from dtree.data.grid import HEAD_ROWS, Row, filled, first_row, tabulate, transposed, trimmed
from dtree.data.limits import check_shape
from dtree.data.spec import Reading
from dtree.data.table import Array, Table
from dtree.data.text import as_utf8
from dtree.errors import DtreeError

DELIMITERS = [",", ";", "\t", "|", " "]


def read_delimited(data: bytes, reading: Reading, headed: bool = True) -> Table:
    data, notes = as_utf8(data, reading.encoding)
    delimiter = reading.delimiter or _sniff(data)
    head = list(islice(_rows(data, delimiter), HEAD_ROWS + (reading.header or 0)))
    start = first_row(head, reading)
    width = len(head[start])
    n_lines = data.count(b"\n") + (not data.endswith(b"\n"))
    check_shape(n_lines - start - 1, width)
    columns = _read_regular(data, delimiter, start, width, n_lines)
    if columns is None:
        columns = [trimmed(column) for column in transposed(_even(data, delimiter, start), width)]
    return tabulate(columns, start, reading, headed, delimiter=delimiter, notes=notes)


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8")


def _sniff(data: bytes) -> str:
    lines = [line for line in islice(_lines(data), 40) if line.strip()]
    sample = "".join(lines)[:20_000].replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, DELIMITERS)
    if dialect is None:
        raise DtreeError("cannot tell which character separates the cells; set delimiter")
    return str(dialect.delimiter or ",")


def _rows(data: bytes, delimiter: str) -> Iterator[Row]:
    lines = _lines(data)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    padded_quote = re.compile(f'(?<=[^"{re.escape(delimiter)}]") +(?={re.escape(delimiter)}|$)')
    if delimiter != " " and b'" ' in data:
        lines = (padded_quote.sub("", line) for line in lines)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in rows:
            yield row
            line = rows.line_num + 1
    except csv.Error:
        problem = 'has a quote (") that does not close at the end of its cell'
        raise DtreeError(f"line {line} {problem}") from None


def _even(data: bytes, delimiter: str, start: int) -> Iterator[Row]:
    """The table's rows, all as long as its first. Only empty cells may be spare or lacking."""
    rows = islice(_rows(data, delimiter), start, None)
    first = next(rows)
    yield first
    width, needed = len(first), filled(first)[-1] + 1
    for line, row in enumerate(rows, start + 2):
        if len(row) != width:
            used = filled(row)
            if used and (len(row) < needed or used[-1] >= width):
                raise DtreeError(
                    f"line {line} has {len(row)} cells where line {start + 1} has {needed}: "
                    f"{delimiter.join(row)[:40]!r}; correct it, or set header or delimiter"
                )
            row = [*row, *[""] * width][:width]
        yield row


def _read_regular(
    data: bytes, delimiter: str, start: int, width: int, n_lines: int
) -> list[Array] | None:
    """The trimmed columns, if each line is one row of the same width."""
    if delimiter == " " or (b'"' in data and re.search(rb'[,;|\t\n] +"', data)):
        return None
    names = [str(place) for place in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=start, block_size=1 << 24),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != n_lines - start:
        return None
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
        return list(pool.map(trimmed, table.columns))
