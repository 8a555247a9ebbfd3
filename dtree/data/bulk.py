"""Large delimited files, read by Arrow on all cores, with the result that delimited.py would give.

Making text of every cell costs more than parsing the file. So columns that start with plain numbers
are parsed as numbers at once, and the others as dictionaries. If a later cell belies the start, the
file is read again as text.
"""

import re
from functools import cache, partial
from itertools import zip_longest

import pyarrow as pa
import pyarrow.csv

from dtree.data.grid import blank_rows, tabulate, trimmed
from dtree.data.header import Layout, is_blank
from dtree.data.limits import check_shape
from dtree.data.numerals import GAPS
from dtree.data.table import Array, Mark, Table, is_text, on_all_cores
from dtree.data.text import Bytes, blocks, count_lines

_GAPS = ["", "?", *(case(gap) for gap in GAPS for case in (str.lower, str.upper, str.title))]
_REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())
# A decimal mark that no file has, for files that have not yet shown theirs.
_NO_MARK = "\x01"


def read_in_bulk(
    data: Bytes, delimiter: str, layout: Layout, shown: Mark | None, notes: tuple[str, ...]
) -> Table | None:
    """The table, if each line is one row of the same width. `shown` is its decimal mark."""
    n_rows = count_lines(data) - layout.first_data
    check_shape(n_rows, layout.width)
    if delimiter == " " or _has_padded_quote(data, delimiter):
        return None
    mark = shown or ("." if delimiter == "," else _NO_MARK)
    parse = partial(_parse, data, delimiter, layout.first_data, mark)
    written = cache(lambda: parse([pa.string()] * layout.width))
    columns = parse(_likely_types(data, delimiter, layout, mark))
    # Only its text tells a blank row from a row of gaps.
    blank_ends = data[-1000:].replace(b"\r", b"").removesuffix(b"\n")
    n_filled = n_rows - len(blank_ends) + len(blank_ends.rstrip(b"\n"))
    if not columns or blank_rows(columns)[:n_filled].any():
        columns = written()
    if not columns or len(columns[0]) != n_rows:
        return None
    return tabulate(columns, layout, notes, written, delimiter=delimiter, decimal=shown)


def _parse(
    data: Bytes, delimiter: str, skip: int, mark: str, types: list[pa.DataType]
) -> list[Array]:
    """The trimmed columns, or none if the file does not fit these types."""
    names = [str(place) for place in range(len(types))]
    block_size = max(1 << 21, len(types) << 9)
    try:
        columns = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skip, block_size=block_size),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=_GAPS,
                decimal_point=mark,
                check_utf8=False,
            ),
        ).columns
    except pa.ArrowInvalid:
        return []
    return on_all_cores(lambda c: trimmed(c) if is_text(c) else c, columns, len(columns[0]))


def _likely_types(data: Bytes, delimiter: str, layout: Layout, mark: str) -> list[pa.DataType]:
    whole = r"[-+]?(0|[1-9][0-9]{0,14})"
    is_whole = re.compile(whole).fullmatch
    is_number = re.compile(rf"{whole}([{mark}][0-9]+)?([eE][-+]?[0-9]+)?").fullmatch
    may_hold_codes = cache(lambda: _has_leading_zero(data, delimiter))
    types = []
    for column in zip_longest([""] * layout.width, *layout.sample):
        cells = [cell for cell in column if not is_blank(cell)]
        if not cells or not all(map(is_number, cells)):
            types.append(_REPEATED_TEXT if 2 * len(set(cells)) < len(cells) else pa.string())
        elif all(map(is_whole, cells)) and may_hold_codes():
            types.append(pa.string())
        else:
            types.append(pa.float64())
    return types[: layout.width]


def _opens_cell(before: Array, delimiter: str) -> Array:
    return (before == ord(delimiter)) | (before <= ord('"'))


def _has_leading_zero(data: Bytes, delimiter: str) -> bool:
    return any(
        (_opens_cell(b[:-2], delimiter) & (b[1:-1] == ord("0")) & (b[2:] - ord("0") < 10)).any()
        for b in blocks(data, overlap=2)
    )


def _has_padded_quote(data: Bytes, delimiter: str) -> bool:
    """Whether a space may come before an opening quote, which Arrow would then take as text."""
    return any(
        (_opens_cell(b[:-2], delimiter) & (b[1:-1] == ord(" ")) & (b[2:] == ord('"'))).any()
        for b in blocks(memoryview(data)[: data.rfind(b'"') + 1], overlap=2)
    )
