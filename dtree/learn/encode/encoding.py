"""A dataset's rows, coded and sorted once for all the algorithms that learn from them."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from dtree._numba.arrays import Indices, Mask, Records
from dtree.data.schema import Dataset, Floats
from dtree.learn.encode.codes import ColumnEntry, EncodedData, encode
from dtree.learn.encode.hashing import find_duplicates
from dtree.threads import ThreadPool


class Encoding(NamedTuple):
    """The part of a sample that no option changes. It holds no dataset, or that could never end."""

    data: EncodedData
    order: Records[ColumnEntry]
    weights: Floats
    groups: Indices | None
    places: Indices
    copies: Indices


_known: WeakKeyDictionary[Dataset, dict[tuple[bytes, bool, bytes], Encoding]] = WeakKeyDictionary()


def encoding_of(
    dataset: Dataset,
    kept: Mask,
    rows: Dataset,
    merges: bool,
    groups: Indices | None,
    threads: ThreadPool,
) -> Encoding:
    """That of a dataset's `kept` rows, whose `groups` keep duplicates apart. It ends with it."""
    known = _known.setdefault(dataset, {})
    key = kept.tobytes(), merges, b"" if groups is None else groups.tobytes()
    if key not in known:
        known[key] = _encode(rows, merges, groups, threads)
    return known[key]


def _encode(rows: Dataset, merges: bool, groups: Indices | None, threads: ThreadPool) -> Encoding:
    if merges:
        order, starts, places = find_duplicates(rows, groups)
        firsts, copies = order[starts], np.diff(starts, append=len(order))
        weights = np.add.reduceat(rows.weights[order], starts)
        rows = Dataset(rows.schema, rows.cells.take(firsts, axis=1), rows.targets[firsts], weights)
        groups = None if groups is None else groups[firsts]
    else:
        places, copies = np.arange(len(rows)), np.ones(len(rows), np.intp)
    return Encoding(*encode(rows, threads), rows.weights, groups, places, copies)
