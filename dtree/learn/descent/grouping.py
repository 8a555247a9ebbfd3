"""Finding the trees that can go on together: those that deal the node's rows out alike."""

import numpy as np

from dtree.jit import Array, Record, step
from dtree.learn.descent.forest import NONE, Forest
from dtree.learn.descent.tasks import gather_marked
from dtree.learn.search.bench import Bench
from dtree.learn.training import Training
from dtree.tree.model import NO_BRANCH
from dtree.tree.predict import SUBSET, branch_of, place

# Besides a row's position, how one split can differ from another.
NOT_COMPARED, NO_ROW, SEVERAL_ROWS = -1, -2, -3


@step
def gather_splitting(forest: Forest, queries: Array, spare: Array) -> int:
    """Move to the front the queries that do not stop at this node."""
    for query in queries:
        query.marked = forest.nodes[query.node].split != NONE
    return gather_marked(queries, spare)


@step
def commonest_split(forest: Forest, queries: Array) -> int:
    """The split that most queries have, if there is one; else any of theirs."""
    leader, lead = NONE, 0
    for query in queries:
        split = forest.nodes[query.node].split
        leader = split if lead == 0 else leader
        lead += 1 if split == leader else -1
    return leader


@step
def apply_test(
    data: Training, forest: Forest, test: Record, rows: Array, branches: Array, bench: Bench
) -> bool:
    """Note the branch that one test gives each row. Returns whether it can place them all."""
    feature, cells, lowest = data.features[test.feature], data.cells[test.feature], 0
    if feature.counted and feature.n_codes < len(rows):
        # The rows' bins are still in the cache, and one look-up per row needs no guessing.
        by_code, bins, slot, first = bench.bin_at, data.bins, feature.slot, feature.first_bin
        for code in range(feature.n_codes):
            cell = code if feature.nominal else data.levels[feature.first_level + code]
            by_code[code] = branch_of(test, forest.routes, cell)
        by_code[feature.n_codes] = NO_BRANCH
        for position in range(len(rows)):
            branches[position] = branch = by_code[np.uintp(bins[rows[position].row, slot] - first)]
            lowest = min(lowest, branch)
    elif test.kind == SUBSET and feature.n_codes < 16 * len(rows):
        by_code = bench.bin_at
        for code in range(np.uintp(feature.n_codes + 1)):
            by_code[code] = NO_BRANCH
        for each in forest.routes[test.first_route : test.first_route + test.n_routes]:
            by_code[np.uint32(each.value)] = each.branch
        for position in range(len(rows)):
            cell = cells[rows[position].row]
            code = feature.n_codes if np.isnan(cell) else int(cell)
            branches[position] = branch = by_code[np.uintp(code)]
            lowest = min(lowest, branch)
    else:
        for position in range(len(rows)):
            branches[position] = branch = branch_of(test, forest.routes, cells[rows[position].row])
            lowest = min(lowest, branch)
    return lowest != NO_BRANCH


@step
def route(
    data: Training, forest: Forest, split: Record, rows: Array, branches: Array, bench: Bench
) -> bool:
    """Note each row's branch. Returns whether any row has none, and so must be shared out."""
    if apply_test(data, forest, forest.tests[split.first_test], rows, branches, bench):
        return False
    for position in range(len(rows)):
        if branches[position] == NO_BRANCH:
            branches[position] = place(
                split, forest.tests, forest.routes, data.cells, rows[position].row
            )
    return bool(split.fallback == NO_BRANCH)


@step
def difference(
    data: Training, forest: Forest, split: Record, rows: Array, branches: Array, bench: Bench
) -> int:
    """The one row that a split sends elsewhere than `branches` does, or NO_ROW, or SEVERAL_ROWS."""
    # The rows that set it apart from one split mostly set it apart from the next.
    n_telling = 0
    for position in (split.first_witness, split.second_witness):
        if position < len(rows):
            branch = place(split, forest.tests, forest.routes, data.cells, rows[position].row)
            n_telling += branch != branches[position]
    if n_telling == 2:
        return SEVERAL_ROWS
    found, start = NO_ROW, 0
    while start < len(rows):
        part = rows[start : 16 * (start + 1)]
        route(data, forest, split, part, bench.sides, bench)
        for at in range(np.uintp(len(part))):
            if bench.sides[at] != branches[np.uintp(start) + at]:
                if found != NO_ROW:
                    split.first_witness, split.second_witness = found, start + np.intp(at)
                    return SEVERAL_ROWS
                found = start + int(np.intp(at))
        start += len(part)
    return found


@step
def gather_followers(
    data: Training,
    rules: Record,
    forest: Forest,
    bench: Bench,
    leader: Record,
    rows: Array,
    branches: Array,
    queries: Array,
    spare: Array,
) -> int:
    """Move to the front the queries whose split agrees with `branches` on all but their own row."""
    for query in queries:
        forest.splits[forest.nodes[query.node].split].difference = NOT_COMPARED
    leader.difference = NO_ROW
    for query in queries:
        split = forest.splits[forest.nodes[query.node].split]
        if split.difference == NOT_COMPARED:
            feature = forest.tests[split.first_test].feature
            alike = rules.reuse_features or feature == forest.tests[leader.first_test].feature
            split.difference = SEVERAL_ROWS
            if alike and split.n_branches == leader.n_branches:
                split.difference = difference(data, forest, split, rows, branches, bench)
        query.marked = split.difference == NO_ROW or (
            split.difference == query.position
            and rows[query.position].weight == query.weight
            and rows[query.position].check == query.check
        )
    return gather_marked(queries, spare)


@step
def loss_to_shares(query: Record, branches: Array) -> Array:
    """The branch that lacks the query's row when gaps are shared out, and the weight it lacks."""
    if query.weight == 0 or branches[query.position] == NO_BRANCH:
        return 0, 0.0
    return branches[query.position], query.weight


@step
def gather_equal_shares(branches: Array, queries: Array, spare: Array) -> int:
    """Move to the front the queries that share out gaps as the first does."""
    branch, weight = loss_to_shares(queries[0], branches)
    for query in queries:
        own_branch, own_weight = loss_to_shares(query, branches)
        query.marked = own_branch == branch and own_weight == weight
    return gather_marked(queries, spare)
