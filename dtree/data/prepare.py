"""A study's entry, made into a dataset. Nothing here learns a feature from the labels."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from dtree.data import labels
from dtree.data.infer.columns import Columns, Typed, stacked
from dtree.data.limits import check_limit
from dtree.data.prepared import ColumnSummary, Decisions, Prepared, Role
from dtree.data.readers import sources
from dtree.data.readers.files import naming
from dtree.data.scan import on_all_cores
from dtree.data.schema import Column, Dataset, Floats, Schema
from dtree.data.spec import DatasetSpec
from dtree.data.table import Table, is_declared, some
from dtree.errors import DtreeError

TARGET_NAMES = ("class", "target", "label")
MOST_NUMBERED_CLASSES = 20
FEWEST_ROWS_TO_IDENTIFY = 5
SHARE_DISTINCT_IN_IDENTIFIER = 0.95
MOST_LOOKALIKE_NOTES = 5
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$|(编号|序号|学号|編號|序號|學號)$")


def prepare(spec: DatasetSpec, group: str | None = None) -> Prepared:
    """The dataset of a located entry. `group` names a column that is kept apart, for folds."""
    with naming(sources.describe(spec)):
        return _prepare(*sources.load(spec), group)


def _prepare(table: Table, spec: DatasetSpec, group: str | None) -> Prepared:
    if not len(table):
        raise DtreeError("there is a header but no rows")
    if len(table.names) == 1:
        raise DtreeError(f"there is only one column, {table.names[0][:60]!r}; set delimiter")
    roles, target, target_reason = _assign_roles(table, spec, group)
    bins = {table.find(name, "bins"): edges for name, edges in spec.bins.items()}
    unread = [place for place, role in roles.items() if role in ("ignored", "group")]
    whole = Columns.of(table, spec, unread + [target] * bool(spec.classes))
    outcome, task_reason = _read_target(whole, target, spec, bins.get(target))
    labelled = ~np.isnan(outcome.cells)
    if not labelled.any():
        raise DtreeError(f"the target {outcome.column.name!r} is empty in every row")
    columns = replace(whole, table=table.keep(labelled))

    def read(place: int) -> Typed:
        role = roles.get(place)
        if role == "ignored":
            return Typed(Column(table.names[place], "nominal"), np.empty(0))
        if role == "target":
            return outcome._replace(cells=outcome.cells[labelled])
        if role:
            return (
                _read_weights(columns, place) if role == "weight" else _read_groups(columns, place)
            )
        return _cut(columns, place, bins[place]) if place in bins else columns.infer(place)

    typed = on_all_cores(read, range(len(table.names)), len(table))
    distinct, gaps = zip(*on_all_cores(_count, typed, len(table)), strict=True)
    free = [place for place in range(len(typed)) if place not in roles]
    reasons = {
        place: reason
        for place in free
        if place not in columns.kinds and place not in bins
        if (reason := _why_identifier(typed[place], distinct[place], place, labelled))
    }
    if not free:
        raise DtreeError("no column is left to be a feature")
    # With nothing else to learn from, the user can only have meant these as features.
    for place, reason in reasons.items() if len(reasons) < len(free) else ():
        roles[place], typed[place] = "identifier", typed[place]._replace(note=reason)

    features = [one for place, one in enumerate(typed) if place not in roles]
    special = {role: typed[place].cells for place, role in roles.items()}
    schema = Schema(tuple(one.column for one in features), outcome.column)
    weights = special.get("weight", np.ones(len(columns.table)))
    dataset = Dataset(schema, stacked(features, len(columns.table)), special["target"], weights)
    summaries = tuple(
        ColumnSummary(
            column.name,
            roles.get(place, "feature"),
            column.kind,
            distinct[place],
            gaps[place],
            note,
        )
        for place, (column, _, note) in enumerate(typed)
    )
    decisions = Decisions(
        source=sources.describe(spec),
        credit=spec.credit,
        task=schema.task,
        task_reason=task_reason,
        target_reason=target_reason,
        columns=summaries,
        rows_read=len(table),
        rows_without_target=tuple(table.rows[~labelled].tolist()),
        notes=(*table.notes, *_lookalike_notes([schema.target, *schema.features])),
    )
    groups = special["group"].astype(np.int64) if "group" in special else None
    return Prepared(dataset, columns.table.rows, groups, decisions)


def _assign_roles(
    table: Table, spec: DatasetSpec, group: str | None
) -> tuple[dict[int, Role], int, str]:
    """The columns that are not features, the target's place, and why it is the target."""
    roles: dict[int, Role] = {table.find(name, "ignore"): "ignored" for name in spec.ignore}
    named: dict[Role, str | None] = {"group": group, "weight": spec.weight, "target": spec.target}
    for role, name in named.items():
        if name is not None:
            place = table.find(name, role)
            if place in roles and role != "group":
                raise DtreeError(f"column {name!r} cannot be both {roles[place]} and {role}")
            roles[place] = role
    if spec.target is not None:
        return roles, table.find(spec.target, "target"), "it is named as the target"
    free = [place for place in range(len(table.names)) if place not in roles]
    likely = [place for place in free if table.names[place].lower() in TARGET_NAMES]
    if not free:
        raise DtreeError("no column is left to be the target")
    target = likely[0] if len(likely) == 1 else free[-1]
    if likely and target not in likely:
        raise DtreeError(
            f"any of {some([table.names[p] for p in likely])} may be the target; set target"
        )
    reason = "its name says so" if len(likely) == 1 else "it is the last column"
    return roles | {target: "target"}, target, reason


def _read_target(
    columns: Columns, place: int, spec: DatasetSpec, edges: tuple[float, ...] | None
) -> tuple[Typed, str]:
    """The target, and why the task is what it is."""
    kind, name = columns.kinds.get(place), columns.table.names[place]
    numeric = spec.task == "regression" or (kind == "numeric" and not edges)
    if numeric and (spec.task == "classification" or spec.classes or edges or kind == "nominal"):
        raise DtreeError(f"the study makes the target {name!r} both numbers and classes")
    if numeric:
        return columns.numbers(place), "the study says so"
    if edges:
        typed, reason = _cut(columns, place, edges), "the study cuts the target into bins"
    elif spec.task or spec.classes or kind:
        typed, reason = columns.labels(place), "the study says so"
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
        return typed, "the target is declared nominal" if declared else "the target holds labels"
    if columns.table.declared:
        return typed, "the target is declared numeric"
    known = typed.cells[~np.isnan(typed.cells)]
    found = np.sort(pd.unique(known))
    if len(found) and (np.floor(found) == found).all():
        few = len(found) <= MOST_NUMBERED_CLASSES
        repeated = len(found) <= max(2, len(known) / 2)
        counting = found[-1] - found[0] + 1 == len(found) and abs(found[0]) <= 1
        if (few and (repeated or counting)) or (counting and name.lower() in ("class", "label")):
            reason = f"the target holds only {len(found)} different whole numbers"
            return _numbered_classes(typed, found), reason
    return typed, f"the target holds {len(found):,} different numbers"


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


def _cut(columns: Columns, place: int, edges: tuple[float, ...]) -> Typed:
    column, cells, _ = columns.numbers(place)
    cut = replace(column, kind="nominal", values=labels.intervals(edges), edges=edges)
    return Typed(cut, labels.binned(cells, edges), f"cut into {len(edges) + 1} bins")


def _read_weights(columns: Columns, place: int) -> Typed:
    typed = columns.numbers(place)
    if (bad := ~(typed.cells >= 0)).any():
        raise columns.table.fault(place, bad.argmax(), "is not a weight: it must be 0 or more")
    if not typed.cells.any():
        raise DtreeError(f"every weight in {typed.column.name!r} is zero")
    return typed


def _read_groups(columns: Columns, place: int) -> Typed:
    typed = columns.labels(place)
    if (gaps := np.isnan(typed.cells)).any():
        raise columns.table.fault(place, gaps.argmax(), "is a gap, and every row needs a group")
    return typed


def _lookalike_notes(columns: Iterable[Column]) -> list[str]:
    """They may be slips of typing, or genotypes such as Aa and AA, so they are only pointed out."""
    notes = (
        f"In {column.name}, {some(group)} look alike, and are kept apart."
        for column in columns
        if (group := labels.lookalikes(column.values))
    )
    return list(islice(notes, MOST_LOOKALIKE_NOTES))


def _count(typed: Typed) -> tuple[int, int]:
    """How many different values a column has, and how many gaps."""
    if typed.column.kind == "nominal":
        counts = np.bincount(labels.codes(typed.cells) + 1, minlength=1)
        return int(np.count_nonzero(counts[1:])), int(counts[0])
    ordered = np.sort(typed.cells)
    known = ordered[: ordered.searchsorted(np.nan)]
    n_steps = int(np.count_nonzero(known[1:] != known[:-1]))
    return n_steps + bool(len(known)), len(ordered) - len(known)


def _why_identifier(typed: Typed, distinct: int, place: int, labelled: np.ndarray) -> str:
    column, cells, _ = typed
    if distinct < max(FEWEST_ROWS_TO_IDENTIFY, len(cells) / 2):
        return ""
    if column.kind == "nominal":
        unique = distinct >= SHARE_DISTINCT_IN_IDENTIFIER * np.count_nonzero(~np.isnan(cells))
        return "nearly every row has its own value; nominal would keep it" if unique else ""
    if column.kind == "date" or distinct < len(cells) or (np.floor(cells) != cells).any():
        return ""
    # Rows without a target leave holes in the count.
    first = cells.min() - (len(labelled) - len(cells))
    if place == 0 and cells.min() >= 0 and first <= 1 and np.ptp(cells) < len(labelled):
        return "it counts the rows; numeric would keep it"
    if _IDENTIFIER_NAME.search(column.name):
        return "it is named as one, and no value repeats; numeric would keep it"
    return ""
