"""The datasets that the peers' stored results are for: the project's own, and generated ones."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn.datasets

from tests.learn.tables import table

FOLDER = Path(__file__).parent
NOMINAL = ["fish", "loan", "vertebrates", "watermelon"]
NUMERIC = ["iris", "wine", "breast_cancer", "digits"]
# By their number of classes. They have nominal and numeric features, and missing values.
GENERATED = {"mixed2": 2, "mixed3": 3, "mixed4": 4}


@cache
def load(name):
    """A dataset whose features are named x0, x1 ... and whose values and classes are v0, v1 ..."""
    if name in GENERATED:
        return generated(GENERATED[name])
    if name in NOMINAL:
        frame = pd.read_csv(FOLDER.parents[2] / "config" / "data" / f"{name}.csv", dtype=str)
        frame = frame.drop(columns="name", errors="ignore")
        *cells, targets = (pd.factorize(frame[column])[0] for column in frame)
        return table(cells, targets, [max(codes) + 1 for codes in cells], max(targets) + 1)
    rows, targets = getattr(sklearn.datasets, f"load_{name}")(return_X_y=True)
    return table(rows.T.copy(), targets, n_classes=0 if name == "diabetes" else max(targets) + 1)


def generated(n_classes, n_rows=400):
    # NumPy promises that RandomState's numbers, unlike Generator's, never change.
    random = np.random.RandomState(n_classes)
    causes = random.normal(size=(2, n_rows))
    noisy = causes[[0, 0, 1, 0, 1, 1]] + random.normal(scale=0.6, size=(6, n_rows))
    sizes = [0, 0, 0, 3, 6, 2]
    cells = np.array(
        [
            random.permutation(size)[pd.qcut(values, size, labels=False)] if size else values
            for values, size in zip(noisy.round(2), sizes, strict=True)
        ]
    )
    cells[random.random_sample(cells.shape) < np.c_[[0.1, 0.2, 0.1, 0.1, 0.15, 0]]] = np.nan
    score = causes[0] + causes[1] * (causes[0] > -0.5) + random.normal(scale=0.6, size=n_rows)
    targets = pd.qcut(score, np.linspace(0, 1, n_classes + 1) ** 0.6, labels=False)
    return table(cells, targets, sizes, n_classes)


def stored(peer):
    """A peer's results, each with the `dataset` and the settings that gave it."""
    return [json.loads(line) for line in (FOLDER / f"{peer}.jsonl").read_text().splitlines()]
