"""The tables that are timed."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtree.data.prepare import prepare
from dtree.data.spec import DatasetSpec, stem

# Smaller sets are not timed.
LEAST_ROWS = 2000


class Table(NamedTuple):
    name: str
    features: pd.DataFrame
    targets: pd.Series

    @property
    def has_classes(self) -> bool:
        return isinstance(self.targets.dtype, pd.CategoricalDtype)


def files_in(folder: Path) -> list[Path]:
    return sorted(path for pattern in ("*.arff*", "*.csv*") for path in folder.glob(pattern))


def from_folder(folder: Path) -> Iterator[Table]:
    """Each file as a study would prepare it, with nominal columns as Categoricals."""
    for path in files_in(folder):
        dataset = prepare(DatasetSpec(path=path)).dataset
        columns = [*dataset.schema.features, dataset.schema.target]
        frame = pd.DataFrame(
            {
                column.name: pd.Categorical.from_codes(
                    np.nan_to_num(cells, nan=-1).astype(int), column.values
                )
                if column.values
                else cells
                for column, cells in zip(columns, [*dataset.cells, dataset.targets], strict=True)
            }
        )
        yield Table(stem(path), frame.iloc[:, :-1], frame.iloc[:, -1])


def synthetic(n_rows: int, n_features: int = 20, target: str = "classes", seed: int = 0) -> Table:
    """Normal features. The target is a noisy function of four, its sign, or pure noise."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(n_features, n_rows))
    signal = x[0] + x[1] * x[2] + np.sin(2 * x[3]) + random.normal(0, 0.5, n_rows)
    if target == "noise":
        signal = random.normal(size=n_rows)
    targets = pd.Series(signal if target == "numbers" else pd.Categorical((signal > 0).astype(int)))
    frame = pd.DataFrame(x.T, columns=[f"x{k}" for k in range(n_features)], copy=False)
    return Table(f"{n_rows:,} x {n_features:,} {target}", frame, targets)


def mixed(
    name: str,
    n_rows: int,
    n_features: int,
    n_classes: int = 2,
    n_values: int = 6,
    missing: float = 0,
) -> Table:
    """Like an export: rounded amounts, and a label in every third column. The first label has
    `n_values` values of uneven frequency. The classes are bands of a noisy score."""
    random = np.random.default_rng([n_rows, n_features])
    columns, score = {}, random.normal(0, 0.5, n_rows)
    for place in range(n_features):
        if place % 3 == 1:
            size = n_values if place == 1 else 6
            codes = (size * random.random(n_rows) ** 2).astype(int)
            effect = random.normal(size=size)[codes]
            cells = pd.Categorical.from_codes(codes, [f"类{code}" for code in range(size)])
        else:
            effect = random.normal(size=n_rows)
            cells = np.exp(effect + 3).round(place % 4)
        score += effect / (1 + place) * (place < 6)
        columns[f"列{place}"] = pd.Series(cells).mask(random.random(n_rows) < missing)
    bands = pd.qcut(score, n_classes, [f"级{band}" for band in range(n_classes)])
    return Table(name, pd.DataFrame(columns), pd.Series(bands, name="class"))
