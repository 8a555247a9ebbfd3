"""Which feature's candidate wins."""

import numpy as np

from dtree._numba.arrays import Indices, Int32s, Records, unsigned
from dtree._numba.jit import step
from dtree.learn.parameters import RATIO_TIE, Parameters
from dtree.learn.split.workspace import NO_CANDIDATE, Candidate, Removal

# C4.5 lets a gain fall this far short of the average.
AVERAGE_SLACK = 1e-3


@step
def least_gain(
    parameters: Parameters,
    candidates: Records[Candidate],
    picks: Int32s,
    active: Indices,
    removal: Removal,
) -> float:
    """The gain that gain ratio requires: the average, or infinity if there is none."""
    total, count = 0.0, 0
    for feature in active:
        pick = picks[unsigned(feature)]
        if pick != NO_CANDIDATE and parameters.averaged[unsigned(feature)]:
            gain = candidates[unsigned(pick)].gain
            if gain > -np.inf:
                total, count = total + gain, count + 1
    return total / count - AVERAGE_SLACK * removal.rest if count else np.inf


@step
def rating(candidates: Records[Candidate], pick: int, by_ratio: bool, least: float) -> float:
    if pick == NO_CANDIDATE or candidates[unsigned(pick)].gain < least:
        return -np.inf
    candidate = candidates[unsigned(pick)]
    return candidate.gain / candidate.information if by_ratio else candidate.gain


@step
def best_pick(
    candidates: Records[Candidate],
    picks: Int32s,
    active: Indices,
    by_ratio: bool,
    least: float,
    tie: float,
    last: bool,
) -> int:
    """The first, or last, candidate that ties with the best of those that gain at least `least`."""
    best, second, leader = -np.inf, -np.inf, NO_CANDIDATE
    for feature in active:
        pick = picks[unsigned(feature)]
        own = rating(candidates, pick, by_ratio, least)
        if own > second:
            best, second, leader = (own, best, int(pick)) if own > best else (best, own, leader)
    if second < best - tie:
        return leader
    if best > -np.inf:
        for at in range(len(active)):
            pick = picks[active[len(active) - 1 - at if last else at]]
            if rating(candidates, pick, by_ratio, least) >= best - tie:
                return int(pick)
    return NO_CANDIDATE


@step
def choose(
    parameters: Parameters,
    candidates: Records[Candidate],
    picks: Int32s,
    active: Indices,
    removal: Removal,
) -> int:
    """The winner among a removal's `picks`, one per feature, or NO_CANDIDATE for a leaf."""
    least, tie = -np.inf, removal.tie
    if parameters.by_ratio:
        least, tie = least_gain(parameters, candidates, picks, active, removal), RATIO_TIE
    pick = best_pick(
        candidates, picks, active, parameters.by_ratio, least, tie, parameters.last_wins
    )
    enough = parameters.min_gain * removal.rest - removal.rounding
    return pick if pick != NO_CANDIDATE and candidates[pick].gain >= enough else NO_CANDIDATE
