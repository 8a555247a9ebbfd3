"""The target's values, and whether they call for classification or regression."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dtree.data import labels
from dtree.data.infer.columns import Columns, Typed
from dtree.data.infer.units import is_ornament
from dtree.data.limits import check_limit
from dtree.data.schema import Floats
from dtree.data.spec import DatasetSpec
from dtree.data.table import is_declared, some
from dtree.errors import DtreeError
from dtree.language import Message

CLASS_NAMES = ("class", "label", "类别", "類別")
MOST_NUMBERED_CLASSES = 20


def read_target(
    columns: Columns, place: int, spec: DatasetSpec, edges: tuple[float, ...] | None
) -> tuple[Typed, str]:
    """The target, and why the task is what it is."""
    kind, name = columns.kinds.get(place), columns.table.names[place]
    numeric = spec.task == "regression" or (kind == "numeric" and not edges)
    if numeric and (spec.task == "classification" or spec.classes or edges or kind == "nominal"):
        raise DtreeError(f"the study makes the target {name!r} both numbers and classes")
    if numeric:
        return columns.numbers(place), Message("the study says so")
    reason: str
    if edges:
        typed, reason = columns.cut(place, edges), Message("the study cuts the target into bins")
    elif spec.task or spec.classes or kind:
        typed, reason = columns.labels(place), Message("the study says so")
    else:
        typed, reason = _infer_target(columns, place)
    check_limit("classes", len(typed.column.values), f" in {name!r}; check target and task")
    return _declare(typed, spec.classes, columns, place) if spec.classes else typed, reason


def _infer_target(columns: Columns, place: int) -> tuple[Typed, str]:
    typed = columns.infer(place)
    name = typed.column.name
    if typed.column.kind == "date":
        raise DtreeError(f"the target {name!r} holds dates; set target, or task: classification")
    if typed.column.kind == "nominal":
        declared = is_declared(columns.table.columns[place])
        return typed, Message("the target is declared nominal") if declared else Message(
            "the target holds labels"
        )
    if columns.table.declared:
        return typed, Message("the target is declared numeric")
    known = typed.cells[~np.isnan(typed.cells)]
    found = np.sort(pd.unique(known))
    if not is_ornament(typed.column.notation.unit) and len(found) <= min(
        MOST_NUMBERED_CLASSES, len(known) / 2
    ):
        return columns.labels(place), Message("the target holds labels")
    if len(found) and (np.floor(found) == found).all():
        few = len(found) <= MOST_NUMBERED_CLASSES
        repeated = len(found) <= max(2, len(known) / 2)
        counting = found[-1] - found[0] + 1 == len(found) and abs(found[0]) <= 1
        if (few and (repeated or counting)) or name.lower() in CLASS_NAMES:
            reason = Message("the target holds only {n} different whole numbers", n=len(found))
            return _numbered_classes(typed, found), reason
    return typed, Message("the target holds {n:,} different numbers", n=len(found))


def _numbered_classes(typed: Typed, found: Floats) -> Typed:
    values = tuple(labels.spelled(number) for number in found.tolist())
    column = replace(typed.column, kind="nominal", values=values)
    return Typed(column, labels.binned(typed.cells, found.tolist()))


def _declare(typed: Typed, classes: tuple[str, ...], columns: Columns, place: int) -> Typed:
    codes = labels.codes(typed.cells)
    cells = labels.recode(codes, labels.positions(typed.column.values, classes))
    if (unlisted := cells == len(classes)).any():
        problem = f"is not among the classes {some(classes)}"
        raise columns.table.fault(place, unlisted.argmax(), problem)
    return Typed(replace(typed.column, values=classes, edges=()), cells)
