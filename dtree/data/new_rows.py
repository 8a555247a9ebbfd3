"""A new file, read as the training file was: for `dtree predict`, or as a study's test."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dtree.data import labels
from dtree.data.infer.columns import Columns, Typed, stacked
from dtree.data.infer.units import is_comparable
from dtree.data.prepared import unlabelled_note
from dtree.data.readers.files import naming, read_file
from dtree.data.scan import on_all_cores
from dtree.data.schema import Column, Dataset, Floats, Schema
from dtree.data.spec import LAYOUT_KEYS, DatasetSpec, Reading, Rereading
from dtree.data.table import RawTable, some
from dtree.errors import DtreeError
from dtree.language import Message


class NewRows(NamedTuple):
    """`cells` has a row per feature, and `kept` the columns that were asked for as written.

    `targets` is there if the file has the target. It may hold missing values and unseen classes.
    """

    cells: Floats
    targets: Floats | None
    kept: list[pa.Array]
    notes: list[str]


def read_cells(
    path: Path,
    schema: Schema,
    reading: Reading | None = None,
    keep: Sequence[str] = (),
    used: Sequence[Column] | None = None,
) -> NewRows:
    """A new file, read as the training file was. It needs only the `used` features."""
    features = schema.features if used is None else used
    with naming(path.name):
        table = _read_new(path, schema, reading or Reading(), keep)
        kept = [table.as_written(table.find(name, "--keep")) for name in keep]
        columns = _as_trained(table, features, schema.target, reading or Reading())
        cells, notes = _encode(columns, features)
        targets = None
        if table.has(schema.target.name):
            try:
                place = table.find(schema.target.name, "target")
                targets = _read_as(columns, place, schema.target).cells
            except DtreeError as error:
                notes.append(f"there are no scores, because of {error}")
    return NewRows(cells, targets, kept, [*table.notes, *notes])


def read_test(
    path: Path, schema: Schema, spec: DatasetSpec
) -> tuple[Dataset, NDArray[np.int64] | None, list[str]]:
    """A study's test file: its rows that have a target, their groups, and notes."""
    # The schema holds the types and the missing values, and the file may lack unused columns.
    reading = Reading(**spec.model_dump(include={*LAYOUT_KEYS, "decimal", "day_first"}))
    with naming(path.name):
        table = _read_new(path, schema, reading, shared_keys=True)
        place = table.find(schema.target.name, "test")
        columns = _as_trained(table, schema.features, schema.target, reading)
        targets, classes = _read_as(columns, place, schema.target).cells, schema.target.values
        if classes and (unseen := targets == len(classes)).any():
            advice = "correct it, or list every class under classes to count it as a mistake"
            problem = f"is not among the training classes {some(classes)}; {advice}"
            raise table.fault(place, unseen.argmax(), problem)
        if not (labelled := ~np.isnan(targets)).any():
            raise DtreeError(f"the target {schema.target.name!r} is empty in every row")
        columns = replace(columns, table=table.keep(labelled))
        cells, notes = _encode(columns, schema.features)
        weights, groups = np.ones(len(columns.table)), None
        if spec.weight and table.has(spec.weight):
            weights = columns.weights(table.find(spec.weight, "weight")).cells
        if spec.group and table.has(spec.group):
            groups = columns.groups(table.find(spec.group, "group")).cells.astype(np.int64)
    if dropped := len(table) - len(weights):
        notes.append(unlabelled_note(dropped, len(table)))
    return Dataset(schema, cells, targets[labelled], weights), groups, [*table.notes, *notes]


def _holds_numbers(column: Column) -> bool:
    return column.kind == "numeric" or bool(column.edges)


def _read_new(
    path: Path,
    schema: Schema,
    reading: Reading,
    keep: Sequence[str] = (),
    shared_keys: bool = False,
) -> RawTable:
    trained = (*schema.features, schema.target)
    numeric = {column.name for column in trained if _holds_numbers(column)}
    nominal = {*keep, *(column.name for column in trained)} - numeric
    unnamed = all(re.fullmatch(r"column\d+", column.name) for column in trained)
    known = frozenset(str(value) for column in trained for value in column.values)
    keys = {
        "nominal": tuple(nominal),
        "numeric": tuple(numeric),
        "labels": known,
        "unnamed": unnamed,
    }
    table = read_file(path, Rereading.model_validate(dict(reading) | keys), shared_keys)
    # Without a header, the lack of the target moves the columns that stood after it.
    names = [f"column{number + 1}" for number in range(len(table.names) + 1)]
    moved = table.names == names[:-1] and any(f.name == names[-1] for f in schema.features)
    if moved and schema.target.name in names:
        return replace(table, names=[name for name in names if name != schema.target.name])
    return table


def _as_trained(
    table: RawTable, features: Sequence[Column], target: Column, reading: Reading
) -> Columns:
    """The file's columns, with the habits of the training file."""
    places = table.find_all([feature.name for feature in features], "the tree")
    wanted = dict(zip(places, features, strict=True))
    wanted |= {table.find(target.name, "target"): target} if table.has(target.name) else {}
    numeric = {p: column for p, column in wanted.items() if _holds_numbers(column)}
    unread = [place for place in range(len(table.names)) if place not in numeric]
    marks = [column.notation.decimal for column in numeric.values()]
    columns = Columns.of(table, reading, unread, max(marks, key=marks.count, default="."))
    words = {
        p: c.notation.missing_values + columns.missing_words.get(p, ()) for p, c in wanted.items()
    }
    return replace(columns, missing_words=words)


def _encode(columns: Columns, features: Sequence[Column]) -> tuple[Floats, list[str]]:
    table = columns.table
    typed = on_all_cores(
        lambda feature: _read_as(columns, table.find(feature.name, "the tree"), feature),
        features,
        len(table),
    )
    return stacked(typed, len(table)), [each.note for each in typed if each.note]


def _read_as(columns: Columns, place: int, column: Column) -> Typed:
    """The column as it was read in training."""
    if column.kind == "date":
        return columns.dates(place, column.notation.day_first)
    if column.kind == "numeric" or column.edges:
        found, cells, _ = columns.numbers(place)
        _check_unit(columns.table, place, found.notation.unit, column.notation.unit, cells)
        return Typed(column, labels.binned(cells, column.edges) if column.edges else cells)
    codes, cell_labels = columns.factorize(place)
    missing = columns.missing_labels(place, cell_labels, labels.are_numbers(column.values))
    missing.difference_update(column.values)
    places = zip(cell_labels, labels.positions(cell_labels, column.values), strict=True)
    cells = labels.recode(codes, [np.nan if v in missing else p for v, p in places])
    return Typed(column, cells, _unseen_remark(column, cell_labels, cells))


def _check_unit(
    table: RawTable, place: int, unit: str | None, trained: str | None, cells: Floats
) -> None:
    # A workbook holds 5% as 0.05.
    stored_shares = (unit, trained, table.delimiter) == (None, "%", None)
    if (telling := np.abs(cells) > 0).any() and not (stored_shares or is_comparable(unit, trained)):
        how = f"with {trained}" if trained else "without a unit"
        problem = f"may be on another scale: in training this column was written {how}"
        raise table.fault(place, telling.argmax(), f"{problem}, so write it so here")


def _unseen_remark(column: Column, found: Iterable[str], cells: Floats) -> str:
    if not (n_unseen := int((cells == len(column.values)).sum())):
        return ""
    remark = Message(
        "column {name!r}: {n:,} of {total:,} values were unseen in training",
        name=column.name,
        n=n_unseen,
        total=len(cells),
    )
    codes = {str(int(value)): value for value in column.values if labels.is_zero_led(value)}
    if bare := next((cell for cell in found if cell in codes and cell not in column.values), None):
        return Message(
            "{remark}; {bare!r} may be {code!r} without its leading zeros",
            remark=remark,
            bare=bare,
            code=str(codes[bare]),
        )
    return remark
