"""The options as one record that kernels can read, and the tolerances that settle ties."""

from statistics import NormalDist

import numpy as np

from dtree.data.schema import Schema
from dtree.jit import Array
from dtree.learn.options import Options
from dtree.learn.search.criteria import CRITERIA
from dtree.tree.model import Kind

# Figures this close, for their scale, differ by rounding only.
ROUNDING = 1e-10
# Weights this close are equal, as in C4.5.
WEIGHT_TIE = 1e-6
# C4.5 calls gains and gain ratios this close equal.
RATIO_TIE = 1e-6

NOMINAL_KINDS = {"multiway": Kind.MULTIWAY, "subset": Kind.SUBSET, "one_vs_rest": Kind.ONE_VS_REST}

RULES = np.dtype(
    [
        ("n_classes", "i8"),  # 0 in regression
        ("criterion", "i8"),
        ("nominal_kind", "i8"),
        ("max_depth", "i8"),
        ("min_split", "f8"),
        ("min_leaf", "f8"),
        ("min_impurity", "f8"),
        ("min_gain", "f8"),
        ("confidence", "f8"),
        ("deviate", "f8"),  # the standard normal's, for that confidence
        ("by_ratio", "?"),
        ("mdl", "?"),
        ("surrogates", "?"),
        ("last_wins", "?"),
        ("reuse_features", "?"),
        ("raising", "?"),
        # The rest says how much of each tree its user needs.
        ("whole_trees", "?"),  # not just the path of the held-out row
        ("either_side", "?"),  # also any branch in which the full tree could have that row
        ("all_surrogates", "?"),  # even where no row is known to need one
        ("validating", "?"),  # each node's validation rows, summed up
        ("explaining", "?"),  # every figure of every offer
        ("min_risk", "f8"),  # a node that errs no more than this would be pruned anyway
        ("handoff", "i8"),  # nodes of at least this many rows are left for whichever thread is free
    ],
    align=True,
)


def make_rules(options: Options, schema: Schema) -> Array:
    """An array of one RULES record."""
    raising = options.prune == "error_based" and options.subtree_raising
    values = {
        "n_classes": len(schema.target.values),
        "criterion": CRITERIA[options.criterion].formula,
        "nominal_kind": NOMINAL_KINDS[options.splits],
        "max_depth": min(2**31 if options.max_depth is None else options.max_depth, 2**31),
        "min_split": options.min_samples_split,
        "min_leaf": options.min_samples_leaf,
        "min_impurity": options.min_impurity,
        "min_gain": options.min_gain,
        "confidence": options.confidence,
        "deviate": NormalDist().inv_cdf(1 - options.confidence),
        "by_ratio": CRITERIA[options.criterion].by_ratio,
        "mdl": options.thresholds == "mdl",
        "surrogates": options.missing == "surrogate",
        "last_wins": options.ties == "last",
        "reuse_features": options.reuse_features,
        "raising": raising,
        "whole_trees": options.prune != "none",
        "all_surrogates": raising,
        "handoff": 2**31,
        "validating": options.prune == "reduced_error",
    }
    return np.array([tuple(values.get(name, 0) for name in RULES.names or ())], RULES)
