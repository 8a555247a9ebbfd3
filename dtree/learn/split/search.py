"""Every feature's candidate split for every removal.

Each feature first finds its candidate for the whole node. It then answers the other removals only
if one of them could make it the best, and removals of like rows share an answer.
"""

import numpy as np

from dtree._numba.arrays import Int32s, Records, unsigned
from dtree._numba.jit import step
from dtree.learn.encode.codes import ColumnEntry, EncodedData, Feature, Row
from dtree.learn.split.bounds import least_useful, set_upper_bounds
from dtree.learn.split.contingency import (
    table_from_column,
    table_from_histogram,
    total_up,
)
from dtree.learn.split.criteria import AGREEMENT, most_added_by_removal
from dtree.learn.split.nominal import (
    gain_of_branches,
    split_in_groups,
    split_multiway,
    sum_branches,
)
from dtree.learn.split.subsets import list_divisions
from dtree.learn.split.sweep import sweep
from dtree.learn.split.thresholds import accumulate, best_cut
from dtree.learn.split.workspace import (
    NO_BIN,
    NO_CANDIDATE,
    NO_FEATURE,
    Candidate,
    Removal,
    Search,
    Workspace,
)
from dtree.tree.predict import MULTIWAY


@step
def must_give_up(work: Workspace) -> bool:
    return bool(work.stop[0] or work.usage[0].out_of_room)


@step
def tabulate(
    search: Search,
    feature: Feature,
    column: Records[ColumnEntry],
    work: Workspace,
    with_moments: bool,
    with_branches: bool,
) -> bool:
    """Fill the table with one feature. Returns whether it has anything to split.

    A number's cuts get their moments, and a nominal feature its multiway split, only if asked.
    """
    table = work.table
    if feature.counted:
        table_from_histogram(search, feature, work)
    else:
        table_from_column(search, feature, column, work)
    if table.statistics[0].n_bins < 2:
        return False
    total_up(search, table)
    if not feature.nominal:
        accumulate(search, table, with_moments)
    elif with_branches or search.nominal_kind == MULTIWAY:
        sum_branches(search, table)
    return True


@step
def split_table(
    search: Search, nominal: bool, work: Workspace, removal: Removal, own: int, candidate: Candidate
) -> None:
    """Find the tabulated feature's candidate without the removed row, which is in bin `own`."""
    candidate.gain = -np.inf
    if not nominal:
        best_cut(search, work.table, removal, own, candidate)
    elif search.nominal_kind == MULTIWAY:
        split_multiway(search, work.table, removal, own, candidate)
    else:
        split_in_groups(search, work, removal, own, candidate)


@step
def find_extremes(search: Search, removals: Records[Removal], work: Workspace) -> None:
    """Find the range of the labels that are removed, which is all that the upper bounds need."""
    extremes, span = work.extremes, work.removal_range[0]
    n_extremes = search.n_channels if search.n_classes else 2
    for index in range(n_extremes):
        extreme = extremes[index]
        extreme.channel = index if search.n_classes else 0
        extreme.value = 1.0 if search.n_classes else removals[0].amount / removals[0].weight
        extreme.factor = work.factors[index] if search.n_classes else 1.0
        extreme.lightest, extreme.heaviest = np.inf, 0.0
    span.heaviest, span.lightest_scaled, span.heaviest_scaled = 0.0, np.inf, 0.0
    for removal in removals:
        extreme = extremes[removal.channel]
        extreme.lightest = min(extreme.lightest, removal.scaled)
        extreme.heaviest = max(extreme.heaviest, removal.scaled)
        span.heaviest = max(span.heaviest, removal.weight)
        span.lightest_scaled = min(span.lightest_scaled, removal.scaled)
        span.heaviest_scaled = max(span.heaviest_scaled, removal.scaled)
        if not search.n_classes:
            extremes[0].value = min(extremes[0].value, removal.amount / removal.weight)
            extremes[1].value = max(extremes[1].value, removal.amount / removal.weight)
    if not search.n_classes:
        extremes[1].lightest, extremes[1].heaviest = span.lightest_scaled, span.heaviest_scaled
    span.n_removals, span.n_extremes, span.are_alike = len(removals), 0, search.n_classes > 0
    for index in range(n_extremes):
        # Agreement can only fall when a row is removed.
        if extremes[index].heaviest > 0 and search.criterion != AGREEMENT:
            span.are_alike &= extremes[index].lightest == extremes[index].heaviest
            extremes[span.n_extremes] = extremes[index]
            span.n_extremes += 1


@step
def is_alike(removal: Removal, other: Removal) -> bool:
    return removal.weight == other.weight and removal.amount == other.amount


@step
def answer_removals(
    data: EncodedData,
    feature: Feature,
    rows: Records[Row],
    work: Workspace,
    removals: Records[Removal],
    picks: Int32s,
    to_beat: float,
) -> bool:
    """Let the tabulated feature answer the removals that it could win, if there are any."""
    search, span, usage, table = work.search[0], work.removal_range[0], work.usage[0], work.table
    candidates, answered, n_bins = work.candidates, work.answered, table.statistics[0].n_bins
    whole, bound = picks[0], np.inf
    if feature.nominal:
        list_divisions(search, table, candidates[whole].feature)
    else:
        floor = least_useful(search, table, span, candidates[whole], to_beat) - 2 * removals[0].tie
        bound = set_upper_bounds(search, table, work.extremes, span, floor)
        if bound == -np.inf:
            return False
    if feature.counted:
        table.bin_of_code[feature.n_codes] = NO_BIN
        for index in range(n_bins):
            table.bin_of_code[table.bins[index].code] = index
    answered[: (n_bins + 1) * search.n_channels] = 0
    codes, n_channels, slot = data.codes, search.n_channels, unsigned(feature.slot)
    counted, greatest_wins, alike = feature.counted, search.greatest_wins, span.are_alike
    for index in range(unsigned(1), unsigned(len(removals))):
        removal = removals[index]
        if bound < removal.to_beat - 2 * removal.tie:
            picks[index] = NO_CANDIDATE
            continue
        position = np.uint32(removal.position)
        if counted:
            own = table.bin_of_code[codes[rows[position].row, slot]]
        else:
            own = table.bin_of_row[position]
        cell = unsigned((own + 1) * n_channels + removal.channel)
        earlier = np.uint32(answered[cell])
        if earlier and (alike or is_alike(removals[earlier], removal)):
            pick = picks[earlier]
        elif must_give_up(work):
            pick = whole
        else:
            pick, answered[cell] = usage.n_candidates, index
            usage.n_candidates += 1
            candidates[pick] = candidates[whole]
            split_table(search, feature.nominal, work, removal, own, candidates[pick])
        picks[index] = pick
        if greatest_wins:
            removal.to_beat = max(removal.to_beat, candidates[unsigned(pick)].gain)
    return True


@step
def search_whole(
    data: EncodedData, work: Workspace, order: Records[ColumnEntry], n_rows: int, n_removals: int
) -> int:
    """Find each feature's candidate and bound with no row removed. Returns the best feature."""
    search, table, bounds = work.search[0], work.table, work.feature_bounds
    removing, leader, whole = n_removals > 1, 0, work.removals[0]
    for index in range(len(data.features)):
        feature, candidate = data.features[index], work.candidates[index]
        candidate.feature, candidate.low, candidate.high = index, 0, 0
        candidate.first_route, candidate.n_routes, candidate.n_cuts = 0, 0, 1
        candidate.gain = bounds[index] = -np.inf
        work.picks[index * n_removals] = index
        column = order[feature.slot * n_rows : (feature.slot + 1) * n_rows]
        if work.barred[index] or (not feature.counted and column[0].code == column[-1].code):
            continue
        if not feature.counted and not feature.nominal:
            sweep(search, feature, column, work, candidate)
        elif not tabulate(search, feature, column, work, True, removing or search.greatest_wins):
            continue
        elif not (
            feature.nominal
            and search.greatest_wins
            and gain_of_branches(search, table) < work.candidates[leader].gain - 2 * whole.tie
        ):
            if feature.nominal:
                list_divisions(search, table, index)
            split_table(search, feature.nominal, work, whole, NO_BIN, candidate)
        bounds[index] = candidate.gain
        if removing and feature.nominal:
            bounds[index] = gain_of_branches(search, table)
        elif removing and search.mdl:
            bounds[index] = np.inf  # with a row fewer, more cuts may be allowed
        if candidate.gain > work.candidates[leader].gain:
            leader = index
        if search.greatest_wins and not removing:
            whole.to_beat = work.candidates[leader].gain
    return leader


@step
def search_without_each(
    data: EncodedData,
    work: Workspace,
    rows: Records[Row],
    order: Records[ColumnEntry],
    removals: Records[Removal],
    leader: int,
) -> None:
    """The leader answers first, to set the gains that the other features must be able to reach."""
    search, span, bounds, floor = (
        work.search[0],
        work.removal_range[0],
        work.feature_bounds,
        -np.inf,
    )
    find_extremes(search, removals[1:], work)
    row_share = span.lightest_scaled / search.scaled
    per_weight = most_added_by_removal(search.criterion, row_share, search.spread)
    span.most_change = span.heaviest_scaled * per_weight
    if search.greatest_wins:
        removals[0].to_beat = work.candidates[leader].gain
    for turn in range(len(data.features)):
        index = leader if turn == 0 else turn - (turn <= leader)
        feature = data.features[index]
        column = order[feature.slot * len(rows) : (feature.slot + 1) * len(rows)]
        picks = work.picks[index * len(removals) : (index + 1) * len(removals)]
        if not (
            bounds[index] + span.most_change > floor
            and tabulate(search, feature, column, work, False, True)
            and answer_removals(data, feature, rows, work, removals, picks, floor)
        ):
            bounds[index] = -np.inf
            continue
        if search.greatest_wins or search.criterion == AGREEMENT:
            floor = np.inf
            for removal in removals:
                floor = min(floor, removal.to_beat - 2 * removal.tie)


@step
def find_candidates(
    data: EncodedData,
    work: Workspace,
    rows: Records[Row],
    order: Records[ColumnEntry],
    n_removals: int,
) -> int:
    """Fill `work.picks` for the features in `work.active`, and return how many those are.

    The histogram must hold the labels.
    """
    work.usage[0].n_candidates, work.usage[0].n_routes = len(data.features), 0
    work.table.listing[0].feature = NO_FEATURE
    leader = search_whole(data, work, order, len(rows), n_removals)
    if n_removals > 1:
        search_without_each(data, work, rows, order, work.removals[:n_removals], leader)
    n_active = 0
    for index in range(len(data.features)):
        work.active[n_active] = index
        n_active += work.feature_bounds[index] > -np.inf
    return n_active
