"""Which left-out rows' trees descend together."""

import math

import numpy as np

from dtree._numba.arrays import Indices
from dtree.data.schema import Dataset, Floats
from dtree.learn.encode.constants import constants_keys
from dtree.learn.encode.sample import Sample
from dtree.learn.fit import fit_tree, pool_for, train_on
from dtree.learn.options import Options
from dtree.learn.select.grid import Grid
from dtree.learn.select.guides import GUIDES
from dtree.learn.select.tuning import n_folds_of
from dtree.threads import ThreadPool
from dtree.tree.predict import final_nodes

# Each descent repeats the work near the root, so up to the least are never divided among threads.
LEAST_TREES, MOST_TREES = 1200, 50_000
MOST_TREES_OF_ONE_LEAF = 500_000
# Trees times features, which bounds a descent's memory. A large table may have half its cells.
MOST_CANDIDATES = 2_000_000
# About a candidate's memory goes to list this many values of a subset, or to link as many branches.
VALUES_PER_CANDIDATE, LINKS_PER_CANDIDATE = 2, 8
# Trees times their leaves, where those are limited, and times their validation losses.
MOST_LEAVES, MOST_LOSSES = 1_000_000, 12_000_000
GUIDE_DEPTH = 8
# With more rows, it costs too much that both batches regrow the same other branches.
MOST_ROWS_IN_TURN = 25_000


def left_to_right(sample: Sample, options: Options, threads: ThreadPool) -> Floats:
    """Each row's place along the leaves of a shallow tree. Neighbours' trees share the most."""
    shallow = options.top_only(GUIDE_DEPTH).model_copy(update={"missing": "fractional"})
    dataset, progress = sample.given, threads.progress and (lambda _: threads.report())
    grid = Grid([shallow], dataset.schema.task)
    pool = pool_for(dataset, grid, threads.threads, progress)
    guide = fit_tree(train_on(sample, grid, pool), grid, all_surrogates=False)
    parents, weights = guide.parents.clip(0), guide.nodes["weight"]
    before = weights.cumsum() - weights
    among_siblings = np.append(0, (before - before[guide.nodes["first_child"][parents]])[1:])
    places = among_siblings
    for _ in range(GUIDE_DEPTH):
        places = places[parents] + among_siblings
    return places[final_nodes(guide, dataset.cells)]


def most_trees(dataset: Dataset, grid: Grid, leaves_only: bool) -> float:
    """As many as one descent can carry in bounded memory."""
    width, n_classes = len(dataset.cells), max(len(dataset.schema.target.values), 1)
    n_values = sum(len(column.values) for column in dataset.schema.features)
    if any(each.splits == "subset" or each.missing == "surrogate" for each in grid.options):
        width += n_values // VALUES_PER_CANDIDATE
    elif not leaves_only:
        width += n_values // LINKS_PER_CANDIDATE
    first, sizes = grid.variants[0], grid.combinations["max_leaf_nodes"]
    n_sums = 3 * n_classes if first.tune_metric and GUIDES[first.tune_metric].metric else 1
    return min(
        MOST_TREES_OF_ONE_LEAF if leaves_only else MOST_TREES,
        max(MOST_CANDIDATES, dataset.cells.size / 2) / width + 1,
        MOST_LEAVES / min(sizes[sizes < np.inf].max(initial=1), len(dataset)) + 1,
        MOST_LOSSES / (len(sizes) * n_sums * n_folds_of(first)) + 1,
    )


def alike_without(sample: Sample, grid: Grid) -> list[Indices]:
    """The given rows, in groups in which any one's absence gives the same constants and folds."""
    keys = [key for options in grid.options for key in constants_keys(sample.given, options)]
    if any(variant.sets_rows_aside for variant in grid.variants):
        absent = np.where(sample.copies[sample.places] == 1, sample.places, -1)
        keys += list(sample.magnitudes.medians(absent))
    varying = np.array([keys[0], *(key for key in keys[1:] if np.ptp(key))])
    order = np.lexsort(varying)
    return np.split(order, np.flatnonzero(np.diff(varying[:, order]).any(axis=0)) + 1)


def is_sequential(grid: Grid) -> bool:
    """Whether much of a descent must be done in order: best first, or raising the top branches."""
    best_first = np.isfinite(grid.combinations["max_leaf_nodes"]).any()
    return bool(best_first) or any(each.prune == "error_based" for each in grid.options)


def shares_rows_out(sample: Sample, grid: Grid) -> bool:
    """Then a tree needs hundreds of nodes, and not one path."""
    is_fractional = any(each.missing == "fractional" for each in grid.options)
    return is_fractional and bool(sample.data.features["has_missing"].any())


def make_batches(
    sample: Sample, grid: Grid, threads: ThreadPool, leaves_only: bool
) -> list[Indices]:
    """As few as memory allows, where threads can share one descent."""
    n_rows, size = len(sample.given), math.inf
    # Unless sums are exact, batches could change a last digit, so must not depend on the threads.
    n_lanes = min(max(threads.threads, 1), math.ceil(n_rows / LEAST_TREES)) if sample.exact else 2
    if is_sequential(grid) or shares_rows_out(sample, grid):
        # Smaller batches would repeat more work, and larger ones leave threads idle.
        size = math.ceil(n_rows / n_lanes) if sample.exact else (LEAST_TREES * n_rows) ** 0.5
    most = most_trees(sample.given, grid, leaves_only and not shares_rows_out(sample, grid))
    size, groups = min(size, most), alike_without(sample, grid)
    # Neighbours' trees share the most, but two threads are kept busier by rows dealt out in turn.
    in_turn = n_rows <= min(2 * size, MOST_ROWS_IN_TURN) and not shares_rows_out(sample, grid)
    if n_rows > size and not in_turn:
        places = left_to_right(sample, grid.options[0], threads)
        groups = [group[np.argsort(places[group], kind="stable")] for group in groups]
    batches = []
    for group in groups:
        count = n_lanes * math.ceil(len(group) / size / n_lanes) if len(group) > size else 1
        count = min(count, len(group))
        batches += (
            [group[at::count] for at in range(count)] if in_turn else np.array_split(group, count)
        )
    return batches
