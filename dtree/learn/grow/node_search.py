"""Putting a node's trees to the split search, and giving each its answer."""

import numpy as np

from dtree._numba.arrays import Indices, Mask, Records, Vector
from dtree._numba.jit import step
from dtree.learn.encode.codes import Row
from dtree.learn.grow.pool import NEXT, NONE, SPLITS, is_full
from dtree.learn.grow.splits import add_split, find_split, key_with
from dtree.learn.grow.stopping import GOES_ON, reason_to_stop
from dtree.learn.grow.summaries import (
    CENTRE,
    IN_TRAINING,
    SUM,
    TRAINING,
    class_without,
    count_classes,
    scaled_weight,
    weight_and_risk,
)
from dtree.learn.grow.surrogates import search_needed_surrogates
from dtree.learn.grow.visits import Descent, HeldOutTree, Visit
from dtree.learn.parameters import RATIO_TIE, ROUNDING, Parameters
from dtree.learn.split.choice import choose
from dtree.learn.split.histogram import copy_class, fill_histogram, weigh_bins
from dtree.learn.split.search import find_candidates, must_give_up
from dtree.learn.split.workspace import ALL, NO_CANDIDATE, Removal


@step
def aim_at_target(descent: Descent, rows: Records[Row], summary: Vector, weight: float) -> None:
    """Label the rows by their target, with a channel for each class that is present."""
    parameters, work, targets = descent.parameters, descent.work, descent.data.targets
    search, sums, n_classes = work.search[0], work.table.sums, parameters.n_classes
    search.criterion, search.nominal_kind = parameters.criterion, parameters.nominal_kind
    search.n_classes, search.scales_classes = n_classes, parameters.scales_classes
    search.weight_tie, search.mdl = parameters.weight_tie, parameters.mdl
    search.min_leaf = max(parameters.min_leaf - parameters.weight_tie, parameters.weight_tie)
    search.needs_information = parameters.by_ratio or descent.needs.explaining
    search.greatest_wins, search.bins_weighed = not search.needs_information, True
    search.weight = weight
    if n_classes:
        search.n_channels, search.scaled, search.spread = 0, 0.0, 2.0
        for place in range(count_classes(summary)):
            index, amount = class_without(summary, place, IN_TRAINING, 0.0, 0.0)
            channel, factor = search.n_channels, parameters.factors[index]
            work.channels[index] = channel
            work.factors[channel], sums[ALL, channel] = factor, amount * factor
            search.scaled += sums[ALL, channel]
            search.n_channels += amount > 0
        for position in range(len(rows)):
            row, label = rows[position], work.labels[position]
            target = np.uint32(targets[row.row])
            label.channel, label.weight = work.channels[target] * (row.weight > 0), row.weight
            label.amount = row.weight * parameters.factors[target]
        return
    lowest = highest = 0.0
    for position in range(len(rows)):
        row, label = rows[position], work.labels[position]
        residual = targets[row.row] - summary[CENTRE]
        label.channel, label.weight, label.amount = 0, row.weight, row.weight * residual
        lowest, highest = min(lowest, residual), max(highest, residual)
    search.n_channels, search.scaled, search.spread = 1, weight, (highest - lowest) ** 2
    sums[ALL, 0] = summary[TRAINING + SUM]


@step
def count_classes_by_bin(descent: Descent, visit: Visit, summary: Vector) -> None:
    if not len(visit.counts):
        fill_histogram(descent.data, visit.rows, descent.work)
        return
    for place in range(count_classes(summary)):
        index, amount = class_without(summary, place, IN_TRAINING, 0.0, 0.0)
        if amount > 0:
            copy_class(visit.counts, index, descent.work)
    weigh_bins(descent.work)


@step
def set_rest(parameters: Parameters, removal: Removal, rest: float, risk: float) -> None:
    """Note the scaled weight that a removal leaves, and the tolerances that follow from it."""
    removal.rest, removal.to_beat = rest, -np.inf
    removal.rounding = ROUNDING * (rest if parameters.n_classes else risk)
    removal.tie = RATIO_TIE * rest if parameters.by_ratio else removal.rounding


@step
def list_removals(descent: Descent, visit: Visit, trees: Records[HeldOutTree]) -> int:
    """Make a removal for each tree that does not stop here. Returns their number, 0 if none."""
    parameters, pool, work = descent.parameters, descent.pool, descent.work
    n_removals, summary = 0, pool.summaries[pool.nodes[trees[0].node].summary :]
    for tree in trees:
        node, tree.removal = pool.nodes[tree.node], NONE
        if node.risk <= descent.needs.min_risk:
            continue
        if reason_to_stop(parameters, descent.limits, pool, node, visit.depth) != GOES_ON:
            continue
        if not n_removals:
            weight, risk = weight_and_risk(parameters, summary, 0.0, 0.0)
            aim_at_target(descent, visit.rows, summary, weight)
            whole, n_removals = work.removals[0], 1
            whole.channel, whole.weight, whole.scaled, whole.amount = 0, 0.0, 0.0, 0.0
            set_rest(parameters, whole, work.search[0].scaled, risk)
        tree.removal = n_removals if node.removed else 0
        if node.removed:
            removal = work.removals[n_removals]
            removal.position, removal.channel = tree.position, work.labels[tree.position].channel
            removal.weight = removal.scaled = node.removed
            if parameters.n_classes:
                removal.amount = removal.scaled = (
                    node.removed * parameters.factors[int(node.target)]
                )
            else:
                removal.amount = node.removed * (node.target - summary[CENTRE])
            set_rest(parameters, removal, scaled_weight(parameters, summary, node), node.risk)
            n_removals += 1
    return n_removals


@step
def choose_splits(descent: Descent, active: Indices, n_removals: int) -> None:
    """Answer each removal with its winning split. Those with equal winners get the same one."""
    work, first = descent.work, descent.pool.space[NEXT, SPLITS]
    for index in range(n_removals):
        removal, picks = work.removals[index], work.picks[index::n_removals]
        pick = choose(descent.parameters, work.candidates, picks, active, removal)
        removal.split = NONE
        if pick != NO_CANDIDATE:
            candidate = work.candidates[pick]
            key = key_with(np.uint64(0), candidate)
            removal.split, removal.gain = find_split(descent.pool, first, key), candidate.gain
            if removal.split == NONE:
                removal.split = add_split(descent, candidate, key)


@step
def has_any(wanted: Mask, rows: Records[Row]) -> bool:
    found, at = not len(wanted), 0
    while not found and at < len(rows):
        found, at = wanted[rows[at].row], at + 1
    return found


@step
def search_node(descent: Descent, visit: Visit, trees: Records[HeldOutTree]) -> None:
    """Give each tree its split: first a test, then surrogates for each test that was chosen."""
    pool, work, first = descent.pool, descent.work, descent.pool.space[NEXT, SPLITS]
    if is_full(pool.space) or not has_any(descent.needs.wanted_rows, visit.rows):
        return
    n_removals = list_removals(descent, visit, trees)
    if not n_removals:
        return
    work.barred[:] = False
    for feature in range(len(visit.barred)):
        work.barred[feature] = visit.barred[feature]
    count_classes_by_bin(descent, visit, pool.summaries[pool.nodes[trees[0].node].summary :])
    active = work.active[: find_candidates(descent.data, work, visit.rows, visit.order, n_removals)]
    choose_splits(descent, active, n_removals)
    for tree in trees:
        if tree.removal != NONE:
            node, removal = pool.nodes[tree.node], work.removals[tree.removal]
            node.split, node.gain = removal.split, removal.gain
    if descent.parameters.surrogates:
        for split in range(first, pool.space[NEXT, SPLITS]):
            if not (is_full(pool.space) or must_give_up(work)):
                search_needed_surrogates(descent, visit, trees, split)
