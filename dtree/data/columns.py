"""A table's columns, read as numbers, dates or labels. No cell changes a column's type silently."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtree.data import labels
from dtree.data.dates import DATE_LIKE, parse_dates
from dtree.data.frames import seconds
from dtree.data.numerals import (
    GAPS,
    decimal_mark,
    floats,
    mask,
    matches,
    other_mark,
    parse_numbers,
    without_gap_words,
)
from dtree.data.schema import Column, Floats, Kind, Notation, Value
from dtree.data.spec import Reading
from dtree.data.table import Array, Mark, Table
from dtree.errors import DtreeError

# Whole numbers from here on cannot all be told apart as float64.
EXACT = 2.0**53
ROWS_WORTH_THREADS = 20_000


class Typed(NamedTuple):
    """A column, its cells, and a remark if its type is not the obvious one."""

    column: Column
    cells: Floats
    note: str = ""


@dataclass(frozen=True)
class Columns:
    """Reads a table's columns as the study and the file's own habits say."""

    table: Table
    reading: Reading
    decimal: Mark
    kinds: dict[int, Kind]
    gaps: dict[int, tuple[str, ...]]

    @classmethod
    def of(
        cls, table: Table, reading: Reading, unread: Iterable[int] = (), habit: Mark | None = None
    ) -> Self:
        kinds: dict[int, Kind] = {table.find(n, "nominal"): "nominal" for n in reading.nominal}
        for name in reading.numeric:
            if kinds.setdefault(table.find(name, "numeric"), "numeric") != "numeric":
                raise DtreeError(f"column {name!r} is listed as both nominal and numeric")
        places = range(len(table.names))
        if isinstance(words := reading.missing_values, dict):
            gaps = {table.find(name, "missing_values"): cells for name, cells in words.items()}
        else:
            gaps = dict.fromkeys(places, words)
        skipped = {*unread, *(place for place, kind in kinds.items() if kind == "nominal")}
        witnesses = [place for place in places if place not in skipped]
        decimal = table.decimal or reading.decimal or decimal_mark(table, witnesses, habit)
        return cls(table, reading, decimal, kinds, gaps)

    def each(self, read: Callable[[int], Typed], places: Iterable[int]) -> list[Typed]:
        if len(self.table) < ROWS_WORTH_THREADS:
            return list(map(read, places))
        with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
            return list(pool.map(read, places))

    def infer(self, place: int) -> Typed:
        """The column as what the study says it is, else as what it looks like."""
        type_, kind = self.table.columns[place].type, self.kinds.get(place)
        if kind == "numeric":
            return self.numbers(place)
        if kind == "nominal" or pa.types.is_dictionary(type_):
            return self.labels(place)
        if pa.types.is_timestamp(type_):
            return self.dates(place)
        cells = self._cells(place)
        if type_ == pa.string() and not self._looks_numeric(place, cells):
            return self._dates_if_any(place, cells) or self.labels(place)
        typed = self.numbers(place, ", or nominal if the column holds labels")
        if note := _codes_remark(cells, typed.cells):
            return self.labels(place)._replace(note=note)
        return typed

    def read_as(self, place: int, column: Column) -> Typed:
        """The column as it was read in training."""
        if column.kind == "date":
            return self.dates(place, column.notation.day_first)
        if column.kind == "numeric" or column.edges:
            cells = self.numbers(place).cells
            return Typed(column, labels.binned(cells, column.edges) if column.edges else cells)
        codes, found = _factorize(self._cells(place))
        positions: list[float] = list(labels.positions(found, column.values))
        if labels.are_numbers(column.values):
            positions = [np.nan if _is_gap(v) else p for v, p in zip(found, positions, strict=True)]
        return Typed(column, labels.recode(codes, positions))

    def labels(self, place: int) -> Typed:
        cells = self._cells(place)
        codes, found = _factorize(cells)
        gaps = set(self.gaps.get(place, ()))
        values: tuple[Value, ...] = tuple(dict.fromkeys(v for v in found if v not in gaps))
        if not pa.types.is_dictionary(cells.type):
            proper = [value for value in values if not _is_gap(value)]
            values = labels.in_order(proper if proper and labels.are_numbers(proper) else values)
        known = {value: position for position, value in enumerate(values)}
        column = Column(self.table.names[place], "nominal", values, (), self._notation(place))
        return Typed(column, labels.recode(codes, [known.get(value, np.nan) for value in found]))

    def numbers(self, place: int, advice: str = "") -> Typed:
        numbers, mark, words = self._parse(self._cells(place))
        if words.any():
            advice = f"correct it, or list it under missing_values{advice}"
            raise self.table.fault(place, words.argmax(), f"is not a number; {advice}")
        if gaps := self.gaps.get(place):
            numbers = np.where(np.isin(numbers, self._parse(pa.array(gaps))[0]), np.nan, numbers)
        if (infinite := np.isinf(numbers)).any():
            advice = "correct it, or list it under missing_values"
            raise self.table.fault(place, infinite.argmax(), f"is infinite; {advice}")
        notation = replace(self._notation(place), decimal=mark)
        return Typed(Column(self.table.names[place], "numeric", notation=notation), numbers)

    def dates(self, place: int, habit: bool | None = None) -> Typed:
        cells, name = self._cells(place), self.table.names[place]
        if pa.types.is_timestamp(cells.type):
            return Typed(Column(name, "date"), seconds(cells.to_pandas()))
        text = without_gap_words(pc.cast(cells, pa.string()))
        codes, found = _dictionary(text)
        day_first = self.reading.day_first
        by_day, by_month = (parse_dates(found, order) for order in (True, False))
        if day_first is None and not np.array_equal(by_day, by_month, equal_nan=True):
            lead = np.isnan(by_month).sum() - np.isnan(by_day).sum()
            dotted = matches(found, r"^\d+\.").all() or None
            day_first = bool(lead > 0) if lead else dotted if habit is None else habit
            if day_first is None:
                row = np.append(by_day != by_month, False)[codes].argmax()
                problem = "may start with the day or the month; set day_first: true or false"
                raise self.table.fault(place, row, problem)
        moments = np.append(by_day if day_first else by_month, np.nan)[codes]
        if (strays := np.isnan(moments) & (codes >= 0)).any():
            advice = "correct it, or list it under missing_values, or the column under nominal"
            raise self.table.fault(place, strays.argmax(), f"is not a date; {advice}")
        notation = replace(self._notation(place), day_first=day_first)
        return Typed(Column(name, "date", notation=notation), moments)

    def _notation(self, place: int) -> Notation:
        return Notation(self.gaps.get(place, ()))

    def _cells(self, place: int) -> Array:
        """The column, with `?` and the study's words for a gap made null."""
        cells = self.table.columns[place]
        if pa.types.is_nested(cells.type) or pa.types.is_binary(cells.type):
            name = self.table.names[place]
            raise DtreeError(f"column {name!r} holds {cells.type}; list it under ignore")
        words = self.gaps.get(place, ())
        if cells.type == pa.string():
            words = ("?", "？", *words)
        if not words or pa.types.is_timestamp(cells.type):
            return cells
        is_gap = pc.is_in(pc.cast(cells, pa.string()), pa.array(words))
        return pc.if_else(is_gap, None, cells) if pc.any(is_gap).as_py() else cells

    def _parse(self, cells: Array) -> tuple[Floats, Mark, Array]:
        """The numbers, the mark that read them, and which cells are neither numbers nor gaps."""
        is_text = not (pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))
        if not is_text or self.decimal == ".":
            with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
                return floats(cells), self.decimal, np.zeros(len(cells), bool)
        text = without_gap_words(pc.cast(cells, pa.string()))
        filled = mask(text.is_valid())
        numbers = parse_numbers(text, self.decimal)
        words = np.isnan(numbers) & filled
        if words.any() and self.reading.decimal is None:
            others = parse_numbers(text, other_mark(self.decimal))
            if (np.isnan(others) & filled).sum() < words.sum():
                return others, other_mark(self.decimal), np.isnan(others) & filled
        return numbers, self.decimal, words

    def _looks_numeric(self, place: int, text: Array) -> bool:
        """Whether the cells are numbers, but for a few strays. 2, 4, more are labels."""
        sample = text.take(np.arange(0, len(text), 1 + len(text) // 2000))
        if self.decimal == ".":
            with suppress(pa.ArrowInvalid):
                if floats(sample) is not None and sample.null_count < len(sample):
                    return True
        if sample.null_count > len(sample) / 2:
            sample = text.drop_null()
        if not len(sample):
            return True
        if not matches(sample, r"\d|[０-９]").any():
            return False
        counted = pc.value_counts(sample.drop_null())
        numbers, _, words = self._parse(counted.field("values"))
        counts = counted.field("counts").to_numpy()
        return _mostly(counts[~np.isnan(numbers)], counts[words])

    def _dates_if_any(self, place: int, text: Array) -> Typed | None:
        counted = pc.value_counts(without_gap_words(text).drop_null())
        found, counts = counted.field("values"), counted.field("counts").to_numpy()
        if not _mostly(counts[dated := matches(found, DATE_LIKE)], counts[~dated]):
            return None
        sample = found.take(np.arange(0, len(found), 1 + len(found) // 200))
        dates = np.fmax(parse_dates(sample, True), parse_dates(sample, False))
        return self.dates(place) if np.isnan(dates).mean() <= 0.5 else None


def _mostly(fitting: Array, others: Array) -> bool:
    """Whether cells that do not fit a type are strays. Each item counts one distinct cell."""
    if not len(others):
        return bool(len(fitting))
    rare = others.sum() <= max(1, fitting.sum() / 20) or len(fitting) > 5 * len(others)
    return bool(rare and fitting.sum() > others.sum())


def _codes_remark(cells: Array, numbers: Floats) -> str:
    """Why whole numbers are labels, if reading them as numbers would lose something."""
    if pa.types.is_floating(cells.type) or (np.floor(numbers) < numbers).any():
        return ""
    text = cells.type == pa.string()
    if text and matches(cells.filter(pc.starts_with(cells, "0")), r"^0\d+$").any():
        return "labels, because of leading zeros"
    long = cells.filter(np.abs(numbers) >= EXACT)
    if len(long) and matches(pc.cast(long, pa.string()), r"^\d+$").all():
        return "labels, because the digits are too many for a number"
    return ""


def _is_gap(value: Value) -> bool:
    return str(value).lower() in GAPS


def _dictionary(cells: Array) -> tuple[Array, Array]:
    coded = pc.dictionary_encode(cells)
    return pc.fill_null(coded.indices, -1).to_numpy(), coded.dictionary


def _factorize(cells: Array) -> tuple[Array, list[str]]:
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    codes, found = _dictionary(cells)
    return codes, [labels.composed(labels.spelled(value)) for value in found.to_pylist()]
