import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from dtree import DtreeError
from dtree.data.frames import encode, infer_dataset
from dtree.data.schema import Column

FRAME = pd.DataFrame(
    {
        "text": ["None", None, "10"],
        "declared": pd.Categorical(["low", "high", None], ["low", "unused", "high"]),
        "flag": pd.array([True, None, False]),
        "count": pd.array([3, None, 1]),
        "day": pd.to_datetime(["1970-01-02 08:00", None, "1970-01-01 08:00"]).tz_localize("+08:00"),
    }
)


def test_the_schema_and_the_cells():
    dataset = infer_dataset(FRAME, pd.Series([10, 2, 10], name="c"), "classification")
    assert dataset.schema.features == (
        Column("text", "nominal", ("10", "None")),
        Column("declared", "nominal", ("low", "unused", "high")),
        Column("flag", "nominal", (False, True)),
        Column("count", "numeric"),
        Column("day", "date"),
    )
    assert dataset.schema.target == Column("c", "nominal", (2, 10))
    cells = [[1, nan, 0], [0, 2, nan], [1, nan, 0], [3, nan, 1], [86400, nan, 0]]
    assert_array_equal(dataset.cells, cells)
    assert_array_equal(encode(FRAME.iloc[:, ::-1], dataset.schema.features), cells)
    assert_array_equal(encode(FRAME.astype(object), dataset.schema.features), cells)


def test_floats_are_not_copied():
    frame = pd.DataFrame(np.eye(3))
    dataset = infer_dataset(frame, [1, 2, 3], "regression")
    assert np.shares_memory(dataset.cells, frame.to_numpy())
    assert np.shares_memory(encode(frame, dataset.schema.features), frame.to_numpy())


def test_retyped_values_match_and_new_ones_come_last():
    features = [Column("x0", "nominal", ("01", "1", "TRUE"))]
    assert_array_equal(
        encode([["01"], [1.0], ["true"], [2], [None]], features), [[0, 1, 2, 3, nan]]
    )
    assert_array_equal(encode([[True]], features), [[2]])


def test_a_list_keeps_its_numbers():
    features = infer_dataset([["a", 1.5], ["b", 2]], [0, 1], "regression").schema.features
    assert [feature.kind for feature in features] == ["nominal", "numeric"]


@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        (pd.DataFrame({"a": [1, np.inf]}), [0, 1], None, "'a' holds an infinity at position 1"),
        (pd.DataFrame({"a": [1, "?", 3]}), [0, 1, 1], None, r"'a' holds numbers, but '\?' at"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), [0], None, "more than one column"),
        ([[1], [2]], ["a", None], None, "missing value .* at position 1"),
        ([[1], [2]], [0], None, "2 rows but 1 targets"),
        ([[1], [2]], [0, 1], [1, -1], "weight at position 1"),
    ],
)
def test_a_fault_is_named(X, y, weights, message):
    with pytest.raises(DtreeError, match=message):
        infer_dataset(X, y, "classification", weights)


def test_a_number_matches_the_code_whose_leading_zeros_it_cannot_hold():
    features = [Column("x0", "nominal", ("01067", "80331"))]
    assert_array_equal(encode([[1067], [80331], [67]], features), [[0, 1, 2]])
    assert_array_equal(encode([["1067"]], features), [[2]])
