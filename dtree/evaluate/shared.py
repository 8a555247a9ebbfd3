"""What the evaluations of some trees on one dataset can take from the same descents."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from dtree.data.schema import Floats
from dtree.errors import DtreeError
from dtree.evaluate.resample import Learner, Resampler, as_chosen
from dtree.evaluate.scores import SizeCurve
from dtree.evaluate.scoring import leave_out_in_blocks, plan_folds, shares_descents
from dtree.evaluate.settings import Evaluation
from dtree.evaluate.sizes import at_each_size, curve_of, size_curve
from dtree.learn.explanation import Stability
from dtree.learn.options import Options
from dtree.learn.select.grid import growth_key
from dtree.tree.model import Tree


class Trained(NamedTuple):
    """A learner's tree of all the rows. The options are the learner, or its chosen candidate."""

    learner: Learner
    options: Options
    tree: Tree

    @property
    def has_curve(self) -> bool:
        """For `compact` the sizes cost next to nothing, since its tuning grows them all."""
        return isinstance(self.learner, Options) and self.learner.algorithm == "compact"


@dataclass
class Descended:
    """One tree's part. The first three are for `evaluate`, which finds whatever is None itself."""

    left_out: Floats | None = None
    in_blocks: list[Floats] | None = None
    in_folds: Floats | None = None
    stability: dict[int, Stability] = field(default_factory=dict)
    by_size: SizeCurve | None = None


def sharing_descents(learners: Mapping[str, Learner]) -> dict[str, Options]:
    """Those that differ from some other only in selection."""
    trees = {name: each for name, each in learners.items() if isinstance(each, Options)}
    keys = {name: growth_key(each, bool(each.max_leaf_nodes)) for name, each in trees.items()}
    counts = Counter(keys.values())
    return {name: each for name, each in trees.items() if counts[keys[name]] > 1}


def descend_together(
    whole: Resampler, trained: Sequence[Trained], evaluation: Evaluation, stability: bool
) -> list[Descended]:
    """Trees that differ only in selection share each descent, and so do the sizes of `compact`."""
    from dtree.learn.stability import leave_one_out_each_with_stability

    results, own = [Descended() for _ in trained], [each.options for each in trained]
    chosen = [as_chosen(each.options, each.tree) for each in trained]
    is_scored = all(shares_descents(each.learner, evaluation, whole.groups) for each in trained)
    if whole.groups is not None:
        # A descent sets rows aside one by one, where these trees set whole groups aside.
        own, stability = chosen, stability and not any(each.sets_rows_aside for each in chosen)
    if is_scored or stability:
        sized = [
            at_each_size(each.options) if each.has_curve and whole.groups is None else {}
            for each in trained
        ]
        outputs, stabilities = leave_one_out_each_with_stability(
            whole.dataset,
            [*own, *chain.from_iterable(each.values() for each in sized)],
            [each.tree for each in trained if stability],
            threads=whole.threads,
            progress=whole.part(0, 0.7).progress,
        )
        at_sizes = iter(outputs[len(own) :])
        for at, result in enumerate(results):
            result.left_out = outputs[at] if is_scored else None
            result.stability = stabilities[at] if stability else {}
            if sized[at]:
                scorer = whole.obeying(own[at])
                by_size = {size: scorer.decide(next(at_sizes)) for size in sized[at]}
                result.by_size = curve_of(scorer, by_size)
    for result, each in zip(results, trained, strict=True):
        if each.has_curve and not result.by_size:
            result.by_size = size_curve(whole, each.options)
    if is_scored and evaluation.intervals:
        in_blocks = leave_out_in_blocks(whole.part(0.7, 1), chosen)
        for result, own_blocks in zip(results, in_blocks, strict=True):
            result.in_blocks = own_blocks
    learners = [each.learner for each in trained if isinstance(each.learner, Options)]
    if len(learners) == len(trained) > 1 and (plans := plan_folds(whole, evaluation)):
        with suppress(DtreeError):  # which each evaluation then meets, and explains
            in_folds = whole.part(1, 1).cross_estimate(learners, plans)
            for result, own_folds in zip(results, in_folds, strict=True):
                result.in_folds = own_folds
    return results
