"""The search's records, and the work space that each thread reuses from node to node."""

from typing import NamedTuple

import numpy as np

from dtree.jit import Array, step
from dtree.learn.training import Training
from dtree.tree.model import ROUTE

NO_OFFER = -1

# What one search is after.
GOAL = np.dtype(
    [
        ("criterion", "i8"),
        ("nominal_kind", "i8"),
        ("n_classes", "i8"),  # declared; 0 where the one channel holds signed amounts
        ("n_channels", "i8"),
        ("n_probes", "i8"),
        ("weight", "f8"),
        ("min_leaf", "f8"),
        ("spread", "f8"),  # the greatest squared distance between two targets
        ("lightest", "f8"),  # of the rows that asks leave out
        ("heaviest", "f8"),
        ("mdl", "?"),
        ("informative", "?"),  # whether offers need their split information
        ("greatest_wins", "?"),  # whether an offer matters only if no other gains more
        ("bins_weighed", "?"),  # whether `bin_weights` still holds these rows' weights
        ("n_offers", "i8"),
        ("n_routes", "i8"),
        ("out_of_room", "?"),
        # The rest describes the feature now in the table.
        ("n_bins", "i8"),
        ("known", "f8"),  # the weight of the rows that have a value
        ("moment", "f8"),  # their moment
        ("multiway_merit", "f8"),
        ("multiway_information", "f8"),
        ("n_large_bins", "i8"),
        ("best_cut", "i8"),
        ("first_allowed", "i8"),
        ("end_allowed", "i8"),
        ("n_listed", "i8"),
        ("listed_from", "f8"),
        ("n_passed_over", "i8"),
    ],
    align=True,
)
# What a row adds to the sums.
LABEL = np.dtype([("channel", "u4"), ("weight", "f8"), ("amount", "f8")], align=True)
# A request for the best split without one row's label. The first ask leaves out nothing.
ASK = np.dtype(
    [
        ("position", "i4"),
        ("channel", "u4"),
        ("weight", "f8"),
        ("amount", "f8"),
        ("rest", "f8"),  # the node's weight without it
        ("rounding", "f8"),
        ("tie", "f8"),  # gains this close are equal
        ("to_beat", "f8"),  # an offer that gains less is of no use
        ("fallback", "i4"),
        ("split", "i4"),  # the answer
    ],
    align=True,
)
# One feature's best split for an ask. Gain and information are totals, not per unit of weight.
OFFER = np.dtype(
    [
        ("feature", "i4"),
        ("kind", "i4"),
        ("low", "i4"),  # the codes on either side of a numeric cut
        ("high", "i4"),
        ("first_route", "i4"),
        ("n_routes", "i4"),
        ("n_cuts", "i4"),  # how many it was charged for choosing among
        ("gain", "f8"),
        ("information", "f8"),
    ],
    align=True,
)
# The rows that share a code, and the cut that follows them.
BIN = np.dtype(
    [
        ("code", "i4"),
        ("branch", "i4"),
        ("weight", "f8"),
        ("left_weight", "f8"),
        ("left_moment", "f8"),
        ("right_moment", "f8"),
        ("ceiling", "f8"),  # the most that the cut can gain for any ask
        ("score", "f8"),
    ],
    align=True,
)
# The cut before a row of a sorted column.
CUT = np.dtype([("score", "f8"), ("left_weight", "f8"), ("left_amount", "f8")], align=True)
# The extremes of the labels that asks leave out, per class or per end of the targets' range.
PROBE = np.dtype(
    [("channel", "u4"), ("value", "f8"), ("lightest", "f8"), ("heaviest", "f8"), ("slope", "f8")],
    align=True,
)
# The rows of `Table.sums`. The last two are groups of values, with their weight as the last column.
ALL, KNOWN, LEFT, LEFT_TERM, RIGHT_TERM, FIRST, BOTH = range(7)


class Table(NamedTuple):
    """One feature's contingency table at a node."""

    bins: Array
    amounts: Array  # by bin and channel
    sums: Array  # by channel
    cuts: Array
    listed: Array  # bins or cuts, picked out or put in order
    orders: Array  # by channel, a nominal feature's bins in order of their mean
    routes: Array  # those of the node's offers


class Bench(NamedTuple):
    goal: Array
    stop: Array
    table: Table
    labels: Array
    sides: Array  # by position, the branch that surrogates should mimic
    channels: Array  # by class
    histogram: Array  # by channel and bin
    bin_weights: Array
    bin_at: Array  # by code for a counted feature, by position for a sorted one
    asks: Array
    probes: Array
    answered: Array  # by bin and channel, the last ask that left out such a row
    offers: Array
    picks: Array  # by feature and ask, an index into `offers`
    reach: Array  # by feature, a bound on its gain with all the rows
    barred: Array  # by feature, whether it may not offer
    heard: Array  # the features that made offers


@step
def must_give_up(bench: Bench) -> bool:
    return bool(bench.stop[0] or bench.goal[0].out_of_room)


def make_bench(data: Training, n_classes: int, n_queries: int, room: int, stop: Array) -> Bench:
    features = data.features
    n_rows, n_asks, width = len(data.targets), n_queries + 1, max(n_classes, 2)
    tabulated = features["counted"] | features["nominal"] | (n_queries > 1)
    n_codes = features["n_codes"]
    n_bins = min(int(n_codes[tabulated].max(initial=0)), n_rows) + 1
    n_counted_bins = int((n_codes[features["counted"]] + 1).sum())
    n_routes = room * int(n_codes[features["nominal"]].sum()) * min(n_asks, 1024)
    return Bench(
        goal=np.zeros(1, GOAL),
        stop=stop,
        table=Table(
            bins=np.empty(n_bins, BIN),
            cuts=np.empty(n_rows, CUT),
            amounts=np.empty((n_bins, width)),
            sums=np.empty((BOTH + 1, width + 1)),
            listed=np.empty(n_bins + 8, np.intp),
            orders=np.empty((width, n_bins), np.uint32),
            routes=np.empty(n_routes, ROUTE),
        ),
        labels=np.empty(n_rows, LABEL),
        sides=np.empty(n_rows, np.int32),
        channels=np.empty(width, np.uint32),
        histogram=np.empty((width, n_counted_bins)),
        bin_weights=np.empty(n_counted_bins),
        bin_at=np.empty(n_rows + int(n_codes.max(initial=0)) + 1, np.int32),
        asks=np.empty(n_asks, ASK),
        probes=np.empty(width, PROBE),
        answered=np.empty(n_bins * width, np.int32),
        offers=np.empty(len(features) * n_asks, OFFER),
        picks=np.empty(len(features) * n_asks, np.int32),
        reach=np.empty(len(features)),
        barred=np.empty(len(features), np.bool_),
        heard=np.empty(len(features), np.intp),
    )
