"""Subtrees that recur. Trees that part at one split often meet again, on the same rows, below it.

A subtree that lacks no row follows from its rows alone, or in a copy from them and its template.
So each thread keeps a cache of such nodes by a hash of those. A miss only costs time.
"""

import numpy as np

from dtree._numba.arrays import Int32, Record, Records, unsigned
from dtree._numba.jit import inlined_step, step
from dtree.learn.encode.codes import Row
from dtree.learn.encode.hashing import hashed
from dtree.learn.grow.pool import NONE

NO_KEY = np.uint64(0)
SLOTS_PER_ROW = 4


class Memo(Record):
    key: np.uint64
    node: Int32


@step
def key_of_rows(rows: Records[Row], salt: int) -> np.uint64:
    """Their order counts too, so that equal keys give sums that round alike."""
    total = NO_KEY
    for position in range(len(rows)):
        row = rows[position]
        weight = np.float64(row.weight).view(np.uint64)
        weights = hashed(weight, 0) ^ np.float64(row.validation_weight).view(np.uint64)
        total += hashed(hashed(weights, 0), int(np.int64(position) << 32 | row.row))
    return hashed(total, salt)


@inlined_step
def slot_of(memos: Records[Memo], key: np.uint64) -> Memo:
    return memos[(key >> np.uint64(32)) * unsigned(len(memos)) >> np.uint64(32)]


@inlined_step
def recall(memos: Records[Memo], key: np.uint64) -> int:
    return slot_of(memos, key).node if key != NO_KEY and slot_of(memos, key).key == key else NONE
