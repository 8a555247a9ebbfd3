"""Reading a CSV file of 1,000,000 x 20, beside pandas: python -m benchmarks.reading"""

import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from dtree import read_table
from dtree.data.prepare import prepare
from dtree.data.spec import DatasetSpec

ROWS = 1_000_000
ROUNDS = 3
READERS = (pd.read_csv, read_table, lambda path: prepare(DatasetSpec(path=path)))


def tables() -> dict[str, pd.DataFrame]:
    random = np.random.default_rng(0)
    floats = pd.DataFrame(random.normal(size=(ROWS, 19))).add_prefix("x")
    mixed = floats.round(2).mask(random.random(floats.shape) < 0.05)
    for name in mixed.columns[:10]:
        mixed[name] = pd.Categorical.from_codes(random.integers(3, size=ROWS), ["red", "tan", "绿"])
    kinds = {
        "whole numbers": (floats * 30).round(),
        "two decimals": floats.round(2),
        "17 digits": floats,
        "half text, with missing values": mixed,
    }
    return {kind: table.assign(y=random.integers(2, size=ROWS)) for kind, table in kinds.items()}


def main() -> None:
    print("| cells | pandas | `read_table` | a study's preparation |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for kind, table in tables().items():
            options = pyarrow.csv.WriteOptions(quoting_style="none")
            pyarrow.csv.write_csv(pa.table(table), path, options)
            # Taking turns spreads the machine's slow spells over all three.
            rounds = [
                [timeit.timeit(partial(read, path), number=1) for read in READERS]
                for _ in range(ROUNDS)
            ]
            peer, *ours = np.min(rounds, axis=0)
            cells = (f"{seconds:.2f} s ({seconds / peer:.1f}x)" for seconds in ours)
            print(f"| {kind} | {peer:.2f} s | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
