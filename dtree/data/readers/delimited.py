"""CSV and its relatives, however irregular. Large regular files take the way through bulk.py."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import pyarrow as pa

from dtree.data.infer.cells import TextRow, filled
from dtree.data.infer.extra_rows import count_footnotes
from dtree.data.infer.header import HEAD_CELLS, TableLayout, find_layout
from dtree.data.infer.numerals import evident_mark
from dtree.data.limits import LIMITS
from dtree.data.readers.bulk import BULK_BYTES, read_in_bulk
from dtree.data.readers.text import as_utf8
from dtree.data.readers.tidying import footnote_note, tabulate, text_lines, transposed, trimmed
from dtree.data.scan import Bytes
from dtree.data.spec import Reading
from dtree.data.table import RawTable, loose_name
from dtree.errors import DtreeError

DELIMITERS = ",;\t|"
TAIL_BYTES = 20_000
_ESCAPED_QUOTE = re.compile(rb'\\"\w')
_QUOTED = r'"[^"]*("|$)'


def read_delimited(
    data: Bytes, reading: Reading, headed: bool = True, spaces: bool = True
) -> RawTable:
    """`headed` says whether the format usually has a header, `spaces` if they may delimit."""
    data, notes = as_utf8(data, reading.encoding)
    sample = "".join(line for line in islice(text_lines(data), 40) if line.strip())[:20_000]
    delimiter = reading.delimiter or _sniff(sample, DELIMITERS + " " * spaces)
    if delimiter == "," and _has_full_width_commas(data):
        data = bytes(data).replace("，".encode(), b",")
    # In a file of numbers the quotes end with the header, and so can the searches for them.
    quotes_end = data.rfind(b'"') + 2 if sample.startswith('"') else 0
    # R's write.table puts a backslash before a quote, where others double it.
    if _ESCAPED_QUOTE.search(data, 0, quotes_end):
        data, sample = bytes(data).replace(rb"\"", b'""'), sample.replace(r"\"", '""')
    quote, quoted = _quote(sample, delimiter), _quotes_all_text(sample)
    if footnotes := _footnotes(data, delimiter):
        data = data[: -len(footnotes)]
        notes = (*notes, footnote_note(footnotes.decode().splitlines()[0].strip(f'"{delimiter}')))
    # R writes a missing value as a bare NA, and the text NA in quotes.
    marks = ("NA",) if quoted and data.find(b'"NA"', 0, quotes_end) < 0 else ()
    if quoted and not marks and data.find(f"{delimiter}NA".encode()) + data.find(b"\nNA") > -2:
        data = re.sub(rb'("[^"]*")|\bNA\b', lambda found: found[1] or b"?", data)
    layout = find_layout(_rows(data, delimiter, quote), reading, headed, quoted)
    mark = reading.decimal or evident_mark(_possible_numbers(layout, reading))
    in_bulk = len(data) >= BULK_BYTES and quote == '"'
    table = read_in_bulk(data, delimiter, layout, mark, notes) if in_bulk else None
    if table is None:
        columns = map(trimmed, transposed(_data_rows(data, delimiter, quote, layout), layout.width))
        table = tabulate(list(columns), layout, notes, delimiter=delimiter, decimal=mark)
    return replace(table, missing_marks=(*table.missing_marks, *marks))


def _quote(sample: str, delimiter: str) -> str:
    """The single quote, if every cell that starts with one ends with one and none has the other."""
    start, end = f"(?m)(?:^|{re.escape(delimiter)}) *", f" *(?={re.escape(delimiter)}|$)"
    lines = sample.rpartition("\n")[0]
    opened = len(re.findall(f"{start}['\"]", lines))
    return "'" if 0 < opened == len(re.findall(f"{start}'(?:[^'\n]|'')*'{end}", lines)) else '"'


def _quotes_all_text(sample: str) -> bool:
    lines = sample.rpartition("\n")[0]
    unquoted = re.sub(rf"{_QUOTED}|\b(NA|NaN|Inf|TRUE|FALSE)\b|\de", "", lines)
    return lines.startswith('"') and not re.search(r"[^\W\d]", unquoted)


def _footnotes(data: Bytes, delimiter: str) -> bytes:
    """The end of the file that is not part of its table."""
    lines = data[-TAIL_BYTES:].splitlines(keepends=True)
    # A line may lie inside a quoted cell, so each is split by itself.
    texts = (line.decode(errors="replace") for line in reversed(lines))
    count = count_footnotes(next(csv.reader([text], delimiter=delimiter)) for text in texts)
    footnotes = b"".join(lines[len(lines) - count :])
    return b"" if footnotes.count(b'"') % 2 else footnotes


def _sniff(sample: str, candidates: str) -> str:
    # Text seldom holds a tab, so the same number of them in each line settles it.
    tabs = {line.count("\t") for line in sample.splitlines()[:-1]}
    if len(tabs) == 1 and tabs != {0} and not re.search(r"[,;] *\t|\t[,;]|  |[,;]\"\t", sample):
        return "\t"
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


def _possible_numbers(layout: TableLayout, reading: Reading) -> pa.Array:
    """The first cells of the columns that the study does not rule out as numbers."""
    labels = set(map(loose_name, reading.not_numeric))
    names = [loose_name(layout.name(place)) for place in range(layout.width)]
    rows = (zip(names, row, strict=False) for row in layout.sample[: 2 + HEAD_CELLS // len(names)])
    return pa.array([cell for row in rows for name, cell in row if name not in labels], pa.string())


def _rows(data: Bytes, delimiter: str, quote: str) -> Iterator[TextRow]:
    text = text_lines(data)
    if delimiter == " ":
        text = (line.replace("\t", " ").strip() for line in text)
    else:
        padding = re.compile(f'(?<=[^"{re.escape(delimiter)}]") +(?={re.escape(delimiter)}|$)')
        text = (padding.sub("", line) if '" ' in line else line for line in text)
    csv.field_size_limit(LIMITS["bytes"])
    rows = csv.reader(
        text, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for row in rows:
            yield row
            line = rows.line_num + 1
    except csv.Error:
        problem = f"has a quote ({quote}) that does not close at the end of its cell"
        raise DtreeError(f"line {line} {problem}") from None


def _data_rows(data: Bytes, delimiter: str, quote: str, layout: TableLayout) -> Iterator[TextRow]:
    """The rows, all of one length. Only empty cells may be spare or lacking."""
    width, needed = layout.width, filled(layout.names or layout.sample[0])[-1] + 1
    rows = islice(_rows(data, delimiter, quote), layout.first_data, None)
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
