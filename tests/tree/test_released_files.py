"""Trees saved in format versions 1 and 2, each with what it predicted. These files never change."""

import io
from pathlib import Path

import pandas as pd
import pytest

from dtree.predict_file import predict_file

FOLDER = Path(__file__).parent / "version1"


@pytest.mark.parametrize("kind", ["id3", "c45", "cart", "one_vs_rest", "regression", "leaf"])
def test_a_version_1_tree_still_predicts_the_same(kind):
    predict_file(FOLDER / f"{kind}.json", FOLDER / "rows.csv", out := io.BytesIO())
    now = pd.read_csv(io.BytesIO(out.getvalue()))
    pd.testing.assert_frame_equal(now, pd.read_csv(FOLDER / f"{kind}.csv"), rtol=1e-12)


@pytest.mark.parametrize("kind", ["costs", "class_weight", "compact", "shrunk_regression"])
def test_a_version_2_tree_still_predicts_the_same(kind):
    saved = FOLDER.with_name("version2") / kind
    predict_file(saved.with_suffix(".json"), FOLDER / "rows.csv", out := io.BytesIO())
    now = pd.read_csv(io.BytesIO(out.getvalue()))
    pd.testing.assert_frame_equal(now, pd.read_csv(saved.with_suffix(".csv")), rtol=1e-12)
