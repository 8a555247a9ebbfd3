"""A tree's score against its number of leaves, which shows what a smaller tree would cost."""

from collections.abc import Mapping

import numpy as np

from dtree.data.schema import Floats
from dtree.errors import DtreeError
from dtree.evaluate.resample import Resampler
from dtree.evaluate.scores import SizeCurve
from dtree.learn.options import Options

SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32)
GROUPED_FOLDS = 10


def at_each_size(options: Options) -> dict[int, Options]:
    """The options with each limit on the leaves. Whatever else they tune is still tuned."""
    given = {name: value for name, value in options.chosen().items() if name != "max_leaf_nodes"}
    return {
        size: Options.model_validate(given | {"tune": options.tune | {"max_leaf_nodes": [size]}})
        for size in SIZES
    }


def size_curve(whole: Resampler, options: Options) -> SizeCurve | None:
    """From one descent, or from grouped folds. None where the rows allow neither."""
    from dtree.learn.leave_one_out import leave_one_out_each

    whole = whole.obeying(options)
    try:
        if whole.groups is not None:
            return _by_grouped_folds(whole, options)
        variants = list(at_each_size(options).values())
        outputs = leave_one_out_each(whole.dataset, variants, threads=whole.threads)
    except DtreeError:
        return None
    return curve_of(whole, dict(zip(SIZES, map(whole.decide, outputs), strict=True)))


def curve_of(
    whole: Resampler, predictions: Mapping[int, Floats], folds: int | None = None
) -> SizeCurve:
    """It ends where a higher limit changes no prediction, as when no tree has so many leaves."""
    sizes = list(predictions)
    while len(sizes) > 1 and np.array_equal(predictions[sizes[-1]], predictions[sizes[-2]]):
        sizes.pop()
    return SizeCurve({size: whole.measure(predictions[size]) for size in sizes}, folds)


def _by_grouped_folds(whole: Resampler, options: Options) -> SizeCurve:
    folds = whole.assign_folds(GROUPED_FOLDS, 0)
    outputs = whole.cross_estimate(list(at_each_size(options).values()), [folds])[:, 0]
    by_size = dict(zip(SIZES, map(whole.decide, outputs), strict=True))
    return curve_of(whole, by_size, int(folds.max()) + 1)
