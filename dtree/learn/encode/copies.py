"""Rows as copies, which are what is set aside for validation.

A whole weight of 3 is three copies of weight 1. Any other weight is one copy, or one row would be
in both training and validation. Each copy has a draw of its own, so losing the last moves no other.
Spread evenly, they would make the validation rows mirror the training rows, and every split of a
table of few distinct rows would seem to hold.
"""

from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import Indices, Vector
from dtree._numba.jit import kernel
from dtree.data.schema import Floats
from dtree.learn.encode.hashing import as_draws, hash_rows, hashed
from dtree.learn.encode.sample import Sample

# A row's further copies are set aside at even intervals, so that a great weight takes no longer.
MOST_DRAWN = 1000


class Copies(NamedTuple):
    """Copies of one sample row that have one weight are of a kind."""

    places: Indices  # by kind, its row in the sample
    weights: Floats  # of one copy
    counts: Floats
    kinds: Indices  # by row as the caller gave it, the kind of its copies
    given_counts: Floats  # and their number

    def draws(self, by_row: Floats) -> Floats:
        draws = by_row[self.places]
        if (self.weights == 1).all():
            return draws
        return np.where(self.weights == 1, draws, as_draws(hash_rows(draws[None], self.weights)))


def find_copies(sample: Sample, unit: float) -> Copies:
    """Those of all the rows but any that the caller set aside."""
    weights = sample.given.weights / unit
    is_whole = (abs(weights - weights.round()) < 1e-9) & (weights > 0.5)
    each, counts = np.where(is_whole, 1.0, weights), np.where(is_whole, weights.round(), 1.0)
    if sample.given_aside is not None:
        counts *= ~sample.given_aside
    places, sizes, kinds = (
        np.arange(len(sample.dataset)),
        np.ones(len(sample.dataset)),
        sample.places,
    )
    if not is_whole.all():
        pairs, kinds = np.unique(sample.places + 1j * each, return_inverse=True)
        places, sizes = pairs.real.astype(np.intp), pairs.imag.copy()
    return Copies(places, sizes, np.bincount(kinds, counts).astype(float), kinds, counts)


@kernel
def count_aside(copies: Vector, draws: Vector, low: float, high: float, counts: Vector) -> None:
    """Of each row's first so many copies, count those whose own draws are in [low, high)."""
    for row in range(len(copies)):
        n_drawn, key = min(copies[row], MOST_DRAWN), np.uint64(draws[row] * 2.0**53)
        count = int(n_drawn > 0 and low <= draws[row] < high)
        for copy in range(1, int(n_drawn)):
            count += int(low <= (hashed(key, copy) >> np.uint64(11)) * 2.0**-53 < high)
        in_turn = (draws[row] - high) % 1 + (copies[row] - n_drawn) * (high - low)
        counts[row] = count + np.floor(in_turn) * (copies[row] > n_drawn)
