"""The stopping rules. A new one is a field of `Limits`, a reason, and a case in `reason_to_stop`.

A rule may look at a node and its depth, but not at the splits that it could make. The same function
then serves to stop growth and to cut a grown tree back, so tuning it needs no descent of its own.
If it suits only one task, `Options.misfit` must say so.
"""

import math
from typing import NamedTuple

from dtree._numba.jit import step
from dtree.language import N_
from dtree.learn.grow.pool import GrownNode, NodePool
from dtree.learn.grow.summaries import impurity, scaled_weight
from dtree.learn.parameters import ROUNDING, WEIGHT_TIE, Parameters


class Limits(NamedTuple):
    """Each has the name of its option, and a default at which it stops nothing."""

    max_depth: float = math.inf
    min_samples_split: float = 0.0
    min_impurity: float = 0.0


GOES_ON, PURE, TOO_DEEP, TOO_LIGHT, TOO_LIGHT_FOR_LEAVES, PURE_ENOUGH = range(6)
# For a node's explanation, where `o` is the options.
REASONS = {
    PURE: N_("Its rows all have the same target."),
    TOO_DEEP: N_("It is at max_depth ({o.max_depth})."),
    TOO_LIGHT: N_("It has fewer rows than min_samples_split ({o.min_samples_split:g})."),
    TOO_LIGHT_FOR_LEAVES: N_(
        "It has too few rows for two branches of min_samples_leaf ({o.min_samples_leaf:g})."
    ),
    PURE_ENOUGH: N_("Its impurity is at most min_impurity ({o.min_impurity:g})."),
}


@step
def reason_to_stop(
    parameters: Parameters, limits: Limits, pool: NodePool, node: GrownNode, depth: int
) -> int:
    tie, summary = parameters.weight_tie, pool.summaries[node.summary :]
    if node.risk <= (tie if parameters.n_classes else 0.0):
        return PURE
    # Mistakes that class factors make negligible are too few digits of the sums to split by.
    if parameters.scales_classes and node.risk <= WEIGHT_TIE * scaled_weight(
        parameters, summary, node
    ):
        return PURE
    if depth >= limits.max_depth:
        return TOO_DEEP
    if node.weight < limits.min_samples_split - 2 * tie:
        return TOO_LIGHT
    if node.weight < 2 * parameters.min_leaf - 2 * tie:
        return TOO_LIGHT_FOR_LEAVES
    limit = limits.min_impurity * (1 + ROUNDING)
    if limit and impurity(parameters, summary, node) <= limit:
        return PURE_ENOUGH
    return GOES_ON
