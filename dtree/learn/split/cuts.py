"""How a cut of a numeric feature is scored. `sweep` and `thresholds` only supply its two sides."""

import math
from typing import NamedTuple

import numpy as np

from dtree._numba.jit import inlined_step, step
from dtree.learn.parameters import RATIO_TIE
from dtree.learn.split.criteria import AGREEMENT, proxy, x_log_x
from dtree.learn.split.workspace import Candidate, Removal, Search
from dtree.tree.predict import ABOVE, AT_MOST


class Side(NamedTuple):
    weight: float
    scaled: float
    moment: float


@step
def least_side(search: Search, known: float) -> float:
    """The weight that each side of a cut must hold, where the two hold `known`."""
    if search.mdl:
        return max(search.min_leaf, min(25.0, 0.1 * known / search.n_classes) - search.weight_tie)
    return search.min_leaf


@inlined_step
def cut_proxy(criterion: int, left: Side, right: Side, least: float) -> float:
    """The proxy of two sides, or minus infinity if one is too light."""
    if min(left.weight, right.weight) < least:
        return -np.inf
    return proxy(criterion, left.scaled, left.moment) + proxy(criterion, right.scaled, right.moment)


@step
def split_information(removal: Removal, left: float, known: float) -> float:
    """That of two branches, by scaled weight, with the missing values as a third."""
    rest = removal.rest
    return x_log_x(rest) - x_log_x(left) - x_log_x(known - left) - x_log_x(rest - known)


@step
def charge_for_choice(search: Search, removal: Removal, n_cuts: int) -> float:
    """C4.5's charge for choosing among some cuts, in the scaled units of a gain."""
    scale = removal.rest / (search.weight - removal.weight) if search.scales_classes else 1.0
    return math.log2(n_cuts) * scale


@step
def finish_cut(
    search: Search,
    removal: Removal,
    candidate: Candidate,
    gain: float,
    left_amount: float,
    left_scaled: float,
    known_scaled: float,
    n_allowed: int,
) -> None:
    """Make the best of `n_allowed` cuts a candidate."""
    candidate.kind = ABOVE if search.criterion == AGREEMENT and left_amount < 0 else AT_MOST
    if search.mdl:
        candidate.n_cuts = n_allowed
        gain -= charge_for_choice(search, removal, n_allowed)
        gain = gain if gain > RATIO_TIE * removal.rest else -np.inf
    candidate.gain = gain
    if search.needs_information:
        candidate.information = split_information(removal, left_scaled, known_scaled)
