"""Jackknife+ intervals for 1,000 new rows, from training rows to bounds, beside MAPIE's."""

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.tree import DecisionTreeRegressor

import dtree
from benchmarks.peers import seconds
from benchmarks.printing import heading, row, times

N_NEW = 1000
# Past this many rows MAPIE would take a quarter of an hour, so its n fits are estimated from one.
MOST_RUN = 2000


def mapie(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> None:
    from mapie.regression import CrossConformalRegressor

    model = CrossConformalRegressor(DecisionTreeRegressor(random_state=0), method="plus", cv=-1)
    model.fit_conformalize(X, y).predict_interval(new)


def race(n_rows: int) -> None:
    X, y = make_friedman1(n_rows + N_NEW, noise=1, random_state=0)
    (X, new), y = np.split(X, [n_rows]), y[:n_rows]
    own = seconds(lambda: dtree.leave_one_out_trees(dtree.TreeRegressor(), X, y).interval(new), 3)
    if n_rows <= MOST_RUN:
        peer, note = seconds(lambda: mapie(X, y, new)), ""
    else:
        peer, note = (
            n_rows * seconds(lambda: DecisionTreeRegressor().fit(X, y)),
            " (fits alone, estimated)",
        )
    row(f"{n_rows:,} x 10", f"{own:.2f}", f"{peer:.0f}{note}", times(peer / own))


def main() -> None:
    heading("jackknife+", "dtree, s", "MAPIE, s", "ratio")
    for n_rows in (2000, 10_000):
        race(n_rows)
