"""A table's columns, read as numbers, dates or labels. No cell changes a column's type silently."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtree.data import labels
from dtree.data.frames import seconds
from dtree.data.infer.dates import DATE_LIKE, parse_dates
from dtree.data.infer.numerals import (
    MISSING_WORDS,
    decimal_mark,
    floats,
    mask,
    matches,
    other_mark,
    parse_numbers,
    without_gap_words,
)
from dtree.data.scan import on_all_cores
from dtree.data.schema import Column, Floats, Kind, Notation, Value
from dtree.data.spec import Reading
from dtree.data.table import Array, Mark, Table, is_declared, is_text
from dtree.errors import DtreeError

# Whole numbers from here on cannot all be told apart as float64.
EXACT = 2.0**53
QUESTION_MARKS = ("?", "？")
SAMPLE = 2_000
# No number starts so.
_PLAIN_WORD = re.compile(r"(?!(?i:inf(inity)?)$)[A-Za-z\u0400-\u04ff\u3040-\u9fff]")


class Typed(NamedTuple):
    """A column, its cells, and a remark if its type is not the obvious one."""

    column: Column
    cells: Floats
    note: str = ""


def stacked(columns: list[Typed], n_rows: int) -> Floats:
    cells = np.empty((len(columns), n_rows))
    on_all_cores(lambda at: np.copyto(cells[at], columns[at].cells), range(len(cells)), n_rows)
    return cells


@dataclass(frozen=True)
class Columns:
    """Reads a table's columns as the study and the file's own habits say."""

    table: Table
    reading: Reading
    decimal: Mark
    kinds: dict[int, Kind]
    gaps: dict[int, tuple[str, ...]]
    _surveys: dict[tuple[str, ...], tuple[Array, Array, bool]] = field(default_factory=dict)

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

    def infer(self, place: int) -> Typed:
        """The column as what the study says it is, else as what it looks like."""
        raw, kind = self.table.columns[place], self.kinds.get(place)
        if kind == "numeric":
            return self.numbers(place)
        if kind == "nominal" or is_declared(raw):
            return self.labels(place)
        if pa.types.is_timestamp(raw.type):
            return self.dates(place)
        if is_text(raw):
            found, counts = self._tally(place)
            fitting, words, coded = self._survey(found)
            if coded or (found and not _mostly(counts[fitting], counts[words])):
                if _are_dates(tuple(compress(found, words | fitting)), counts[words | fitting]):
                    return self.dates(place)
                note = "labels, because words are mixed with its numbers" if fitting.any() else ""
                return self.labels(place)._replace(note=note)
        typed = self.numbers(place, ", or the column under nominal")
        if self.table.delimiter == "," == typed.column.notation.decimal != self.decimal:
            row = matches(raw.cast(pa.string()), ",").argmax()
            problem = "may be a number or a list; put the column under numeric or nominal"
            raise self.table.fault(place, row, problem)
        if note := _codes_remark(raw, typed.cells):
            return self.labels(place)._replace(note=note)
        return typed

    def read_as(self, place: int, column: Column) -> Typed:
        """The column as it was read in training."""
        if column.kind == "date":
            return self.dates(place, column.notation.day_first)
        if column.kind == "numeric" or column.edges:
            cells = self.numbers(place).cells
            return Typed(column, labels.binned(cells, column.edges) if column.edges else cells)
        codes, found = self._factorize(place)
        gaps = self._gap_labels(place, found, labels.are_numbers(column.values))
        gaps.difference_update(column.values)
        places = zip(found, labels.positions(found, column.values), strict=True)
        cells = labels.recode(codes, [np.nan if v in gaps else p for v, p in places])
        return Typed(column, cells, _unseen_remark(column, found, cells))

    def labels(self, place: int) -> Typed:
        codes, found = self._factorize(place)
        if is_declared(self.table.columns[place]):
            gaps = self.gaps.get(place, ())
            values: tuple[Value, ...] = tuple(dict.fromkeys(v for v in found if v not in gaps))
        else:
            present = set(compress(found, np.bincount(codes + 1, minlength=1)[1:].tolist()))
            proper = present - self._gap_labels(place, present, among_numbers=True)
            numbered = bool(proper) and labels.are_numbers(proper)
            values = labels.in_order(list(present - self._gap_labels(place, present, numbered)))
        known = {value: position for position, value in enumerate(values)}
        column = Column(self.table.names[place], "nominal", values, (), self._notation(place))
        return Typed(column, labels.recode(codes, [known.get(value, np.nan) for value in found]))

    def numbers(self, place: int, advice: str = "") -> Typed:
        numbers, mark, words = self._parse(self._cells(place))
        if words.any():
            advice = f"correct it, or list it under missing_values{advice}"
            raise self.table.fault(place, words.argmax(), f"is not a number; {advice}")
        if gaps := self.gaps.get(place, ()):
            numbers = np.where(np.isin(numbers, self._parse(pa.array(gaps))[0]), np.nan, numbers)
        if (infinite := np.isinf(numbers)).any():
            advice = "correct it, or list it under missing_values"
            raise self.table.fault(place, infinite.argmax(), f"is infinite; {advice}")
        return Typed(
            Column(self.table.names[place], "numeric", (), (), Notation(gaps, mark)), numbers
        )

    def dates(self, place: int, habit: bool | None = None) -> Typed:
        cells, name = self._cells(place, self.table.as_written(place)), self.table.names[place]
        if pa.types.is_timestamp(cells.type):
            return Typed(Column(name, "date"), seconds(cells.to_pandas()))
        text = without_gap_words(pc.cast(cells, pa.string()))
        codes, found = _dictionary(text)
        day_first = self.reading.day_first
        by_day, by_month = parse_dates(found)
        if day_first is None and not np.array_equal(by_day, by_month, equal_nan=True):
            lead = np.isnan(by_month).sum() - np.isnan(by_day).sum()
            dotted = matches(found, r"^\d+\.").all() or None
            day_first = bool(lead > 0) if lead else dotted if habit is None else habit
            if day_first is None:
                row = np.append(np.abs(by_day - by_month) > 0, False)[codes].argmax()
                problem = "may start with the day or the month; set day_first: true or false"
                raise self.table.fault(place, row, problem)
        moments = np.append(by_day if day_first else by_month, np.nan)[codes]
        if (strays := np.isnan(moments) & (codes >= 0)).any():
            advice = "correct it, or list it under missing_values, or the column under nominal"
            raise self.table.fault(place, strays.argmax(), f"is not a date; {advice}")
        notation = replace(self._notation(place), day_first=day_first)
        return Typed(Column(name, "date", notation=notation), moments)

    def cut(self, place: int, edges: tuple[float, ...]) -> Typed:
        column, cells, _ = self.numbers(place)
        cut = replace(column, kind="nominal", values=labels.intervals(edges), edges=edges)
        return Typed(cut, labels.binned(cells, edges), f"cut into {len(edges) + 1} bins")

    def weights(self, place: int) -> Typed:
        typed = self.numbers(place)
        if (bad := ~(typed.cells >= 0)).any():
            raise self.table.fault(place, bad.argmax(), "is not a weight: it must be 0 or more")
        if not typed.cells.any():
            raise DtreeError(f"every weight in {typed.column.name!r} is zero")
        return typed

    def groups(self, place: int) -> Typed:
        typed = self.labels(place)
        if (missing := np.isnan(typed.cells)).any():
            problem = "is a missing value, and every row needs a group"
            raise self.table.fault(place, missing.argmax(), problem)
        return typed

    def _notation(self, place: int) -> Notation:
        return Notation(self.gaps.get(place, ()))

    def _gap_labels(self, place: int, found: Iterable[str], among_numbers: bool) -> set[Value]:
        words = (
            {value for value in found if value.lower() in MISSING_WORDS} if among_numbers else ()
        )
        return {*QUESTION_MARKS, *self.gaps.get(place, ()), *words}

    def _factorize(self, place: int) -> tuple[Array, list[str]]:
        cells = self._flat(place, self.table.as_written(place))
        if pa.types.is_floating(cells.type):
            cells = pc.if_else(pc.is_nan(cells), None, cells)
        codes, found = _dictionary(cells)
        return codes, [labels.composed(labels.spelled(value)) for value in found.to_pylist()]

    def _flat(self, place: int, cells: Array) -> Array:
        if pa.types.is_nested(cells.type) or "binary" in str(cells.type):
            name = self.table.names[place]
            raise DtreeError(f"column {name!r} holds {cells.type}; list it under ignore")
        return cells

    def _cells(self, place: int, cells: Array = None) -> Array:
        """The column or part of it, with `?` and the study's words for a gap made null."""
        cells = self.table.columns[place] if cells is None else cells
        if pa.types.is_primitive(cells.type):
            return cells
        if not (is_text(cells) or is_declared(cells)):
            return self._flat(place, cells)
        text = cells.cast(pa.string())
        is_gap = pc.is_in(text, pa.array([*QUESTION_MARKS, *self.gaps.get(place, ())]))
        return pc.if_else(is_gap, None, text) if is_gap.true_count else text

    def _parse(self, cells: Array) -> tuple[Floats, Mark, Array]:
        """The numbers, the mark that read them, and which cells are neither numbers nor gaps."""
        if (
            pa.types.is_floating(cells.type)
            or pa.types.is_integer(cells.type)
            or self.decimal == "."
        ):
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

    def _tally(self, place: int) -> tuple[tuple[str, ...], Array]:
        """The distinct cells of a sample that are not gaps, in order, and how often each occurs."""
        cells = self.table.columns[place]
        if len(cells) > SAMPLE:
            sample = cells.take(np.arange(0, len(cells), 1 + len(cells) // SAMPLE))
            if without_gap_words(self._cells(place, sample)).null_count <= len(sample) - 100:
                cells = sample
        counts = dict(zip(*(f.to_pylist() for f in pc.value_counts(cells).flatten()), strict=True))
        found = sorted(counts.keys() - {None, *QUESTION_MARKS, *self.gaps.get(place, ())})
        return tuple(found), np.array([counts[cell] for cell in found], np.intp)

    def _survey(self, found: tuple[str, ...]) -> tuple[Array, Array, bool]:
        """Which cells are numbers, which are words, and whether they are codes such as 01 and A."""
        if all(map(_PLAIN_WORD.match, found)):
            words = np.array([cell.lower() not in MISSING_WORDS for cell in found], bool)
            return np.zeros_like(words), words, False
        # The many columns of a questionnaire hold the same few answers.
        if found not in self._surveys:
            numbers, _, words = self._parse(cells := pa.array(found))
            coded = bool(words.any() and matches(cells, labels.ZERO_LED).any())
            self._surveys[found] = ~np.isnan(numbers), words, coded
        return self._surveys[found]


def _are_dates(words: tuple[str, ...], counts: Array) -> bool:
    dated = np.array([bool(DATE_LIKE.match(word)) for word in words], bool)
    if not _mostly(counts[dated], counts[~dated]):
        return False
    return bool(np.isnan(np.fmax(*parse_dates(pa.array(words)))).mean() < 0.5)


def _mostly(fitting: Array, others: Array) -> bool:
    """Whether the cells that do not fit a type are strays. 2, 3, 4 and "more" are all labels.

    Each item counts the cells of one distinct value.
    """
    rare = others.sum() <= max(1, fitting.sum() / 20) and others.sum() < fitting.sum()
    kinds = len(others)
    return bool(rare or len(fitting) > (2 * kinds + 1 if kinds <= 3 else 5 * kinds))


def _codes_remark(cells: Array, numbers: Floats) -> str:
    """Why whole numbers are labels, if reading them as numbers would lose something."""
    if pa.types.is_floating(cells.type):
        return ""
    if is_text(cells):
        if (np.floor(numbers) < numbers).any():
            return ""
        text = cells.cast(pa.string())
        if matches(text.filter(pc.starts_with(text, "0")), labels.ZERO_LED).any():
            return "labels, because of leading zeros"
    long = cells.filter(numbers >= EXACT) if np.fmax.reduce(numbers, initial=0) >= EXACT else ()
    if len(long) and matches(pc.cast(long, pa.string()), r"^\d+$").all():
        return "labels, because the digits are too many for a number"
    return ""


def _unseen_remark(column: Column, found: Iterable[str], cells: Floats) -> str:
    if not (n_unseen := int((cells == len(column.values)).sum())):
        return ""
    remark = (
        f"column {column.name!r}: {n_unseen:,} of {len(cells):,} values were unseen in training"
    )
    codes = {str(int(value)): value for value in column.values if labels.is_zero_led(value)}
    if bare := next((cell for cell in found if cell in codes and cell not in column.values), None):
        remark += f"; {bare!r} may be {codes[bare]!r} without its leading zeros"
    return remark


def _dictionary(cells: Array) -> tuple[Array, Array]:
    coded = pc.dictionary_encode(cells)
    codes = pc.fill_null(coded.indices, -1) if coded.null_count else coded.indices
    return codes.to_numpy(), coded.dictionary
