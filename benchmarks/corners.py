"""The tables on which leave-one-out shares least: missing values, and many classes and values."""

import time

import numpy as np

from benchmarks import ours
from benchmarks.printing import heading, row, times
from benchmarks.tables import mixed, synthetic


def with_missing_values() -> None:
    heading("`dtree run`, 10 numbers, 10% missing", "s", "peak MB")
    for n_rows in (10_000, 100_000):
        table = synthetic(n_rows, 10)
        missing = np.random.default_rng(1).random(table.features.shape) < 0.1
        took, peak = ours.run_on(table._replace(features=table.features.mask(missing)))
        row(f"{n_rows:,} rows", f"{took:.1f}", f"{peak:.0f}")


def with_many_classes() -> None:
    heading("leave-one-out, 100 classes", "s", "besides")
    table = mixed("", 300, 8, 100, 200)
    n_values, took = table.features.iloc[:, 1].nunique(), ours.leave_one_out(table)[0]
    in_fits = f"{times(took / ours.fit(table))} our own fit"
    row(f"`cart`, 300 x 8, a feature of {n_values} values", f"{took:.2f}", in_fits)
    table, start = mixed("", 4000, 8, 100), time.process_time()
    took = ours.leave_one_out(table, **ours.CV)[0]
    row("`cp: cv`, 4,000 x 8", f"{took:.1f}", f"{time.process_time() - start:.1f} s of CPU")


def main() -> None:
    with_missing_values()
    with_many_classes()
