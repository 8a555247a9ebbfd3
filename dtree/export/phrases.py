"""The words for a tree's parts that every export and drawing shares. Nothing here is escaped."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from dtree.data.schema import Column, Schema, Value
from dtree.language import tr
from dtree.tree.model import CLASS_TIE, Kind, Test, Tree


def number_label(number: float) -> str:
    """The fewest digits that read back as exactly this number."""
    return repr(float(number)).removesuffix(".0")


def last_moment(threshold: float) -> datetime:
    """The latest time, to the microsecond, that is at most a date's threshold."""
    seconds = min(max(threshold, -62_135_596_800), 253_402_300_799)  # the years 1 to 9999
    span = timedelta(seconds=seconds)
    return datetime(1970, 1, 1) + span - timedelta(microseconds=span.total_seconds() > seconds)


def threshold_label(column: Column, threshold: float) -> str:
    if column.kind == "date":
        return str(last_moment(threshold)).removesuffix(" 00:00:00")
    return number_label(tidy(threshold))


def operators(column: Column, threshold: float) -> tuple[str, str]:
    """How to say below and above. `<= 0.39999999999999997` is `< 0.4`, and is not `<= 0.4`."""
    rounded_up = column.kind != "date" and tidy(threshold) > threshold
    return ("<", ">=") if rounded_up else ("<=", ">")


def tidy(threshold: float) -> float:
    """The short decimal that a midpoint missed by one float, or else the threshold itself."""
    short = float(f"{threshold:.12g}")
    return short if math.nextafter(threshold, short) == short else threshold


def set_label(column: Column, positions: Iterable[int]) -> str:
    return "{" + ", ".join(str(column.values[position]) for position in positions) + "}"


def branch_labels(schema: Schema, test: Test) -> list[str]:
    """What to write on each branch: `<= 2.45`, `sunny`, `{rainy, sunny}` or `!= sunny`."""
    column = schema.features[test.feature]
    match test.kind:
        case Kind.AT_MOST | Kind.ABOVE:
            threshold = threshold_label(column, test.threshold)
            labels = [f"{sign} {threshold}" for sign in operators(column, test.threshold)]
            return labels if test.kind == Kind.AT_MOST else labels[::-1]
        case Kind.MULTIWAY:
            return [str(value) for value in column.values]
        case Kind.SUBSET:
            return [set_label(column, group) for group in test.groups]
        case Kind.ONE_VS_REST:
            value = column.values[test.groups[0][0]]
            return [f"= {value}", f"!= {value}"]


def conditions(schema: Schema, test: Test) -> list[str]:
    """Each branch as a statement: `width <= 2.45`, `sky = sunny` or `sky in {rainy, sunny}`."""
    column = schema.features[test.feature]
    if test.kind == Kind.MULTIWAY:
        return [has_value(column, position) for position in range(len(column.values))]
    if test.kind == Kind.SUBSET:
        return [has_values(column, group) for group in test.groups]
    return [f"{column.name} {label}" for label in branch_labels(schema, test)]


def has_values(column: Column, positions: Sequence[int]) -> str:
    if len(positions) == 1:
        return has_value(column, positions[0])
    return tr("{name} in {values}", name=column.name, values=set_label(column, positions))


def has_value(column: Column, position: int) -> str:
    """`sky = sunny`, or for a bin, whose name is an interval, `age in (18, 40]` or `age > 40`."""
    if 0 < position < len(column.edges):
        return tr("{name} in {values}", name=column.name, values=column.values[position])
    return f"{column.name}{' ' if column.edges else ' = '}{column.values[position]}"


def outcomes(tree: Tree) -> list[Value]:
    """What each node predicts: a class, or a mean."""
    if tree.schema.task == "regression":
        return list(tree.predictions[:, 0].tolist())
    classes = tree.schema.target.values
    return [classes[position] for position in tree.decide(tree.predictions).tolist()]


def outcome_labels(tree: Tree) -> list[str]:
    """What each node predicts. Means get four digits of their spread, whatever their offset."""
    if tree.schema.task == "classification":
        return [str(outcome) for outcome in outcomes(tree)]
    means = tree.predictions[:, 0]
    spread = float(np.ptp(means) or abs(means[0]) or 1)
    decimals = max(0, 3 - int(np.floor(np.log10(spread))))
    return [number_label(round(mean, decimals)) for mean in means.tolist()]


def weight_label(weight: float) -> str:
    """A count of rows, which missing values and weights can make fractional."""
    return number_label(round(weight, 2)) if weight >= 0.1 else f"{weight:.2g}"


def as_observed(tree: Tree) -> Tree:
    """The tree that would answer with each node's commonest class, or its rows' own mean."""
    return replace(tree, predictions=tree.means, observed=None, costs=None)


def leaf_labels(tree: Tree) -> list[str]:
    """Each node's outcome and weight, as `yes (12)`, or `yes (12/3)` if 3 are of other classes.

    Where the estimate is not the rows' own, both show: `yes (12/3, p = 0.71)`, `24 (9, mean 26)`.
    """
    weights = tree.nodes["weight"]
    if tree.schema.task == "regression":
        errors, details = (
            0 * weights,
            (f"mean {mean}" for mean in outcome_labels(as_observed(tree))),
        )
    else:
        decided = np.arange(len(tree)), tree.decide(tree.predictions)
        errors = weights * (1 - tree.means[decided])
        details = (f"p = {estimate:.3g}" for estimate in tree.predictions[decided].tolist())
    counts = [
        f"{weight_label(n)}/{weight_label(wrong)}" if wrong > n * CLASS_TIE else weight_label(n)
        for n, wrong in zip(weights.tolist(), errors.tolist(), strict=True)
    ]
    if tree.observed is not None:
        counts = [
            f"{n}, {detail}" if n != "0" else n for n, detail in zip(counts, details, strict=True)
        ]
    return [f"{outcome} ({n})" for outcome, n in zip(outcome_labels(tree), counts, strict=True)]
