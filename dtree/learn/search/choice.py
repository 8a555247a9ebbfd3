"""Which offer wins."""

import numpy as np

from dtree.jit import Array, Record, step
from dtree.learn.rules import RATIO_TIE
from dtree.learn.search.bench import NO_OFFER

# C4.5 lets a gain fall this far short of the average.
AVERAGE_SLACK = 1e-3


@step
def least_gain(features: Array, offers: Array, picks: Array, heard: Array, ask: Record) -> float:
    """The gain that gain ratio requires of an offer: the average, or infinity if there is none."""
    total, count = 0.0, 0
    for feature in heard:
        pick = picks[feature]
        if pick != NO_OFFER and offers[pick].gain > -np.inf and features[feature].averaged:
            total += offers[pick].gain
            count += 1
    return total / count - AVERAGE_SLACK * ask.rest if count else np.inf


@step
def rating(offers: Array, pick: int, by_ratio: bool, least: float) -> float:
    if pick == NO_OFFER or offers[pick].gain < least:
        return -np.inf
    return float(offers[pick].gain / offers[pick].information if by_ratio else offers[pick].gain)


@step
def best_pick(
    offers: Array, picks: Array, heard: Array, by_ratio: bool, least: float, tie: float, last: bool
) -> int:
    """The first, or last, offer that ties with the best of those that gain at least `least`."""
    best = -np.inf
    for feature in heard:
        best = max(best, rating(offers, picks[feature], by_ratio, least))
    for at in range(len(heard) if best > -np.inf else 0):
        pick = picks[heard[len(heard) - 1 - at if last else at]]
        if rating(offers, pick, by_ratio, least) >= best - tie:
            return int(pick)
    return NO_OFFER


@step
def choose(
    rules: Record, features: Array, offers: Array, picks: Array, heard: Array, ask: Record
) -> int:
    """The winner among an ask's `picks`, one per feature, or NO_OFFER for a leaf."""
    least, tie = -np.inf, ask.tie
    if rules.by_ratio:
        least, tie = least_gain(features, offers, picks, heard, ask), RATIO_TIE
    pick = best_pick(offers, picks, heard, rules.by_ratio, least, tie, rules.last_wins)
    if pick == NO_OFFER or offers[pick].gain < rules.min_gain * ask.rest - ask.rounding:
        return NO_OFFER
    return pick
