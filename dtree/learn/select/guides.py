"""The metrics that can guide tuning: those that follow from sums over the validation rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtree.data.schema import Floats, Task
from dtree.learn.parameters import ROUNDING
from dtree.learn.select.losses import ABSOLUTE, CONFUSION, MISTAKES, SQUARED


class Margins(NamedTuple):
    """A confusion matrix's diagonal and its two totals, with the classes on the last axis."""

    right: Floats
    predicted: Floats
    actual: Floats

    def one_against_rest(self, positive: int | None) -> "Margins":
        """Those of two classes: the rest, and the one named or else the rarer, or the later."""
        rarity = np.where(self.actual > 0, self.actual, np.inf)[..., ::-1]
        rarest = (rarity <= rarity.min(axis=-1, keepdims=True) * (1 + ROUNDING)).argmax(axis=-1)
        chosen = (
            rarity.shape[-1] - 1 - rarest if positive is None else np.full_like(rarest, positive)
        )
        right, predicted, actual = (
            np.take_along_axis(part, chosen[..., None], -1) for part in self
        )
        total = self.actual.sum(axis=-1, keepdims=True)
        rest = total - predicted - actual + right, total - predicted, total - actual
        return Margins(
            *(
                np.concatenate(pair, -1)
                for pair in zip(rest, (right, predicted, actual), strict=True)
            )
        )


def _share(part: Floats, whole: Floats, margins: Margins) -> Floats:
    """NaN where the whole is nothing, but for rounding."""
    defined = whole > ROUNDING * margins.actual.sum(axis=-1, keepdims=True)
    return np.divide(part, whole, np.full_like(part, np.nan), where=defined)


def _mean(shares: Floats) -> Floats:
    return np.asarray(np.nansum(shares, axis=-1) / np.isfinite(shares).sum(axis=-1).clip(1))


def recalls(margins: Margins) -> Floats:
    return _share(margins.right, margins.actual, margins)


def precisions(margins: Margins) -> Floats:
    return _share(margins.right, margins.predicted, margins)


def macro_f1(margins: Margins) -> Floats:
    return _mean(_share(2 * margins.right, margins.predicted + margins.actual, margins))


def kappa(margins: Margins) -> Floats:
    total = margins.actual.sum(axis=-1, keepdims=True).clip(np.finfo(float).tiny)
    chance = (margins.predicted * margins.actual).sum(axis=-1, keepdims=True) / total
    return _share(margins.right.sum(axis=-1, keepdims=True) - chance, total - chance, margins)[
        ..., 0
    ]


class Guide(NamedTuple):
    """A kind of loss and, for CONFUSION, the metric, of which more is better."""

    task: Task
    loss: int
    metric: Callable[[Margins], Floats] | None = None
    of_positive: bool = False  # whether the metric takes `one_against_rest`


GUIDES = {
    "accuracy": Guide("classification", MISTAKES),
    "cost": Guide("classification", MISTAKES),
    "brier": Guide("classification", SQUARED),
    "balanced_accuracy": Guide("classification", CONFUSION, lambda m: _mean(recalls(m))),
    "macro_f1": Guide("classification", CONFUSION, macro_f1),
    "kappa": Guide("classification", CONFUSION, kappa),
    "sensitivity": Guide("classification", CONFUSION, lambda m: recalls(m)[..., 1], True),
    "specificity": Guide("classification", CONFUSION, lambda m: recalls(m)[..., 0], True),
    "ppv": Guide("classification", CONFUSION, lambda m: precisions(m)[..., 1], True),
    "npv": Guide("classification", CONFUSION, lambda m: precisions(m)[..., 0], True),
    "rmse": Guide("regression", SQUARED),
    "r2": Guide("regression", SQUARED),
    "mae": Guide("regression", ABSOLUTE),
}
