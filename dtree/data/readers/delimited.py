"""CSV and its relatives, however irregular. Large regular files take the way through bulk.py."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa

from dtree.data.infer.header import HEAD_CELLS, Layout, Row, filled, find_layout
from dtree.data.infer.numerals import evident_mark
from dtree.data.readers.bulk import BULK_BYTES, read_in_bulk
from dtree.data.readers.grid import tabulate, text_lines, transposed, trimmed
from dtree.data.readers.text import as_utf8
from dtree.data.scan import Bytes
from dtree.data.spec import Reading
from dtree.data.table import Array, Table, loose_name
from dtree.errors import DtreeError

DELIMITERS = ",;\t|"


def read_delimited(
    data: Bytes, reading: Reading, headed: bool = True, spaces: bool = True
) -> Table:
    """`headed` says whether the format usually has a header, `spaces` if they may delimit."""
    data, notes = as_utf8(data, reading.encoding)
    delimiter = reading.delimiter or _sniff(data, DELIMITERS + " " * spaces)
    if delimiter == "," and _has_full_width_commas(data):
        data = bytes(data).replace("，".encode(), b",")
    layout = find_layout(_rows(data, delimiter), reading, headed)
    mark = reading.decimal or evident_mark(_possible_numbers(layout, reading))
    if len(data) >= BULK_BYTES and (table := read_in_bulk(data, delimiter, layout, mark, notes)):
        return table
    columns = transposed(_data_rows(data, delimiter, layout), layout.width)
    return tabulate(
        [trimmed(column) for column in columns], layout, notes, delimiter=delimiter, decimal=mark
    )


def _sniff(data: Bytes, candidates: str) -> str:
    sample = "".join(line for line in islice(text_lines(data), 40) if line.strip())[:20_000]
    present = [candidate for candidate in candidates if candidate in sample] or [","]
    if len(present) == 1:
        return present[0]
    import clevercsv

    dialect = clevercsv.Detector().detect(sample.replace("\0", ""), present)
    if dialect is None:
        raise DtreeError("cannot tell which character separates the cells; set delimiter")
    return str(dialect.delimiter or ",")


def _has_full_width_commas(data: Bytes) -> bool:
    """A Chinese keyboard types them. In a file without ASCII commas they can only be delimiters."""
    return data.find(b",") < 0 and "，" in next(text_lines(data), "")


def _possible_numbers(layout: Layout, reading: Reading) -> Array:
    """The first cells of the columns that the study does not rule out as numbers."""
    labels = set(map(loose_name, reading.not_numeric))
    names = [loose_name(layout.name(place)) for place in range(layout.width)]
    rows = (zip(names, row, strict=False) for row in layout.sample[: 2 + HEAD_CELLS // len(names)])
    return pa.array([cell for row in rows for name, cell in row if name not in labels], pa.string())


def _rows(data: Bytes, delimiter: str) -> Iterator[Row]:
    text = text_lines(data)
    if delimiter == " ":
        text = (line.replace("\t", " ").strip() for line in text)
    else:
        padding = re.compile(f'(?<=[^"{re.escape(delimiter)}]") +(?={re.escape(delimiter)}|$)')
        text = (padding.sub("", line) if '" ' in line else line for line in text)
    rows = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in rows:
            yield row
            line = rows.line_num + 1
    except csv.Error:
        problem = 'has a quote (") that does not close at the end of its cell'
        raise DtreeError(f"line {line} {problem}") from None


def _data_rows(data: Bytes, delimiter: str, layout: Layout) -> Iterator[Row]:
    """The rows, all of one length. Only empty cells may be spare or lacking."""
    width, needed = layout.width, filled(layout.names or layout.sample[0])[-1] + 1
    rows = islice(_rows(data, delimiter), layout.first_data, None)
    for line, row in enumerate(rows, layout.first_data + 1):
        if len(row) != width:
            used = filled(row)
            if used and (len(row) < needed or used[-1] >= width):
                raise DtreeError(
                    f"line {line} should have {needed} cells, like line {layout.start + 1}, and "
                    f"has {len(row)}: {delimiter.join(row)[:40]!r}"
                )
            row = [*row, *[""] * width][:width]
        yield row
