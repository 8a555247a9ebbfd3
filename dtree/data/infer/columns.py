"""A table's columns, read as numbers, dates or labels. No cell changes a column's type silently."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dtree.data import labels
from dtree.data.frames import seconds
from dtree.data.infer.dates import DATE_LIKE, parse_dates
from dtree.data.infer.numerals import (
    ALWAYS_MISSING,
    MISSING_MARKS,
    MISSING_WORDS,
    SIGNS,
    decimal_mark,
    floats,
    mask,
    matches,
    other_mark,
    without_missing_words,
)
from dtree.data.infer.units import is_ornament, parse_amounts, unit_of
from dtree.data.scan import on_all_cores
from dtree.data.schema import CLOCK, Column, ColumnKind, Floats, Mask, Notation, Value
from dtree.data.spec import Reading
from dtree.data.table import Mark, RawTable, is_declared, is_text
from dtree.errors import DtreeError
from dtree.language import Message

# Whole numbers from here on cannot all be told apart as float64.
EXACT = 2.0**53
FEW_LABELS = 4
MOST_LABELS = 20
SAMPLE = 2_000
# No number starts so.
_PLAIN_WORD = re.compile(
    r"(?!(?i:inf(inity)?)$|[A-Z]{1,3} ?[$¥]|[A-Z]{3} ?\d)[A-Za-z\u0400-\u04ff\u3040-\u9fff]"
)


class Typed(NamedTuple):
    """A column, its cells, and a remark if its type is not the obvious one."""

    column: Column
    cells: Floats
    note: str = ""


class Parsed(NamedTuple):
    """Numbers, the mark and unit that read them, and which cells are words."""

    numbers: Floats
    mark: Mark
    unit: str
    words: Mask


def stacked(columns: list[Typed], n_rows: int) -> Floats:
    cells = np.empty((len(columns), n_rows))
    on_all_cores(lambda at: np.copyto(cells[at], columns[at].cells), range(len(cells)), n_rows)
    return cells


@dataclass(frozen=True)
class Columns:
    """Reads a table's columns as the study and the file's own habits say."""

    table: RawTable
    reading: Reading
    decimal: Mark
    kinds: dict[int, ColumnKind]
    missing_words: dict[int, tuple[str, ...]]
    _surveys: dict[tuple[str, ...], Parsed] = field(default_factory=dict)
    _marks: dict[str, bool] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        table: RawTable,
        reading: Reading,
        unread: Iterable[int] = (),
        habit: Mark | None = None,
    ) -> Self:
        kinds: dict[int, ColumnKind] = {
            table.find(n, "nominal"): "nominal" for n in reading.nominal
        }
        for name in reading.numeric:
            if kinds.setdefault(table.find(name, "numeric"), "numeric") != "numeric":
                raise DtreeError(f"column {name!r} is listed as both nominal and numeric")
        places = range(len(table.names))
        if isinstance(words := reading.missing_values, dict):
            missing = {table.find(name, "missing_values"): cells for name, cells in words.items()}
        else:
            missing = dict.fromkeys(places, words)
        skipped = {*unread, *(place for place, kind in kinds.items() if kind == "nominal")}
        witnesses = [place for place in places if place not in skipped]
        decimal = table.decimal or reading.decimal or decimal_mark(table, witnesses, habit)
        return cls(table, reading, decimal, kinds, missing)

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
            numbers, _, unit, words = self._survey(found)
            fitting = ~np.isnan(numbers)
            coded = words.any() and any(map(labels.is_zero_led, found))
            # A few amounts that repeat, such as 1 cup and 2 cups, do as well as labels.
            most = MOST_LABELS if words.any() else FEW_LABELS
            if not is_ornament(unit) and len(found) <= min(most, counts.sum() / 2):
                return self.labels(place)
            if coded or (found and not _mostly(counts[fitting], counts[words])):
                if _are_dates(tuple(compress(found, words | fitting)), counts[words | fitting]):
                    return self.dates(place)
                typed = self.labels(place)
                if fitting.any() and is_ornament(unit):
                    return typed._replace(
                        note=Message("labels, because words are mixed with its numbers")
                    )
                return typed
        typed = self.numbers(place, ", or the column under nominal")
        if self.table.delimiter == "," == typed.column.notation.decimal != self.decimal:
            row = matches(raw.cast(pa.string()), ",").argmax()
            problem = "may be a number or a list; put the column under numeric or nominal"
            raise self.table.fault(place, row, problem)
        if typed.column.notation.unit != CLOCK and (note := _codes_remark(raw, typed.cells)):
            return self.labels(place)._replace(note=note)
        return typed

    def labels(self, place: int) -> Typed:
        codes, found = self.factorize(place)
        notation, marks = self._notation(place), []
        if is_declared(self.table.columns[place]):
            listed = notation.missing_values
            values: tuple[Value, ...] = tuple(dict.fromkeys(v for v in found if v not in listed))
        else:
            present = set(compress(found, np.bincount(codes + 1, minlength=1)[1:].tolist()))
            proper = present - self.missing_labels(place, present, among_numbers=True)
            numbered = bool(proper) and labels.are_numbers(proper)
            missing = present & self.missing_labels(place, present, numbered)
            values = labels.in_order(list(present - missing))
            own = set() if numbered else missing.difference(notation.missing_values)
            marks = sorted(own.intersection(MISSING_MARKS), key=str)
        known = {value: position for position, value in enumerate(values)}
        notation = Notation((*notation.missing_values, *map(str, marks)))
        return Typed(
            Column(self.table.names[place], "nominal", values, (), notation),
            labels.recode(codes, [known.get(value, np.nan) for value in found]),
            Message("{mark} is this file's mark for a missing value", mark=str(marks[0]))
            if marks
            else "",
        )

    def numbers(self, place: int, advice: str = "") -> Typed:
        cells = self._cells(place)
        numbers, mark, unit, words = self._parse(cells)
        if listed := self.missing_words.get(place, ()):
            numbers = np.where(np.isin(numbers, self._parse(pa.array(listed))[0]), np.nan, numbers)
        if unit == "%":
            words = words | ((np.abs(numbers) > 0) & ~matches(cells, "[%％]"))
        if words.any():
            kind = (
                f"written with {unit}, as others are" if unit and unit not in SIGNS else "a number"
            )
            advice = f"correct it, or list it under missing_values{advice}"
            raise self.table.fault(place, words.argmax(), f"is not {kind}; {advice}")
        largest = max(np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0))
        if np.isinf(largest):
            advice = "correct it, or list it under missing_values"
            raise self.table.fault(place, np.isinf(numbers).argmax(), f"is infinite; {advice}")
        notation = Notation(listed, mark, unit=unit or ("" if largest > 1 else None))
        note = (
            Message("times, read as hours")
            if unit == CLOCK
            else unit and Message("in {unit}", unit=unit)
        )
        column = Column(self.table.names[place], "numeric", (), (), notation)
        return Typed(column, numbers, Message("per cent, read as shares") if unit == "%" else note)

    def dates(self, place: int, habit: bool | None = None) -> Typed:
        cells, name = self._cells(place, self.table.as_written(place)), self.table.names[place]
        if pa.types.is_timestamp(cells.type):
            return Typed(Column(name, "date"), seconds(cells.to_pandas()))
        text = without_missing_words(pc.cast(cells, pa.string()))
        codes, found = _dictionary(text)
        day_first = self.reading.day_first
        by_day, by_month = parse_dates(found)
        if day_first is None and not np.array_equal(by_day, by_month, equal_nan=True):
            lead = np.isnan(by_month).sum() - np.isnan(by_day).sum()
            dotted = bool(matches(found, r"^\d+\.").all()) or None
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
        return Typed(
            cut,
            labels.binned(cells, edges),
            Message("cut into {n} bins", n=len(edges) + 1),
        )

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
        return Notation(self.missing_words.get(place, ()))

    def missing_labels(self, place: int, found: Collection[str], among_numbers: bool) -> set[Value]:
        listed = self.reading.missing_values
        # A list for this very column is the whole truth about it.
        exact = isinstance(listed, dict) and place in (self.table.find(n, "") for n in listed)
        if among_numbers:
            words = {value for value in found if value.lower() in MISSING_WORDS}
        else:
            marks = () if exact else set(MISSING_MARKS).intersection(found)
            words = set(filter(self._means_missing, marks))
        return {*ALWAYS_MISSING, *self.missing_words.get(place, ()), *words}

    def _means_missing(self, mark: str) -> bool:
        """Whether the file shows it: by its quoting, or by using the word among numbers."""

        def is_among_numbers(place: int) -> bool:
            column = self.table.columns[place]
            text = self.table.as_written(place) if column.null_count else column
            if not (is_text(text) and pc.is_in(text, pa.array([mark])).true_count):
                return False
            found = self._tally(place)[0] if is_text(column) else ("0",)
            numbers, _, _, words = self._survey(found)
            return not (words.any() or np.isnan(numbers).all())

        if mark not in self._marks:
            places = range(len(self.table.names))
            self._marks[mark] = mark in self.table.missing_marks or any(
                map(is_among_numbers, places)
            )
        return self._marks[mark]

    def factorize(self, place: int) -> tuple[NDArray[np.int32], list[str]]:
        self._check_readable(place)
        cells = self.table.as_written(place)
        if pa.types.is_floating(cells.type):
            cells = pc.if_else(pc.is_nan(cells), None, cells)
        codes, found = _dictionary(cells)
        return codes, [labels.composed(labels.spelled(value)) for value in found.to_pylist()]

    def _check_readable(self, place: int) -> None:
        name, type_ = self.table.names[place], self.table.columns[place].type
        if name in self.table.unreadable:
            raise DtreeError(self.table.unreadable[name])
        if pa.types.is_nested(type_) or "binary" in str(type_):
            raise DtreeError(f"column {name!r} holds {type_}; list it under ignore")

    def _cells(self, place: int, cells: pa.Array | None = None) -> pa.Array:
        """The column or part of it, with `?`, errors and the study's missing values made null."""
        self._check_readable(place)
        cells = self.table.columns[place] if cells is None else cells
        if not (is_text(cells) or is_declared(cells)):
            return cells
        text = cells.cast(pa.string())
        is_missing = pc.is_in(text, pa.array([*ALWAYS_MISSING, *self.missing_words.get(place, ())]))
        return pc.if_else(is_missing, None, text) if is_missing.true_count else text

    def _parse(self, cells: pa.Array) -> Parsed:
        if (
            pa.types.is_floating(cells.type)
            or pa.types.is_integer(cells.type)
            or self.decimal == "."
        ):
            with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
                return Parsed(floats(cells), self.decimal, "", np.zeros(len(cells), bool))
        text = without_missing_words(pc.cast(cells, pa.string()))
        filled, unit = mask(text.is_valid()), unit_of(text)

        def under(mark: Mark) -> Parsed:
            numbers = parse_amounts(text, mark, unit)
            return Parsed(numbers, mark, unit, np.isnan(numbers) & filled)

        parsed = under(self.decimal)
        if parsed.words.any() and self.reading.decimal is None:
            return min(parsed, under(other_mark(self.decimal)), key=lambda each: each.words.sum())
        return parsed

    def _tally(self, place: int) -> tuple[tuple[str, ...], NDArray[np.intp]]:
        """The distinct cells of a sample that hold a value, in order, and how often each occurs."""
        cells = self.table.columns[place]
        if len(cells) > SAMPLE:
            sample = cells.take(np.arange(0, len(cells), 1 + len(cells) // SAMPLE))
            if without_missing_words(self._cells(place, sample)).null_count <= len(sample) - 100:
                cells = sample
        counts = dict(zip(*(f.to_pylist() for f in pc.value_counts(cells).flatten()), strict=True))
        found = sorted(counts.keys() - {None, *ALWAYS_MISSING, *self.missing_words.get(place, ())})
        return tuple(found), np.array([counts[cell] for cell in found], np.intp)

    def _survey(self, found: tuple[str, ...]) -> Parsed:
        """`_parse` for a column's distinct cells."""
        if all(map(_PLAIN_WORD.match, found)):
            words = np.array([cell.lower() not in MISSING_WORDS for cell in found], bool)
            return Parsed(np.full(len(found), np.nan), self.decimal, "", words)
        # The many columns of a questionnaire hold the same few answers.
        if found not in self._surveys:
            self._surveys[found] = self._parse(pa.array(found))
        return self._surveys[found]


def _are_dates(words: tuple[str, ...], counts: NDArray[np.intp]) -> bool:
    dated = np.array([bool(DATE_LIKE.match(word)) for word in words], bool)
    if not _mostly(counts[dated], counts[~dated]):
        return False
    return bool(np.isnan(np.fmax(*parse_dates(pa.array(words)))).mean() < 0.5)


def _mostly(fitting: NDArray[np.intp], others: NDArray[np.intp]) -> bool:
    """Whether the cells that do not fit a type are strays. 2, 3, 4 and "more" are all labels.

    Each item counts the cells of one distinct value.
    """
    rare = others.sum() <= max(1, fitting.sum() / 20) and others.sum() < fitting.sum()
    kinds = len(others)
    return bool(rare or len(fitting) > (2 * kinds + 1 if kinds <= 3 else 5 * kinds))


def _codes_remark(cells: pa.Array, numbers: Floats) -> str:
    """Why whole numbers are labels, if reading them as numbers would lose something."""
    if pa.types.is_floating(cells.type):
        return ""
    if is_text(cells):
        if (np.floor(numbers) < numbers).any():
            return ""
        text = cells.cast(pa.string())
        if matches(text.filter(pc.starts_with(text, "0")), labels.ZERO_LED).any():
            return Message("labels, because of leading zeros")
    long = cells.filter(numbers >= EXACT) if np.fmax.reduce(numbers, initial=0) >= EXACT else ()
    if len(long) and matches(pc.cast(long, pa.string()), r"^\d+$").all():
        return Message("labels, because the digits are too many for a number")
    return ""


def _dictionary(cells: pa.Array) -> tuple[NDArray[np.int32], pa.Array]:
    coded = pc.dictionary_encode(cells)
    codes = pc.fill_null(coded.indices, -1) if coded.null_count else coded.indices
    return codes.to_numpy(), coded.dictionary
