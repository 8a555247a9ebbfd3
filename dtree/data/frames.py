"""Data frames and arrays, as datasets. Their types are taken as they are: text stays text.

A small fit takes a millisecond, so this module avoids making a Series per column, and a table of
float64 is used in place.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from dtree.data.labels import are_numbers, binned, in_order, positions, recode
from dtree.data.limits import check_limit
from dtree.data.schema import CLOCK, Column, Dataset, Floats, Schema, Task, Value
from dtree.errors import DtreeError
from dtree.threads import ThreadPool

CELLS_PER_JOB = 2**19
_NUMBERS = {"empty", "integer", "floating", "mixed-integer-float", "decimal"}
_DATES = {"date", "datetime", "datetime64"}


def infer_dataset(table: Any, targets: Any, task: Task, weights: Any = None) -> Dataset:
    """A dataset whose schema is read off a frame or a two-dimensional array."""
    table = as_table(table)
    names = column_names(table)
    cells = _as_numbers(table)
    if cells is None:
        features, arrays = [], []
        for name, array in zip(names, _arrays(table), strict=True):
            feature, encoded = _infer(name, array)
            features.append(feature)
            arrays.append(encoded)
        cells = _stacked(arrays, features)
    else:
        features = [Column(name, "numeric") for name in names]
        _refuse_infinities(cells, features)
    target, outputs = _infer_target(targets, task)
    if len(outputs) != len(table):
        raise DtreeError(f"there are {len(table)} rows but {len(outputs)} targets")
    schema = Schema(tuple(features), target, positional=not isinstance(table, pd.DataFrame))
    return Dataset(schema, cells, outputs, as_weights(weights, len(table)))


def encode(
    table: Any,
    features: Sequence[Column],
    asker: str = "the tree",
    threads: int = 0,
    positional: bool = False,
) -> Floats:
    """The cells of new rows, one row of them per feature.

    A frame is matched by name. If the features are `positional`, it may lack their names.
    """
    table = as_table(table)
    names, wanted = column_names(table), [feature.name for feature in features]
    if isinstance(table, pd.DataFrame) and names != wanted:
        places = {name: place for place, name in enumerate(names)}
        absent = [name for name in wanted if name not in places]
        if not absent:
            table = table.iloc[:, [places[name] for name in wanted]]
        elif not positional:
            raise DtreeError(f"{asker} needs a column {absent[0]!r}, and there is none")
    if table.shape[1] != len(features):
        raise DtreeError(
            f"X has {table.shape[1]} features, but {asker} is expecting {len(features)} "
            "features as input"
        )
    as_they_are = all(f.kind == "numeric" and not f.notation.missing_values for f in features)
    cells = _as_numbers(table) if as_they_are else None
    if cells is None:
        return _stacked(list(map(_encode, _arrays(table), features)), features)
    _refuse_infinities(cells, features, threads)
    return cells


def as_table(table: Any) -> Any:
    """A pandas frame or a two-dimensional NumPy array, with at least one row and column."""
    if not isinstance(table, pd.DataFrame):
        if hasattr(table, "to_pandas"):
            return as_table(table.to_pandas())
        table = _as_array(table.toarray() if hasattr(table, "toarray") else table)
        if table.ndim != 2:
            raise DtreeError(
                f"X must have rows and columns, and its shape is {table.shape}. "
                "Reshape your data: X.reshape(-1, 1) is one feature, X.reshape(1, -1) one row"
            )
    if 0 in table.shape:
        lacking = "feature(s)" if len(table) else "sample(s)"
        raise DtreeError(f"0 {lacking} (shape={table.shape}) while a minimum of 1 is required.")
    return table


def column_names(table: Any) -> list[str]:
    if not isinstance(table, pd.DataFrame):
        return _unnamed(table.shape[1])
    names = list(map(str, _values(table.columns)))
    if len(set(names)) < len(names):
        raise DtreeError(f"more than one column is named {Counter(names).most_common(1)[0][0]!r}")
    return names


def as_weights(weights: Any, n_rows: int) -> Floats:
    if weights is None:
        return np.ones(n_rows)
    amounts = np.array(np.asarray(weights), np.float64)
    if amounts.ndim == 0:
        amounts = np.full(n_rows, amounts)
    if amounts.shape != (n_rows,):
        raise DtreeError(f"there are {n_rows} rows, but the weights have shape {amounts.shape}")
    if (bad := ~(np.isfinite(amounts) & (amounts >= 0))).any():
        row = bad.argmax()
        raise DtreeError(f"the weight at position {row} is {amounts[row]}: it must be 0 or more")
    if not amounts.any():
        raise DtreeError("every weight is zero")
    return amounts


def joined(first: Any, second: Any) -> Any:
    """The rows of both. Declared values keep their order, and new ones follow them."""
    if not isinstance(first, pd.DataFrame | pd.Series | pd.Categorical):
        return np.concatenate([first, second])
    if isinstance(first, pd.DataFrame):
        second = (
            second
            if isinstance(second, pd.DataFrame)
            else pd.DataFrame(second, columns=first.columns)
        )
        if absent := [name for name in first if name not in second]:
            raise DtreeError(f"validation: there is no column {absent[0]!r}")
        return pd.DataFrame({name: joined(first[name], second[name]) for name in first})
    first, second = pd.Series(first), pd.Series(second)
    both = pd.concat([first, second], ignore_index=True).rename(first.name)
    if isinstance(first.dtype, pd.CategoricalDtype):
        declared = first.cat.categories
        new = pd.Index(second.dropna().tolist()).difference(declared)
        return both.astype(object).astype(pd.CategoricalDtype([*declared, *new]))
    return both


def seconds(dates: Any) -> Floats:
    """Seconds since 1970. Dates without a time zone are taken to be in UTC."""
    moments = pd.DatetimeIndex(pd.to_datetime(dates, utc=True)).tz_localize(None).to_numpy()
    return np.asarray((moments.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s"))


def _unnamed(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


def _as_array(values: Any) -> Any:
    array = np.asarray(values)
    # NumPy turns every number of a list into text if one item is text.
    retyped = array.dtype.kind == "U" and not isinstance(values, np.ndarray)
    return np.asarray(values, object) if retyped else array


def _arrays(table: Any) -> Any:
    # The public `items` makes a Series of each column, which takes 17 times as long.
    return table._iter_column_arrays() if isinstance(table, pd.DataFrame) else table.T


def _as_numbers(table: Any) -> Floats | None:
    """The cells of a table that holds plain numbers only, without a copy if they are float64."""
    arrays = _arrays(table) if isinstance(table, pd.DataFrame) else [table]
    if not all(isinstance(array, np.ndarray) and array.dtype.kind in "fiu" for array in arrays):
        return None
    plain = table.to_numpy(np.float64) if isinstance(table, pd.DataFrame) else table
    return np.asarray(plain, np.float64).T


def _stacked(arrays: list[Any], columns: Sequence[Column]) -> Floats:
    """Cells from a row per column: of floats, or of a Categorical's codes, where -1 is missing."""
    cells = np.array(arrays, np.float64)
    coded = [index for index, array in enumerate(arrays) if array.dtype.kind == "i"]
    if coded:
        lowest = np.array([arrays[index] for index in coded]).min(axis=1)
        for index in compress(coded, (lowest < 0).tolist()):
            cells[index, arrays[index] < 0] = np.nan
    if len(coded) < len(arrays):
        _refuse_infinities(cells, columns)
    return cells


def _refuse_infinities(cells: Floats, columns: Sequence[Column], threads: int = 0) -> None:
    flat, pool = cells.ravel("K"), ThreadPool(threads * (cells.size > 8 * CELLS_PER_JOB))
    starts = range(0, len(flat), CELLS_PER_JOB)
    if any(pool.map(lambda at: np.isinf(flat[at : at + CELLS_PER_JOB]).any(), starts)):
        index, row = np.argwhere(np.isinf(cells))[0]
        raise DtreeError(f"column {columns[index].name!r} holds an infinity at position {row}")


def _infer(name: str, array: Any) -> tuple[Column, Any]:
    if type(array) is pd.Categorical:
        return Column(name, "nominal", _values(array.categories)), array.codes
    kind = array.dtype.kind
    if kind == "c":
        raise DtreeError(f"Complex data not supported: column {name!r}")
    content = pd.api.types.infer_dtype(array) if array.dtype == object else ""
    if kind == "M" or content in _DATES:
        return Column(name, "date"), seconds(array)
    if kind in "fium" or content in _NUMBERS:
        return Column(name, "numeric"), _numbers(name, array)
    if content.startswith("mixed") and 2 * sum(isinstance(x, Real) for x in array) > len(array):
        _refuse_words(name, array, "; make the column a Categorical if its cells are labels")
    return _nominal(name, array)


def _encode(array: Any, column: Column) -> Any:
    if words := column.notation.missing_values:
        numbers = [float(word) for word in words if are_numbers([word])]
        series = pd.Series(array)
        array = series.mask(series.isin([*words, *numbers])).array
    if column.notation.unit == CLOCK and array.dtype.kind == "m":
        array = _numbers(column.name, array) / 3600
    if column.edges:
        return binned(_numbers(column.name, array), column.edges)
    if column.kind == "nominal":
        codes, found = _factorize(array)
        as_declared = found == column.values
        return codes if as_declared else recode(codes, positions(found, column.values))
    if column.kind == "numeric":
        return _numbers(column.name, array)
    dated = array.dtype.kind == "M" or pd.api.types.infer_dtype(array) in _DATES
    if not (dated or pd.isna(array).all()):
        raise DtreeError(f"column {column.name!r} held dates in training, and does not now")
    return seconds(array)


def _numbers(name: str, array: Any) -> Floats:
    if array.dtype.kind == "m":
        return np.asarray(pd.to_timedelta(array).total_seconds())
    if array.dtype.kind not in "fiub":
        array = np.asarray(pd.Series(array), object)
        _refuse_words(name, array)
        array = np.where(pd.isna(array), np.nan, array)
    if isinstance(array, np.ndarray):
        return np.asarray(array, np.float64)
    return np.asarray(array.to_numpy(np.float64, na_value=np.nan))


def _refuse_words(name: str, array: Any, advice: str = "") -> None:
    for row in np.flatnonzero(pd.notna(array)):
        if not hasattr(array[row], "__float__") or isinstance(array[row], str):
            raise DtreeError(
                f"column {name!r} holds numbers, but {array[row]!r} at position {row}{advice}"
            )


def _nominal(name: str, array: Any) -> tuple[Column, Floats]:
    codes, found = _factorize(array)
    if isinstance(array, pd.Categorical):
        return Column(name, "nominal", found), recode(codes, range(len(found)))
    values = in_order(found)
    return Column(name, "nominal", values), recode(codes, positions(found, values))


def _factorize(array: Any) -> tuple[Any, tuple[Value, ...]]:
    declared = isinstance(array, pd.Categorical)
    codes, found = (array.codes, array.categories) if declared else pd.factorize(array)
    return codes, _values(found)


def _values(distinct: Any) -> tuple[Value, ...]:
    array = getattr(distinct, "array", distinct)
    if type(array) is pd.arrays.ArrowStringArray:
        # Five times as fast as pandas' own `tolist`.
        return tuple(array.__arrow_array__().to_pylist())
    return tuple(map(plain, distinct.tolist()))


def plain(value: Any) -> Value:
    """A value that JSON can hold."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, bool | int | float) else str(value)


def class_labels(target: Column, targets: ArrayLike | None) -> NDArray[np.generic]:
    """The classes as `targets` holds them: the schema has only the text of an interval."""
    values = target.values
    if not any(isinstance(value, str) for value in values):
        return np.array(values, None if len(set(map(type, values))) == 1 else object)
    labels = np.array(values, object)
    dtype = getattr(targets, "dtype", None)
    given = dtype.categories if isinstance(dtype, pd.CategoricalDtype) else targets
    if given is not None and not isinstance(getattr(given, "dtype", None), pd.StringDtype):
        distinct = pd.Series(given if np.ndim(given) == 1 else np.ravel(given)).drop_duplicates()
        originals = {plain(label): label for label in distinct.tolist()}
        for place, value in enumerate(values):
            labels[place] = originals.get(value, value)
    return labels


def _infer_target(targets: Any, task: Task) -> tuple[Column, Floats]:
    label = getattr(targets, "name", None)
    name = "y" if label is None else str(label)
    array = targets.array if isinstance(targets, pd.Series) else targets
    if not isinstance(array, pd.api.extensions.ExtensionArray):
        array = _as_array(array)
    if array.ndim != 1:
        raise DtreeError(f"y should be a 1d array, and its shape is {array.shape}")
    if array.dtype.kind == "c":
        raise DtreeError("Complex data not supported: y")
    if task == "classification":
        column, cells = _nominal(name, array)
        if any(isinstance(value, float) and not value.is_integer() for value in column.values):
            raise DtreeError("Unknown label type: y is continuous, which calls for a TreeRegressor")
        check_limit("classes", len(column.values))
    else:
        column, cells = Column(name, "numeric"), np.ascontiguousarray(_numbers(name, array))
    if (bad := ~np.isfinite(cells)).any():
        raise DtreeError(f"y holds NaN, a missing value or an infinity at position {bad.argmax()}")
    return column, cells
