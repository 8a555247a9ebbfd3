"""The words for a tree's parts that every export and drawing shares. Nothing here is escaped."""

from datetime import datetime, timedelta

import numpy as np

from dtree.data.schema import Column, Schema, Value
from dtree.tree.model import Kind, Test, Tree, most_probable


def number_label(number: float) -> str:
    """The fewest digits that read back as exactly this number."""
    return repr(float(number)).removesuffix(".0")


def threshold_label(column: Column, threshold: float) -> str:
    if column.kind != "date":
        return number_label(threshold)
    moment = datetime(1970, 1, 1) + timedelta(seconds=threshold)
    return str(moment).removesuffix(" 00:00:00")


def set_label(column: Column, positions: tuple[int, ...]) -> str:
    return "{" + ", ".join(str(column.values[position]) for position in positions) + "}"


def branch_labels(schema: Schema, test: Test) -> list[str]:
    """What to write on each branch: `<= 2.45`, `sunny`, `{rainy, sunny}` or `!= sunny`."""
    column = schema.features[test.feature]
    match test.kind:
        case Kind.AT_MOST | Kind.ABOVE:
            threshold = threshold_label(column, test.threshold)
            labels = [f"<= {threshold}", f"> {threshold}"]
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
    name = schema.features[test.feature].name
    verb = {Kind.MULTIWAY: " = ", Kind.SUBSET: " in "}.get(test.kind, " ")
    return [name + verb + label for label in branch_labels(schema, test)]


def outcomes(tree: Tree) -> list[Value]:
    """What each node predicts: a class, or a mean."""
    if tree.schema.task == "regression":
        return list(tree.predictions[:, 0].tolist())
    classes = tree.schema.target.values
    return [classes[position] for position in most_probable(tree.predictions).tolist()]


def outcome_labels(tree: Tree) -> list[str]:
    """What each node predicts. Means get four digits of their spread, whatever their offset."""
    if tree.schema.task == "classification":
        return [str(outcome) for outcome in outcomes(tree)]
    means = tree.predictions[:, 0]
    spread = float(np.ptp(means) or abs(means[0]) or 1)
    decimals = max(0, 3 - int(np.floor(np.log10(spread))))
    return [number_label(round(mean, decimals)) for mean in means.tolist()]


def weight_label(weight: float) -> str:
    """A count of rows, which gaps and weights can make fractional."""
    return number_label(round(weight, 2)) if weight >= 0.1 else f"{weight:.2g}"
