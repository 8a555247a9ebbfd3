"""A file as a data frame, for Python's users."""

from collections.abc import Callable
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dtree.data import labels
from dtree.data.infer.columns import Columns, Typed
from dtree.data.readers.files import naming, read_file
from dtree.data.scan import on_all_cores
from dtree.data.spec import Reading
from dtree.mistakes import at


def read_table(path: str | PathLike[str], **keys: Any) -> pd.DataFrame:
    """A file in any supported format, as a DataFrame whose nominal columns are Categorical.

    The keywords are those of a study's dataset that concern reading: encoding, sheet, delimiter,
    header, data_line, row_names, decimal, day_first, nominal, numeric and missing_values.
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
