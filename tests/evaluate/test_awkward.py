import math
from dataclasses import replace

import numpy as np
import pytest

from dtree.evaluate.bootstrap import Bootstrap
from dtree.evaluate.intervals import difference
from dtree.evaluate.resample import Resampler
from dtree.evaluate.scores import Scores
from dtree.evaluate.scoring import evaluate
from dtree.evaluate.settings import Evaluation
from dtree.learn.fit import fit
from dtree.learn.options import Options
from tests.trees import dataset_of


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_any_small_table_gets_finite_scores_inside_their_intervals(seed):
    random = np.random.default_rng(seed)
    size, classes = random.choice([3, 8, 9, 30]), "abcd"[: random.integers(5)]
    targets = (random.random(size) ** random.choice([1, 4, 99]) * (len(classes) or 3)).astype(int)
    dataset = dataset_of(random.integers(3, size=(2, size)), targets, classes)
    if seed % 3 == 0:
        dataset = replace(
            dataset, weights=np.append([1, 2, 1], random.integers(3, size=size - 3)) * 1.0
        )
    groups = np.arange(size) % max(size // 3, 3) if seed % 4 == 0 else None
    given = {"groups": groups, "test": dataset.take(np.arange(random.integers(1, size + 1)))}
    evaluation = Evaluation(method="k_fold" if seed % 5 == 0 else "leave_one_out", metric="cost")
    full, stump = (
        evaluate(dataset, options, evaluation, **given).scores
        for options in (Options(), Options(max_depth=1))
    )
    assert Scores.model_validate_json(full.model_dump_json()) == full
    for first, second in ((full, stump), (full.test, stump.test)):
        assert bool(first.intervals) != bool(first.no_intervals)
        for name, interval in first.intervals.items():
            assert interval.low <= first.metrics[name] <= interval.high < math.inf
            if apart := difference(first, second, name):
                assert apart.low <= first.metrics[name] - second.metrics[name] <= apart.high
    tree = fit(dataset, Options())
    splits = Bootstrap(Resampler(dataset, groups)).splits(Options(), tree, range(len(tree)))
    assert all(each.share <= splits[0].share for each in splits.values())
