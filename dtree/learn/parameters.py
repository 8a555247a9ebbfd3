"""What kernels are told of the options, and the tolerances that settle ties."""

from typing import NamedTuple

import numpy as np

from dtree._numba.arrays import Mask, Matrix, Vector

# Figures this close, for their scale, differ by rounding only.
ROUNDING = 1e-10
# Weights this close are equal, as in C4.5.
WEIGHT_TIE = 1e-6
# C4.5 calls gains and gain ratios this close equal.
RATIO_TIE = 1e-6
# Past this total, adding a row's weight could change nothing.
HEAVIEST = 2.0**53
ALL_ROWS = np.empty(0, np.bool_)


class Parameters(NamedTuple):
    """How splits are chosen and nodes are judged. `TrainingSet.parameters` makes them."""

    n_classes: int  # 0 in regression
    criterion: int
    nominal_kind: int
    min_leaf: float
    min_gain: float
    weight_tie: float  # WEIGHT_TIE, or more where the weights are so great that sums round by more
    by_ratio: bool
    mdl: bool
    surrogates: bool
    last_wins: bool
    reuse_features: bool
    averaged: Mask  # by feature, whether its gain enters gain ratio's average
    class_weights: Vector  # which weigh a node's probabilities, and its mistakes
    costs: Matrix  # by actual and predicted class; empty if all mistakes cost 1
    factors: Vector  # by class, its weight times its mean cost; the least that is not 0 is 1
    scales_classes: bool  # whether any factor is not 1


class Needs(NamedTuple):
    """How much of each tree its user needs. None of this changes a split."""

    whole_trees: bool = False  # not just the path of the held-out row
    leaves_only: bool = False  # or not even that path, but only where it ends
    whole_depth: float = 0.0  # or every branch, but only down to this depth
    recurring: bool = False  # whether to look for subtrees that several trees reach their own way
    same_depth: bool = False  # and share those only at one depth
    wanted_rows: Mask = ALL_ROWS  # by encoded row: a node that has none of these is not split
    either_side: bool = False  # also any branch in which the full tree could have that row
    all_surrogates: bool = False  # even where no row is known to need one
    kept_surrogates: bool = False  # or, for one tree, only at the nodes that are partitioned
    validation: bool = False  # each node's validation rows, summed up
    validation_targets: bool = False  # and listed in order of their target
    explaining: bool = False  # every figure of every candidate
    min_risk: float = 0.0  # a node that errs no more than this would be pruned anyway
    max_leaves: int = 0  # if not 0, only the splits that give this many leaves, best first
