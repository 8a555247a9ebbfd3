"""A decision tree exported by dtree. It needs nothing but Python 3.11 or later.

`predict(row)` takes a mapping from column names to cells. Numbers may be given as text, and dates
as ISO text. A missing value is None, NaN or empty text.
"""

import re
from bisect import bisect_left
from collections.abc import Mapping
from datetime import UTC, datetime
from operator import mul
from typing import Any
from unicodedata import normalize

# The classes, in the order that breaks ties; none in regression.
CLASSES: list[Any] = []
CLASS_TIE = 0.0
# If mistakes have costs: for each answer, its cost by the actual class. The cheapest wins.
COSTS: list[list[float]] = []
# The words for a missing value in any column but one of text.
MISSING_WORDS: list[str] = []
# By name: (kind, its own words for a missing value, values, the edges of bins).
COLUMNS: dict[str, Any] = {}
# By number: (weight, shares by class or the mean, tests, children, the branch if no test can tell).
NODES: dict[int, Any] = {}


def predict(row: Mapping[str, Any]) -> Any:
    """The row's class, or its number in regression."""
    totals = _outputs(row)
    if not CLASSES:
        return totals[0]
    if COSTS:
        most = max(map(max, COSTS)) or 1
        totals = [-sum(map(mul, totals, costs)) / most for costs in COSTS]
    return CLASSES[[total >= max(totals) - CLASS_TIE for total in totals].index(True)]


def predict_proba(row: Mapping[str, Any]) -> dict[Any, float]:
    """The probability of each class."""
    return dict(zip(CLASSES, _outputs(row), strict=False))


def _outputs(row: Mapping[str, Any]) -> list[float]:
    totals = [0.0] * max(len(CLASSES), 1)
    pending = [(0, 1.0)]
    while pending:
        node, share = pending.pop()
        weight, outputs, tests, children, fallback = NODES[node]
        answers = (_branch(row, *test) for test in tests)
        branch = next((each for each in answers if each is not None), fallback)
        if not children or branch == len(children):
            for position, output in outputs.items():
                totals[position] += share * output
        elif branch is not None:
            pending.append((children[branch], share))
        else:
            pending += [(child, share * NODES[child][0] / weight) for child in children]
    return totals


def _branch(row: Mapping[str, Any], name: str, operator: str, operand: Any) -> int | None:
    """The branch that a test gives, None if it cannot tell, or one past the last to stop."""
    cell = _read(name, row[name])
    if cell is None:
        return None
    if operator == "<=":
        return 0 if cell <= operand else 1
    if operator == ">":
        return 0 if cell > operand else 1
    if operator == "==":
        return 0 if cell == operand else 1
    if operator == "in":
        return 0 if cell in operand[0] else 1 if cell in operand[1] else None
    values: tuple[Any, ...] = COLUMNS[name][2]
    return values.index(cell) if cell in values else len(values)


def _read(name: str, cell: Any) -> Any:
    kind, own_words, values, edges = COLUMNS[name]
    if not isinstance(cell, str) and str(cell) in ("None", "nan", "NaT", "<NA>"):
        return None
    if cell in values:
        return cell
    text = _spelled(cell)
    if text in own_words or (kind != "text" and text.lower() in MISSING_WORDS):
        return None
    try:
        if kind == "date":
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        if kind == "numeric":
            return values[bisect_left(edges, float(cell))] if edges else float(cell)
    except ValueError:
        raise ValueError(f"column {name!r}: {cell!r} is not a plain number or date") from None
    for value in values:
        if _spelled(value) == text:
            return value
    if isinstance(cell, str):
        return text
    # A number cannot hold the leading zeros of a code.
    is_padded = re.compile(f"0+{re.escape(text)}").fullmatch
    return next((value for value in values if is_padded(str(value))), text)


def _spelled(cell: Any) -> str:
    """Tools retype cells, so 1, "1" and 1.0 are spelled alike, as are True and "TRUE"."""
    text = normalize("NFC", str(cell)).replace("\xa0", " ").strip()
    text = re.sub(r"^(-?[0-9]+)\.0+$", r"\1", text)
    return text.lower() if text.lower() in ("true", "false") else text
