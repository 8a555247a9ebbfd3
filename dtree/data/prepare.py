"""A study's entry, made into a dataset. Nothing here learns a feature from the labels."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np

from dtree.data import labels
from dtree.data.costs import cost_matrix
from dtree.data.infer.columns import Columns, Typed, stacked
from dtree.data.infer.numerals import MISSING_MARKS
from dtree.data.infer.roles import (
    assign_roles,
    is_named_as_key,
    leak_note,
    subject_note,
    why_identifier,
)
from dtree.data.infer.target import read_target
from dtree.data.new_rows import read_test
from dtree.data.prepared import ColumnSummary, Decisions, Prepared
from dtree.data.readers import sources
from dtree.data.readers.files import naming
from dtree.data.scan import on_all_cores
from dtree.data.schema import Column, Dataset, Floats, Schema
from dtree.data.spec import DatasetSpec
from dtree.data.table import RawTable, is_declared, some
from dtree.errors import DtreeError
from dtree.language import Message

MOST_NOTES_OF_A_KIND = 5
# A table of thousands of measurements has its keys at the start.
MOST_COLUMNS_WITH_KEYS = 200


def prepare(spec: DatasetSpec, group: str | None = None) -> Prepared:
    """The dataset of a located entry. `group` is the study's, for an entry that names none."""
    spec = spec.model_copy(update={"group": spec.group or group})
    with naming(sources.describe(spec)):
        prepared = _prepare(*sources.load(spec))
    if spec.test is None:
        return prepared
    test, groups, notes = read_test(spec.test, prepared.dataset.schema, spec)
    notes = [Message("{file}: {note}", file=spec.test.name, note=note) for note in notes]
    notes = [*prepared.decisions.notes, *notes]
    decisions = replace(prepared.decisions, notes=tuple(notes), test_source=spec.test.name)
    return replace(prepared, decisions=decisions, test=test, test_groups=groups)


def _prepare(table: RawTable, spec: DatasetSpec) -> Prepared:
    if not len(table):
        raise DtreeError("there is a header but no rows")
    if len(table.names) == 1:
        raise DtreeError(f"there is only one column, {table.names[0][:60]!r}; set delimiter")
    roles, target, target_reason = assign_roles(table, spec)
    bins = {table.find(name, "bins"): edges for name, edges in spec.bins.items()}
    unread = [place for place, role in roles.items() if role in ("ignored", "group")]
    whole = Columns.of(table, spec, unread + [target] * bool(spec.classes))
    outcome, task_reason = read_target(whole, target, spec, bins.get(target))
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
            return columns.weights(place) if role == "weight" else columns.groups(place)
        if place in bins:
            return columns.cut(place, bins[place])
        try:
            return columns.infer(place)
        except DtreeError:
            # Among keys, 207a is no stray word.
            if place not in columns.kinds and is_named_as_key(table, place):
                return columns.labels(place)
            raise

    typed = on_all_cores(read, range(len(table.names)), len(table))
    distinct, n_missing = zip(*on_all_cores(_count, typed, len(table)), strict=True)
    free = [place for place in range(len(typed)) if place not in roles]
    reasons = {
        place: reason
        for place in free
        if not spec.features and place not in columns.kinds and place not in bins
        if (reason := why_identifier(table, place, *typed[place][:2], distinct[place]))
    }
    # With nothing else to learn from, the user can only have meant these as features.
    if len(reasons) == len(free):
        reasons = {place: why for place, why in reasons.items() if is_named_as_key(table, place)}
    if len(reasons) == len(free):
        whys = "".join(f"; {table.names[p]!r} is left out, as {why}" for p, why in reasons.items())
        raise DtreeError(f"no column is left to be a feature{whys}")
    for place, reason in reasons.items():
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
            n_missing[place],
            note,
        )
        for place, (column, _, note) in enumerate(typed)
    )

    def key_note(place: int) -> str:
        column, cells, _ = typed[place]
        note = "" if spec.group else subject_note(column, distinct[place], len(cells))
        if note or place in roles:
            return note
        return leak_note(column, cells, distinct[place], schema.target, dataset.targets)

    notes = (
        *table.notes,
        *islice(filter(None, map(key_note, free[:MOST_COLUMNS_WITH_KEYS])), MOST_NOTES_OF_A_KIND),
        *_mark_notes(
            column
            for place, (column, *_) in enumerate(typed)
            if place not in columns.missing_words or not isinstance(spec.missing_values, dict)
            if not is_declared(table.columns[place])
        ),
        *islice(_lookalike_notes([schema.target, *schema.features]), MOST_NOTES_OF_A_KIND),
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
        notes=notes,
    )
    groups = special["group"].astype(np.int64) if "group" in special else None
    positive = labels.positive_position(spec.positive, schema.target)
    costs = _costs(spec, schema.target)
    return Prepared(dataset, columns.table.rows, groups, decisions, positive, costs)


def _costs(spec: DatasetSpec, target: Column) -> Floats | None:
    if spec.costs and not target.values:
        raise DtreeError(f"costs needs classes, and {target.name!r} holds numbers")
    return cost_matrix(spec.costs, target.values) if spec.costs else None


def _mark_notes(columns: Iterable[Column]) -> list[str]:
    """NA may be North America, or Namibia."""
    holders: dict[str, list[str]] = {}
    for column in columns:
        for mark in filter(column.values.__contains__, MISSING_MARKS):
            holders.setdefault(mark, []).append(column.name)
    return [
        Message(
            "{mark} is a value in {names}. If it is missing, list it under missing_values.",
            mark=mark,
            names=some(names),
        )
        for mark, names in holders.items()
    ]


def _lookalike_notes(columns: Iterable[Column]) -> Iterable[str]:
    """They may be slips of typing, or genotypes such as Aa and AA, so they are only pointed out."""
    return (
        Message(
            "In {column}, {group} look alike, and are kept apart.",
            column=column.name,
            group=some(group),
        )
        for column in columns
        if (group := labels.lookalikes(column.values))
    )


def _count(typed: Typed) -> tuple[int, int]:
    """How many different values a column has, and how many missing ones."""
    if typed.column.kind == "nominal":
        counts = np.bincount(labels.codes(typed.cells) + 1, minlength=1)
        return int(np.count_nonzero(counts[1:])), int(counts[0])
    ordered = np.sort(typed.cells)
    known = ordered[: ordered.searchsorted(np.nan)]
    n_steps = int(np.count_nonzero(known[1:] != known[:-1]))
    return n_steps + bool(len(known)), len(ordered) - len(known)
