"""Files for Python's users, and for a tree that is already trained."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtree.data import labels
from dtree.data.infer.columns import Columns, Typed, stacked
from dtree.data.readers.files import naming, read_file
from dtree.data.scan import on_all_cores
from dtree.data.schema import Column, Floats
from dtree.data.spec import Reading
from dtree.data.table import Array
from dtree.mistakes import at


def read_table(path: str | PathLike[str], **keys: Any) -> pd.DataFrame:
    """A file in any supported format, as a DataFrame whose nominal columns are Categorical.

    The keywords are those of a study's dataset that concern reading: encoding, sheet, delimiter,
    header, decimal, day_first, nominal, numeric and missing_values.
    """
    with at(model=Reading):
        file, reading = Path(path).expanduser(), Reading(**keys)
    with naming(file.name):
        table = read_file(file, reading)
        columns = Columns.of(table, reading)
        categories = cache(lambda values: pd.CategoricalDtype(pd.Index(values, dtype=str)))

        def read(place: int) -> Any:
            return _as_pandas(columns.infer(place), table.declared, categories)

        arrays = on_all_cores(read, range(len(table.names)), len(table))
    return pd.DataFrame(dict(zip(table.names, arrays, strict=True)), copy=False)


class NewRows(NamedTuple):
    """`cells` has a row per feature, and `kept` the columns that were asked for as written."""

    cells: Floats
    kept: list[Array]
    notes: list[str]


def read_cells(
    path: Path, features: Sequence[Column], reading: Reading | None = None, keep: Sequence[str] = ()
) -> NewRows:
    """A new file, read as the training file was."""
    reading = reading or Reading()
    amounts = {f.name for f in features if f.kind == "numeric" or f.edges}
    nominal = tuple({*keep, *(feature.name for feature in features)} - amounts)
    with naming(path.name):
        table = read_file(path, reading.model_copy(update={"nominal": nominal}))
        kept = [table.as_written(table.find(name, "--keep")) for name in keep]
        places = table.find_all([feature.name for feature in features], "the tree")
        wanted = dict(zip(places, features, strict=True))
        numeric = {p: f for p, f in wanted.items() if f.name in amounts}
        unread = [place for place in range(len(table.names)) if place not in numeric]
        marks = [feature.notation.decimal for feature in numeric.values()]
        columns = Columns.of(table, reading, unread, max(marks, key=marks.count, default="."))
        gaps = {p: f.notation.missing_values + columns.gaps.get(p, ()) for p, f in wanted.items()}
        columns = replace(columns, gaps=gaps)
        typed = on_all_cores(lambda p: columns.read_as(p, wanted[p]), wanted, len(table))
    return NewRows(stacked(typed, len(table)), kept, [each.note for each in typed if each.note])


def _as_pandas(typed: Typed, declared: bool, categories: Callable[[Any], Any]) -> Any:
    column, cells, _ = typed
    if column.kind == "nominal":
        codes = labels.codes(cells)
        return pd.Categorical.from_codes(codes, dtype=categories(column.values), validate=False)
    if column.kind == "date":
        return np.round(cells * 1e6).astype("M8[us]")
    with np.errstate(invalid="ignore"):
        if (
            not declared
            and all(cells[:9] % 1 == 0)
            and ((whole := cells.astype(int)) == cells).all()
        ):
            return whole
    # Arrow's own memory is read-only.
    return np.require(cells, requirements="W")
