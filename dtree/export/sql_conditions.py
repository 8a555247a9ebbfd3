"""A tree's questions about one column, as conditions in SQL."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from dtree.data.infer.numerals import MISSING_WORDS
from dtree.data.labels import are_numbers
from dtree.data.schema import CLOCK, Column
from dtree.export.phrases import last_moment
from dtree.export.sql_dialects import Dialect, one_of
from dtree.tree.model import Kind, Test

# Numbers whose unit is unknown may be shares.
UNITS = {"%": "12% is 0.12", None: "if a share, 12% is 0.12", CLOCK: "in hours: 1:30 is 1.5"}
# SQLite and MySQL store booleans as numbers.
BOOLEANS = {True: "'true', '1', '1.0'", False: "'false', '0', '0.0'"}
TRUTHS = {"true": True, "false": False}
# What else a loader takes for booleans, or for dates and times.
ANSWERS = {"yes": True, "y": True, "t": True, "no": False, "n": False, "f": False}
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.]+)?|[01]?\d:\d\d(:\d\d)?|2[0-3]:[\d:]+")


@dataclass(frozen=True)
class Conditions:
    column: Column
    dialect: Dialect

    @cached_property
    def name(self) -> str:
        return self.dialect.name(self.column.name)

    @property
    def requirement(self) -> str:
        if self.column.kind == "date":
            return self.dialect.dates
        if self.column.kind == "numeric" or self.column.edges:
            unit = self.column.notation.unit
            return "a number, not text" + f" ({UNITS.get(unit, f'in {unit}')})" * (unit != "")
        return "a label, not padded with spaces"

    @property
    def is_invalid(self) -> str:
        """True of a value that dtree's reader would clean or refuse, and that SQL would misread."""
        if self.column.kind == "date":
            return f"NOT ({self.is_missing} OR {self.dialect.is_date(self.name)})"
        if self.column.kind == "numeric" or self.column.edges:
            return self.dialect.is_not_number(self.name)
        faults = []
        if all(label == label.strip() for label in self._labels):
            faults.append(self.dialect.is_padded(self.name))
        # SQLite takes the name of a column that the table lacks for text.
        if type(self.dialect) is Dialect and self.column.name not in self._labels:
            faults.append(f"TYPEOF({self.name}) = 'text' AND {self._is_spelled(self.column.name)}")
        if are_numbers(self._labels):
            words = ", ".join(map(self.dialect.string, filter(str.isascii, sorted(MISSING_WORDS))))
            faults.append(f"{self._lowered} IN ({words}) AND NOT ({self.is_missing})")
        return " OR ".join(faults)

    @cached_property
    def is_missing(self) -> str:
        if self.column.edges:
            return f"{self._number} IS NULL"
        words = self._spellings(["", "?", "？", *self.column.notation.missing_values])
        words = [word for word in words if word not in self._labels]
        return f"{self.name} IS NULL" + (f" OR {self._is_spelled(*words)}" if words else "")

    def takes_first_branch(self, test: Test) -> str:
        """A condition that is NULL where a two-way test cannot place the row."""
        if test.kind == Kind.SUBSET:
            first, second = map(self.is_among, test.groups)
            return f"CASE WHEN {first} THEN TRUE WHEN {second} THEN FALSE END"
        if self.column.kind == "numeric":
            return self._compare("<=" if test.kind == Kind.AT_MOST else ">", test.threshold)
        if test.kind == Kind.ONE_VS_REST:
            first = self.is_among(test.groups[0])
        else:
            until = self.dialect.is_until(self.name, last_moment(test.threshold))
            first = until if test.kind == Kind.AT_MOST else f"NOT ({until})"
        return f"CASE WHEN NOT ({self.is_missing}) THEN {first} END"

    def is_among(self, positions: Iterable[int]) -> str:
        if self.column.edges:
            return " OR ".join(map(self._is_in_bin, positions))
        labels = [self._labels[position] for position in positions]
        if self._are_booleans(TRUTHS):
            return self._is_boolean(labels, TRUTHS)
        spelled = self._is_spelled(*self._spellings(labels))
        if not (retyped := self._is_retyped(labels)):
            return spelled
        return f"{spelled} OR (NOT ({self.dialect.is_text(self.name)}) AND {retyped})"

    def _is_retyped(self, labels: list[str]) -> str | None:
        """Whether a value is one of these labels, in a column that a loader gave another type."""
        if self._are_booleans(ANSWERS):
            return self._is_boolean(labels, ANSWERS)
        # The database converts a quoted label to the column's type.
        labels = [label for label in labels if label in self._convertible]
        matches = []
        for fractional in sorted(set(map(_is_fraction, labels))):
            quoted = [self.dialect.string(x) for x in labels if _is_fraction(x) == fractional]
            # In a column of integers, DuckDB would round the label.
            exact = f" AND {self.dialect.text(self.name)} LIKE '%.%'" * fractional
            matches.append(one_of(self.name, quoted) + exact)
        return f"({' OR '.join(matches)})" if matches else None

    @cached_property
    def _convertible(self) -> set[str]:
        if not are_numbers(self._labels):
            return set(self._labels if all(map(_DATE_OR_TIME.fullmatch, self._labels)) else ())
        # The number 1 is the label 1, if there is one, and not 01.
        return {*{Decimal(label): label for label in sorted(self._labels, key=len)[::-1]}.values()}

    @cached_property
    def _labels(self) -> list[str]:
        return [str(value) for value in self.column.values]

    def _spellings(self, labels: list[str]) -> list[str]:
        """The labels, and each whole number among them as tools that store floats write it."""
        floats = (f"{label}.0" for label in labels if re.fullmatch("-?[0-9]+", label))
        wholes = (label[:-2] for label in labels if re.fullmatch(r"-?[0-9]+\.0", label))
        return labels + [word for word in (*floats, *wholes) if word not in self._labels]

    def _is_spelled(self, *words: str) -> str:
        return self.dialect.is_spelled(self.name, list(words))

    @property
    def _lowered(self) -> str:
        return f"LOWER({self.dialect.text(self.name)})"

    def _are_booleans(self, meanings: dict[str, bool]) -> bool:
        truths = [meanings.get(label.lower()) for label in self._labels[:3]]
        return None not in truths and len(set(truths)) == len(truths)

    def _is_boolean(self, labels: list[str], meanings: dict[str, bool]) -> str:
        return f"{self._lowered} IN ({', '.join(BOOLEANS[meanings[x.lower()]] for x in labels)})"

    def _is_in_bin(self, position: int) -> str:
        above = [self._compare(">", edge) for edge in self.column.edges[:position][-1:]]
        at_most = [self._compare("<=", edge) for edge in self.column.edges[position:][:1]]
        return " AND ".join(above + at_most)

    @cached_property
    def _number(self) -> str:
        number = self.dialect.number(self.name)
        for word in self.column.notation.missing_values:
            if are_numbers([word]) and math.isfinite(code := float(word)):
                number = f"NULLIF({number}, {self._constant(code, float(_single(code)))})"
        return number

    def _compare(self, sign: str, threshold: float) -> str:
        return f"{self._number} {sign} {self._constant(threshold, single_threshold(threshold))}"

    def _constant(self, double: float, single: float) -> str:
        """A number, or its counterpart if the column is of single precision."""
        literal, is_single = self.dialect.literal, self.dialect.is_single_precision(self.name)
        if single == double or not math.isfinite(single) or not is_single:
            return literal(double)
        return f"CASE WHEN {is_single} THEN {literal(single)} ELSE {literal(double)} END"


def single_threshold(threshold: float) -> float:
    """The threshold for single precision, where 0.1 is stored as a little more but means 0.1.

    One that is itself of single precision was learned from such numbers, and stays.
    """
    nearest = _single(threshold)
    stored, meant = float(nearest), float(str(nearest))
    if stored == threshold or (stored <= threshold) == (meant <= threshold):
        return threshold
    return stored if meant <= threshold else float(np.nextafter(nearest, np.float32(-np.inf)))


def _is_fraction(label: str) -> bool:
    return are_numbers([label]) and not float(label).is_integer()


def _single(number: float) -> np.float32:
    with np.errstate(over="ignore"):
        return np.float32(number)
