"""Large delimited files, read by Arrow on all cores, with the result that delimited.py would give.

Making text of every cell costs more than parsing the file. So columns that start with plain numbers
are parsed as numbers at once, and the others as dictionaries. If a later cell belies the start, the
file is read again as text.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from itertools import zip_longest

import pyarrow as pa
import pyarrow.csv

from dtree.data.infer.cells import is_blank
from dtree.data.infer.header import TableLayout
from dtree.data.infer.numerals import MISSING_MARKS, MISSING_WORDS
from dtree.data.limits import check_shape
from dtree.data.readers.tidying import blank_rows, tabulate, trimmed
from dtree.data.scan import Bytes, Chunk, by_chunk, count_lines, on_all_cores
from dtree.data.schema import Mask
from dtree.data.table import Mark, RawTable, is_text

BULK_BYTES = 100_000
_MISSING_CELLS = [
    "",
    "?",
    *(case(word) for word in MISSING_WORDS for case in (str.lower, str.upper, str.title)),
]
_REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())
# A decimal mark that no file has, for files that have not yet shown theirs.
_NO_MARK = "\x01"


def read_in_bulk(
    data: Bytes, delimiter: str, layout: TableLayout, shown: Mark | None, notes: tuple[str, ...]
) -> RawTable | None:
    """The table, if each line is one row of the same width. `shown` is its decimal mark."""
    n_rows = count_lines(data) - layout.first_data
    check_shape(n_rows, layout.width)
    if delimiter == " " or _has_padded_quote(data, delimiter):
        return None
    mark = shown or ("." if delimiter == "," else _NO_MARK)
    read = partial(parse, data, delimiter, layout.first_data, mark)
    written = cache(lambda: read([pa.string()] * layout.width))
    types = _likely_types(data, delimiter, layout, mark)
    columns = read(types)
    if not columns and pa.int64() in types:
        columns = read([pa.float64() if type_ == pa.int64() else type_ for type_ in types])
    # Only its text tells a blank row from a row of missing values.
    blank_ends = data[-1000:].replace(b"\r", b"").removesuffix(b"\n")
    n_filled = n_rows - len(blank_ends) + len(blank_ends.rstrip(b"\n"))
    if not columns or blank_rows(columns)[:n_filled].any():
        columns = written()
    if not columns or len(columns[0]) != n_rows:
        return None
    # To find them later among numbers, the file would have to be read again.
    numeric = [
        place for place, column in enumerate(columns) if column.null_count and not is_text(column)
    ]
    seen = {row[place] for row in layout.sample for place in numeric if place < len(row)}
    marks = tuple(filter(seen.__contains__, MISSING_MARKS))
    return tabulate(
        columns, layout, notes, written, delimiter=delimiter, decimal=shown, missing_marks=marks
    )


def parse(
    data: Bytes,
    delimiter: str,
    skip: int,
    mark: str,
    types: list[pa.DataType],
    quote: str | bool = '"',
) -> list[pa.Array]:
    """The trimmed columns, or none if the file does not fit these types."""
    names = [str(place) for place in range(len(types))]
    block_size = min(max(1 << 22, len(types) << 12), 1 << 27)
    try:
        columns = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skip, block_size=block_size),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, quote_char=quote, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=_MISSING_CELLS,
                decimal_point=mark,
                check_utf8=False,
            ),
        ).columns
    except pa.ArrowInvalid:
        return []
    return on_all_cores(lambda c: trimmed(c) if is_text(c) else c, columns, len(columns[0]))


def _likely_types(data: Bytes, delimiter: str, layout: TableLayout, mark: str) -> list[pa.DataType]:
    whole = r"[-+]?(0|[1-9][0-9]{0,14})"
    is_whole = re.compile(whole).fullmatch
    is_number = re.compile(rf"{whole}([{mark}][0-9]+)?([eE][-+]?[0-9]+)?").fullmatch
    may_hold_codes = cache(lambda: _has_leading_zero(data, delimiter))
    types = []
    for column in zip_longest([""] * layout.width, *layout.sample):
        cells = [cell for cell in column if not is_blank(cell)]
        if not cells or not all(map(is_number, cells)):
            types.append(_REPEATED_TEXT if 2 * len(set(cells)) < len(cells) else pa.string())
        elif all(map(is_whole, cells)):
            types.append(pa.string() if may_hold_codes() else pa.int64())
        else:
            types.append(pa.float64())
    return types[: layout.width]


def _any_cell_starts(
    data: Bytes | memoryview, delimiter: str, first: str, second: Callable[[Chunk], Mask]
) -> bool:
    def holds_one(chunk: Chunk) -> bool:
        opens = (chunk[:-2] == ord(delimiter)) | (chunk[:-2] <= ord('"'))
        opens &= chunk[1:-1] == ord(first)
        return bool((opens & second(chunk[2:])).any())

    return any(by_chunk(holds_one, data, overlap=2))


def _has_leading_zero(data: Bytes, delimiter: str) -> bool:
    """Whether a cell may be like 01 or 0x1, which Arrow would both read as 1."""
    return _any_cell_starts(data, delimiter, "0", lambda b: (b >= ord("0")) & (b != ord(delimiter)))


def _has_padded_quote(data: Bytes, delimiter: str) -> bool:
    """Whether a space may come before an opening quote, which Arrow would then take as text."""
    quoted = memoryview(data)[: data.rfind(b'"') + 1]
    return _any_cell_starts(quoted, delimiter, " ", lambda b: b == ord('"'))
