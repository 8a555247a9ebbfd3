"""`dtree predict`: a saved tree applied to a new file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from dtree.data.labels import positive_position, spelled
from dtree.data.new_rows import read_cells
from dtree.data.schema import Dataset, Floats
from dtree.data.spec import Reading
from dtree.export.paths import path_finder
from dtree.export.safe_csv import as_text, csv_text
from dtree.export.typeset import rounded
from dtree.tree.model import Tree
from dtree.tree.predict import final_nodes, predict
from dtree.tree.storage import load_tree

# Rows predicted and written at a time, which bounds the memory for shares and paths.
BATCH = 100_000


def predict_file(
    tree_path: Path,
    data_path: Path,
    out: BinaryIO,
    *,
    explain: bool = False,
    keep: Sequence[str] = (),
    reading: Reading | None = None,
    positive: str | None = None,
) -> list[str]:
    """Write a line of CSV for each row of the file, and return notes for the user.

    Each line starts with the row's own cells in the columns of `keep`. If the file has the target,
    the last notes are the scores.
    """
    whole = load_tree(tree_path)
    tree = _without_unused_features(whole)
    named = positive_position(positive, tree.schema.target)
    cells, targets, kept, notes = read_cells(
        data_path, whole.schema, reading, keep, tree.schema.features
    )
    names = ["predicted", *(f"probability_{value}" for value in tree.schema.target.values)]
    out.write(csv_text([[*keep, *names, *["path"] * explain]]).encode())
    find_paths = path_finder(tree)
    for start in range(0, cells.shape[1], BATCH):
        batch = cells[:, start : start + BATCH]
        paths = find_paths(batch, final_nodes(tree, batch)) if explain else []
        own = [_as_written(column[start : start + BATCH]) for column in kept]
        _write_rows(tree, own, predict(tree, batch), paths, out)
    if targets is not None and not np.isnan(targets).all():
        dataset = Dataset(tree.schema, cells, targets, np.ones(len(targets)))
        notes += _scores(tree, dataset.take(~np.isnan(targets)), named)
    return notes


def _scores(tree: Tree, dataset: Dataset, positive: int | None) -> list[str]:
    from dtree.evaluate.scoring import score_test
    from dtree.evaluate.settings import METRICS

    outputs, target, costs = predict(tree, dataset.cells), tree.schema.target, tree.costs
    title = f"scores for {target.name}, on {len(dataset):,} rows"
    if target.values and (unseen := np.count_nonzero(dataset.targets == len(target.values))):
        title += f"; {unseen:,} of a class that the tree never saw count as mistakes"
        target = replace(target, values=(*target.values, "unseen"))
        dataset = replace(dataset, schema=replace(dataset.schema, target=target))
        outputs, positive = np.pad(outputs, ((0, 0), (0, 1))), None
        if costs is not None:
            # Missing that class costs 1, and answering it is never cheapest.
            costs = np.pad(costs, (0, 1), constant_values=((0, 1), (0, max(costs.max(), 1))))
    elif len(target.values) == 2:
        # The rarer class in training, so that it does not change from file to file.
        positive = 1 - int(tree.means[0].argmax()) if positive is None else positive
        title += f"; the positive class is {target.values[positive]}"
    scores = score_test(dataset, outputs, positive=positive, costs=costs)
    lines = [title]
    for name, value in scores.metrics.items():
        line = f"  {METRICS[name].title}: {rounded(value, 4)}"
        if interval := scores.intervals.get(name):
            line += f" (95% interval {rounded(interval.low, 4)} to {rounded(interval.high, 4)})"
        lines.append(line)
    return lines


def _without_unused_features(tree: Tree) -> Tree:
    """The new file need not have the columns that the tree never asks about."""
    tests = tree.tests.copy()
    used, tests["feature"] = np.unique(tests["feature"], return_inverse=True)
    features = tuple(tree.schema.features[index] for index in used)
    return replace(tree, schema=replace(tree.schema, features=features), tests=tests)


def _as_written(column: pa.Array) -> list[str | None]:
    return [None if cell is None else as_text(spelled(cell)) for cell in column.to_pylist()]


def _write_rows(
    tree: Tree, kept: list[list[str | None]], outputs: Floats, paths: list[str], out: BinaryIO
) -> None:
    columns: list[Any] = list(outputs.T)
    classes = [as_text(str(value)) for value in tree.schema.target.values]
    if classes:
        columns.insert(0, pa.array(classes).take(tree.decide(outputs)))
    if paths:
        columns.append(list(map(as_text, paths)))
    columns[:0] = kept
    # Arrow quotes either all text or none.
    quoting = "needed" if kept or paths or re.search(r'[",\r\n]', "".join(classes)) else "none"
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
    pyarrow.csv.write_csv(pa.table(columns, names=[""] * len(columns)), out, options)
