"""The search's records, and the workspace that each thread reuses from node to node.

A *weight* is the rows' own, which size limits go by. A *scaled* weight is that times each row's
class factor, which the criterion goes by. The two are equal unless classes are weighted or costed.
"""

from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import (
    Indices,
    Int32,
    Int32s,
    Mask,
    Matrix,
    Record,
    Records,
    UInt32,
    UInt32Matrix,
    UInt32s,
    Vector,
)
from dtree._numba.jit import empty
from dtree.learn.encode.codes import MOST_COUNTED, EncodedData
from dtree.tree.model import Route

NO_CANDIDATE = -1
NO_BIN = NO_FEATURE = -1
# The room for routes that a workspace starts with. Most removals share theirs.
ROUTES_PER_VALUE = 64
# With more than two classes, every division of up to this many values is tried.
MOST_EXHAUSTIVE = 12


class Search(Record):
    """What one search is after. It is written with the labels, and the search only reads it."""

    criterion: int
    nominal_kind: int
    n_classes: int  # declared; 0 where the one channel holds signed amounts
    n_channels: int
    weight: float  # of the node's labels
    scaled: float
    spread: float  # the greatest squared distance between two targets
    min_leaf: float
    weight_tie: float
    scales_classes: bool
    mdl: bool
    needs_information: bool  # whether candidates need their split information
    greatest_wins: bool  # whether a candidate matters only if no other gains more
    bins_weighed: bool  # whether `bin_weights` still holds these labels' weights


class Label(Record):
    """What a row adds to the sums."""

    channel: UInt32
    weight: float
    amount: float


class Removal(Record):
    """A request for the best split without one row's label. The first removes nothing."""

    position: Int32
    channel: UInt32
    weight: float
    scaled: float
    amount: float
    rest: float  # the node's scaled weight without it
    rounding: float  # gains this close differ by rounding only
    tie: float  # gains this close are tied
    to_beat: float  # a candidate that gains less is of no use
    fallback: Int32  # for surrogates, the larger side
    split: Int32  # the answer, in the node pool
    gain: float  # and its gain


class Candidate(Record):
    """One feature's best split for a removal. Gain and information are totals, not means."""

    feature: Int32
    kind: Int32
    low: Int32  # the codes on either side of a numeric cut
    high: Int32
    first_route: Int32
    n_routes: Int32
    n_cuts: Int32  # how many it was charged for choosing among
    gain: float  # minus infinity if the feature has no split
    information: float


class Bin(Record):
    """The rows that share a code."""

    code: Int32
    branch: Int32  # of a nominal value, in the division being tried
    weight: float
    scaled: float


class Cut(Record):
    """The cut after a bin, in order of a number's value or a nominal value's mean."""

    left_weight: float
    left_scaled: float
    left_moment: float
    right_moment: float
    upper_bound: float  # on its gain for any removal
    proxy: float  # for the removal at hand


class RowCut(Record):
    """The cut before a row of a sorted column."""

    proxy: float
    left_scaled: float
    left_amount: float  # in the first channel


class Category(Record):
    """A bin of a nominal feature, as a branch of its own."""

    moment: float
    proxy: float
    mean_amount: float  # in the channel that is being sorted by
    n_channels: int  # in which it has an amount


class Division(Record):
    """Two groups of a nominal feature's values, reached from the last two by moving one."""

    value: UInt32  # its bin
    direction: Int32  # 1 into the first group, or -1 out of it
    first_weight: float
    first_scaled: float
    first_moment: float
    second_moment: float


class FeatureStatistics(Record):
    """Totals over the bins, which hold the rows whose value is known."""

    n_bins: int
    weight: float
    scaled: float
    moment: float
    # Of a nominal feature's multiway split.
    branches_proxy: float
    branches_x_log_x: float
    n_large_bins: int


class Shortlist(Record):
    """What `best_cut` remembers of a feature from one removal to the next."""

    n_listed: int
    floor: float  # every cut whose upper bound reaches this is listed
    n_passed_over: int  # since the list was made
    best_cut: int  # with no row removed
    first_allowed: int
    end_allowed: int


class Listing(Record):
    """What the orders of values were last listed for. They outlast the tables of other features."""

    feature: int  # in this search, or NO_FEATURE
    bounded_for: float  # the scaled weight of the removals that `order_bounds` hold for, or 0


class Extreme(Record):
    """The range of the removals of one class, or at one end of the targets' range."""

    channel: UInt32
    value: float  # amount per scaled weight
    lightest: float  # scaled
    heaviest: float
    factor: float
    slope: float  # of the unsplit proxy, as the lightest is removed
    any_class: bool  # whether it stands for a row that is alone in its class, on either side


class RemovalRange(Record):
    """Over all the removals of a search."""

    n_removals: int
    n_extremes: int
    are_alike: bool  # whether all those of a class weigh the same
    heaviest: float
    lightest_scaled: float
    heaviest_scaled: float
    most_change: float  # in any split's gain, up or down


class Usage(Record):
    """How much of the workspace a search has filled."""

    n_candidates: int
    n_routes: int
    out_of_room: bool


# The rows of `Contingency.sums`: the labels of the node and of the known rows; a sweep's left
# side and its terms; and the first group of a nominal feature's values, and both groups.
ALL, KNOWN, LEFT, LEFT_TERM, RIGHT_TERM, FIRST, BOTH = range(7)
# After the channels, the groups and the known rows have these columns.
SCALED, WEIGHT = -2, -1


class Contingency(NamedTuple):
    """One feature's contingency table at a node."""

    statistics: Records[FeatureStatistics]  # one
    bins: Records[Bin]
    amounts: Matrix  # by bin and channel; for a numeric feature, summed from the first bin on
    sums: Matrix  # by channel, in the rows named above
    cuts: Records[Cut]
    row_cuts: Records[RowCut]
    shortlist: Records[Shortlist]  # one
    listed_cuts: Indices
    categories: Records[Category]
    present: Indices  # the nominal bins that still have weight
    listing: Records[Listing]  # one
    orders: UInt32Matrix  # by channel, the nominal bins in order of their mean
    order_bounds: Vector  # by channel, on the proxy of its order's cuts after a removal
    channels: UInt32Matrix  # by nominal bin, those in which it has an amount
    ordered_divisions: Records[Division]  # with no row removed, order after order
    all_divisions: Records[Division]  # likewise, where the values are few
    own_divisions: Records[Division]  # for the removal at hand
    bin_of_code: Int32s  # for a counted feature
    bin_of_row: Int32s  # by position, for a sorted one


class Workspace(NamedTuple):
    # What the caller fills in before `find_candidates`, with the row ALL of the table's sums.
    search: Records[Search]  # one
    labels: Records[Label]  # by position among the node's rows
    channels: UInt32s  # by class
    factors: Vector  # by channel
    removals: Records[Removal]
    barred: Mask  # by feature, whether it is passed over
    # What the search returns.
    candidates: Records[Candidate]  # first one per feature, for the first removal
    routes: Records[Route]  # theirs
    picks: Int32s  # by feature and removal, an index into `candidates`
    active: Indices  # the features that have picks
    usage: Records[Usage]  # one
    # Its own.
    table: Contingency
    histogram: Matrix  # by channel and bin, of all the counted features
    bin_weights: Vector
    removal_range: Records[RemovalRange]  # one
    extremes: Records[Extreme]
    answered: Int32s  # by bin and channel, the last removal of such a row
    feature_bounds: Vector  # on each feature's gain with no row removed
    stop: Mask  # one, which another thread may set


def make_workspace(
    data: EncodedData, n_classes: int, n_trees: int, route_room: int, stop: Mask
) -> Workspace:
    features = data.features
    n_rows, n_removals, width = len(data.targets), n_trees + 1, max(n_classes, 2)
    tabulated = features["counted"] | features["nominal"] | (n_trees > 1)
    n_codes = features["n_codes"]
    n_bins = min(int(n_codes[tabulated].max(initial=0)), n_rows) + 1
    n_values = min(int(n_codes[features["nominal"]].max(initial=0)), n_rows)
    n_divisions = 2 ** min(n_values, MOST_EXHAUSTIVE) // 2
    n_routes = (
        route_room * int(n_codes[features["nominal"]].sum()) * min(n_removals, ROUTES_PER_VALUE)
    )
    return Workspace(
        search=Search.zeros(1),
        labels=empty(Label, n_rows),
        channels=np.empty(width, np.uint32),
        factors=np.empty(width),
        removals=empty(Removal, n_removals),
        barred=np.empty(len(features), np.bool_),
        candidates=empty(Candidate, len(features) * n_removals),
        routes=empty(Route, n_routes),
        picks=np.empty(len(features) * n_removals, np.int32),
        active=np.empty(len(features), np.intp),
        usage=Usage.zeros(1),
        table=Contingency(
            statistics=FeatureStatistics.zeros(1),
            bins=empty(Bin, n_bins),
            amounts=np.empty((n_bins, width)),
            sums=np.empty((BOTH + 1, width + 2)),
            cuts=empty(Cut, n_bins),
            row_cuts=empty(RowCut, n_rows),
            shortlist=Shortlist.zeros(1),
            listed_cuts=np.empty(n_bins, np.intp),
            categories=empty(Category, n_bins),
            present=np.empty(n_bins, np.intp),
            listing=Listing.zeros(1),
            orders=np.empty((width, n_values), np.uint32),
            order_bounds=np.empty(width),
            channels=np.empty((n_values, width), np.uint32),
            ordered_divisions=empty(Division, n_values * width),
            all_divisions=empty(Division, n_divisions),
            own_divisions=empty(Division, max(n_divisions, n_values)),
            bin_of_code=np.empty(MOST_COUNTED + 1, np.int32),
            bin_of_row=np.empty(n_rows, np.int32),
        ),
        histogram=np.empty((width, data.n_bins)),
        bin_weights=np.empty(data.n_bins),
        removal_range=RemovalRange.zeros(1),
        extremes=empty(Extreme, width + 1),
        answered=np.empty(n_bins * width, np.int32),
        feature_bounds=np.empty(len(features)),
        stop=stop,
    )
