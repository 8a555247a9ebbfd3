"""Files for Python's users, and for a tree that is already trained."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dtree.data.columns import EXACT, Columns, Typed
from dtree.data.formats import naming, read_file
from dtree.data.schema import Column, Floats
from dtree.data.spec import Reading


def read_table(path: str | PathLike[str], **keys: Any) -> pd.DataFrame:
    """A file in any supported format, as a DataFrame whose nominal columns are Categorical.

    The keywords are those of a study's dataset that concern reading: encoding, sheet, delimiter,
    header, decimal, day_first, nominal, numeric and missing_values.
    """
    file, reading = Path(path).expanduser(), Reading(**keys)
    with naming(file.name):
        table = read_file(file, reading)
        columns = Columns.of(table, reading)
        typed = columns.each(columns.infer, range(len(table.names)))
    return pd.DataFrame({one.column.name: _as_pandas(one, table.declared) for one in typed})


def read_cells(path: Path, features: Sequence[Column], reading: Reading | None = None) -> Floats:
    """A new file's cells, one row of them per feature, read as they were in training."""
    reading = reading or Reading()
    with naming(path.name):
        table = read_file(path, reading)
        wanted = {table.find(feature.name, "the tree"): feature for feature in features}
        numeric = {p: f for p, f in wanted.items() if f.kind == "numeric" or f.edges}
        unread = [place for place in range(len(table.names)) if place not in numeric]
        marks = [feature.notation.decimal for feature in numeric.values()]
        columns = Columns.of(table, reading, unread, max(marks, key=marks.count, default="."))
        gaps = {p: f.notation.missing_values + columns.gaps.get(p, ()) for p, f in wanted.items()}
        columns = replace(columns, gaps=gaps)
        typed = columns.each(lambda place: columns.read_as(place, wanted[place]), wanted)
    return np.array([one.cells for one in typed]).reshape(len(features), len(table))


def _as_pandas(typed: Typed, declared: bool) -> Any:
    column, cells, _ = typed
    if column.kind == "nominal":
        codes = np.nan_to_num(cells, nan=-1).astype(np.int32)
        return pd.Categorical.from_codes(codes, pd.Index(column.values, dtype=str))
    if column.kind == "date":
        return np.round(cells * 1e6).astype("M8[us]")
    whole = not declared and (np.floor(cells) == cells).all() and (np.abs(cells) < EXACT).all()
    return cells.astype(np.int64) if whole else cells
