"""A tree's questions about one cell, in SQL that means the same to SQLite and DuckDB.

A column of labels may be stored as text, numbers or booleans. It is compared bare, so that the
database converts the label to the column's type.
"""

import math
from collections.abc import Iterable
from decimal import Decimal

from dtree.data.labels import are_numbers
from dtree.data.schema import Column, Value
from dtree.errors import DtreeError
from dtree.export.phrases import last_moment
from dtree.tree.model import Kind, Test

# SQLite has no booleans: it stores them as numbers.
BOOLEANS = {"true": "'true', '1', '1.0'", "false": "'false', '0', '0.0'"}


def takes_first_branch(column: Column, test: Test) -> str:
    """A condition that is NULL where a two-way test cannot place the row."""
    if test.kind == Kind.SUBSET:
        first, second = (is_among(column, group) for group in test.groups)
        return f"CASE WHEN {first} THEN TRUE WHEN {second} THEN FALSE END"
    if test.kind == Kind.ONE_VS_REST:
        return f"CASE WHEN NOT ({is_gap(column)}) THEN {is_among(column, test.groups[0])} END"
    sign = "<=" if test.kind == Kind.AT_MOST else ">"
    if column.kind == "numeric":
        return f"{_number(column)} {sign} {literal(test.threshold)}"
    moment = literal(last_moment(test.threshold).isoformat(" ", "microseconds"))
    spaced = f"REPLACE({_text(column)}, 'T', ' ')"
    return f"CASE WHEN NOT ({is_gap(column)}) THEN {spaced} {sign} {moment} END"


def is_among(column: Column, positions: Iterable[int]) -> str:
    if column.edges:
        return " OR ".join(_is_in_bin(column, position) for position in positions)
    words = {str(value).lower() for value in column.values}
    if words <= BOOLEANS.keys() and len(words) == len(column.values):
        spellings = (BOOLEANS[str(column.values[position]).lower()] for position in positions)
        return f"LOWER({_text(column)}) IN ({', '.join(spellings)})"
    values = [literal(column.values[position]) for position in positions]
    return name(column) + (f" = {values[0]}" if len(values) == 1 else f" IN ({', '.join(values)})")


def is_gap(column: Column) -> str:
    if column.edges:
        return f"{_number(column)} IS NULL"
    words = ["", "?", *column.notation.missing_values]
    words += [f"{word}.0" for word in words if word.lstrip("-").isdigit()]
    gaps = ", ".join(literal(word) for word in words if word not in column.values)
    return f"{name(column)} IS NULL" + f" OR {_text(column)} IN ({gaps})" * bool(gaps)


def is_unfit(column: Column) -> str:
    """True of a cell that dtree's reader would have cleaned, and that would take a wrong branch."""
    text = _text(column)
    if column.kind == "date":
        return f"NOT ({is_gap(column)} OR {text} LIKE '____-__-__%')"
    if column.kind == "numeric" or column.edges:
        # SQLite would compare text with a threshold letter by letter; `+` makes it the greater.
        return f"+{name(column)} > 1.7e308"
    labels, faults = [str(value) for value in column.values], []
    if all(label == label.strip() for label in labels):
        faults.append(f"{text} <> TRIM({text})")
    # SQLite takes the name of a column that the table lacks for text.
    if column.name not in labels:
        faults.append(f"{text} = {literal(column.name)}")
    return " OR ".join(faults)


def _is_in_bin(column: Column, position: int) -> str:
    above = [f"> {literal(edge)}" for edge in column.edges[:position][-1:]]
    at_most = [f"<= {literal(edge)}" for edge in column.edges[position:][:1]]
    return " AND ".join(f"{_number(column)} {limit}" for limit in above + at_most)


def _number(column: Column) -> str:
    cell = name(column)
    for word in column.notation.missing_values:
        if are_numbers([word]) and math.isfinite(float(word)):
            cell = f"NULLIF({cell}, {literal(float(word))})"
    return cell


def _text(column: Column) -> str:
    return f"CAST({name(column)} AS TEXT)"


def name(column: Column) -> str:
    return _quoted(column.name, '"')


def literal(value: Value) -> str:
    if isinstance(value, str):
        return _quoted(value, "'")
    if not isinstance(value, float):
        return str(value).upper()
    text = repr(value)
    # SQLite can misread digits that lie almost halfway between two floats.
    if abs(Decimal(text) - Decimal(value)) > 0.49 * math.ulp(math.nextafter(value, 0)):
        text = f"{value:.17g}"
    # Without an exponent, DuckDB would read a decimal and not a float.
    return text if "e" in text else text.removesuffix(".0") + "e0"


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise DtreeError(f"SQL cannot hold the null character in {text!r}; export to python")
    return mark + text.replace(mark, mark * 2) + mark


def check_names(columns: list[Column]) -> None:
    seen: dict[bytes, str] = {}
    for column in columns:
        if not column.name:
            raise DtreeError("SQL cannot refer to a column without a name; export to python")
        if (twin := seen.setdefault(column.name.encode().lower(), column.name)) != column.name:
            raise DtreeError(
                f"SQL cannot tell the columns {twin!r} and {column.name!r} apart; "
                "rename one, or export to python"
            )
