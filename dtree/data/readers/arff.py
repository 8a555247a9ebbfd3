"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtree.data.infer.numerals import mask, parse_numbers
from dtree.data.limits import check_shape
from dtree.data.readers.bulk import BULK_BYTES, parse
from dtree.data.readers.java_dates import parse_java_dates
from dtree.data.readers.text import as_utf8
from dtree.data.readers.tidying import text_lines, transposed
from dtree.data.scan import Bytes, count_lines
from dtree.data.spec import Reading
from dtree.data.table import RawTable
from dtree.errors import DtreeError

Lines = Iterator[tuple[int, str]]

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}'"]|[^\0- ,{}%'"]+""")
_NEEDS_TOKENS = re.compile(r"""[\0- {}%'"]|,$""")
_ONE_TOKEN = r"""^([^\x00- ,{}%'"]+|'[^'\\]*'|"[^"\\]*")$"""
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read_arff(data: Bytes, reading: Reading) -> RawTable:
    data, notes = as_utf8(data, reading.encoding)
    numbered = ((number, line.strip()) for number, line in enumerate(text_lines(data), 1))
    names, types, header_end = _read_header(numbered)
    # A few bytes of sparse rows can stand for very many cells.
    check_shape(count_lines(data) - len(names) - 2, len(names))
    zeros = [type_[1] if type_[0] == "{" else "0" for type_ in types]
    if columns := _read_plain_rows(data, header_end, len(names)):
        lines = np.arange(len(columns[0])) + header_end + 1
    else:
        numbers: list[int] = []
        columns = transposed(_read_rows(numbered, zeros, numbers), len(names))
        lines = np.array(numbers)
    table = RawTable.of(names, columns, lines=lines, declared=True, notes=notes)
    typed = [_convert(table, place, type_) for place, type_ in enumerate(types)]
    return replace(table, columns=typed, decimal=".")


def _tokens(number: int, line: str) -> list[str]:
    """The line's words, still in their quotes, so that '?' differs from ?."""
    tokens = _TOKEN.findall(line)
    if "'" in tokens or '"' in tokens:
        raise DtreeError(f"line {number} has a quote that does not close")
    return tokens[:-1] if tokens and tokens[-1][0] == "%" else tokens


def _unquote(token: str) -> str:
    if token[:1] not in ("'", '"'):
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _read_header(lines: Lines) -> tuple[list[str], list[list[str]], int]:
    """The names, the types, and the number of the @data line."""
    names: list[str] = []
    types: list[list[str]] = []
    for number, line in lines:
        if line.lower().startswith("@relation"):
            continue
        match _tokens(number, line):
            case []:
                pass
            case [word] if word.lower() == "@data" and names:
                return names, types, number
            case [word, name, kind, *details] if word.lower() == "@attribute":
                if kind.lower() not in ("{", "numeric", "real", "integer", "string", "date"):
                    raise DtreeError(f"line {number}: attributes of type {kind} cannot be read")
                # A list of values may go on over several lines.
                while kind == "{" and "}" not in details:
                    if (more := next(lines, None)) is None or more[1].startswith("@"):
                        raise DtreeError(f"line {number}: the list of values does not close")
                    details += _tokens(*more)
                names.append(_unquote(name))
                types.append([kind.lower(), *details])
            case _:
                raise DtreeError(f"line {number} is not part of an ARFF header: {line[:40]!r}")
    raise DtreeError("there is no @data line")


def _read_plain_rows(data: Bytes, skip: int, width: int) -> list[pa.Array]:
    """The columns of a large file by Arrow, if commas alone part its tokens; else none."""
    if len(data) < BULK_BYTES:
        return []
    columns = parse(data, ",", skip, ".", [pa.string()] * width, quote=False)
    is_plain = (pc.all(pc.match_substring_regex(c, _ONE_TOKEN), skip_nulls=False) for c in columns)
    return columns if all(each.as_py() for each in is_plain) else []


def _read_rows(lines: Lines, zeros: list[str], numbers: list[int]) -> Iterator[list[str]]:
    """Each row's tokens. Its line number is added to `numbers`."""
    for number, line in lines:
        row = _tokens(number, line) if not line or _NEEDS_TOKENS.search(line) else line.split(",")
        if not row:
            continue
        if row[-1] == "}" and "{" in row[1:]:
            advice = "put the weights in an attribute, and name it under weight"
            raise DtreeError(f"line {number} ends with a weight in braces; {advice}")
        if row[0] == "{":
            row = _dense(number, row, zeros)
        if len(row) != len(zeros):
            raise DtreeError(f"line {number} has {len(row)} values for {len(zeros)} attributes")
        numbers.append(number)
        yield row


def _dense(number: int, tokens: list[str], zeros: list[str]) -> list[str]:
    places, row = tokens[1:-1:2], zeros.copy()
    well_formed = tokens[-1] == "}" and len(tokens) % 2 == 0
    if not (well_formed and all(place.isdecimal() and int(place) < len(row) for place in places)):
        raise DtreeError(f"line {number} is not a sparse row such as {{0 a, 3 1.5}}")
    for place, value in zip(places, tokens[2:-1:2], strict=True):
        row[int(place)] = value
    return row


def _convert(table: RawTable, place: int, type_: list[str]) -> pa.Array:
    kind, *details = type_
    text = pc.if_else(pc.equal(table.columns[place], "?"), None, table.columns[place])
    if kind in ("numeric", "real", "integer"):
        column = pa.array(parse_numbers(pc.utf8_trim(text, "'\""), "."), from_pandas=True)
        text = pc.if_else(pc.equal(pc.ascii_lower(text), "nan"), None, text)
        problem = "is not a number"
    else:
        coded = text.dictionary_encode()
        found = [_unquote(token) for token in coded.dictionary.to_pylist()]
        if kind == "date":
            if details:
                dates = parse_java_dates(found, _unquote(details[0]), table.names[place])
            else:
                dates = pd.to_datetime(found, format="ISO8601", errors="coerce", utc=True)
            column, problem = pa.array(dates).take(coded.indices), "is not a date as declared"
        else:
            listed = map(_unquote, details[: details.index("}")]) if kind == "{" else sorted(found)
            values = pa.array(list(dict.fromkeys(listed)), pa.string())
            codes = pc.index_in(pa.array(found, pa.string()), values).take(coded.indices)
            column = pa.DictionaryArray.from_arrays(codes, values, ordered=True)
            problem = "is not among the declared values"
    if column.null_count > text.null_count:
        raise table.fault(place, (mask(column.is_null()) & mask(text.is_valid())).argmax(), problem)
    return column
