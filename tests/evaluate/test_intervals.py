import numpy as np
import pytest
from scipy import stats

from dtree.evaluate.intervals import difference, draw_blocks
from dtree.evaluate.scoring import evaluate, score_test
from dtree.evaluate.settings import Evaluation
from dtree.learn.options import Options
from tests.trees import dataset_of


def noisy(size, seed=0):
    cells = np.random.default_rng(seed).normal(size=(3, size))
    return dataset_of(cells[:2], cells[0] + cells[2] / 2 > 0, "ab")


@pytest.mark.parametrize(("size", "n_blocks"), [(50, 2), (1000, 3), (20_000, 13)])
def test_blocks_divide_the_rows_and_never_a_group(size, n_blocks):
    groups = np.arange(size) // 2
    divisions = draw_blocks(noisy(size), groups, 1, 0)
    assert [len(blocks) for blocks in divisions] == [n_blocks] * (12 // (n_blocks - 1))
    for blocks in divisions:
        assert np.array_equal(np.sort(np.concatenate(blocks)), np.arange(size))
        assert sum(len(set(groups[rows])) for rows in blocks) == size // 2


def test_on_a_test_set_the_intervals_are_close_to_the_classical_ones():
    dataset = noisy(600)
    outputs = np.eye(2)[(dataset.cells[0] > 0).astype(int)]
    scores = score_test(dataset, outputs, positive=1)
    (_, _), (misses, hits) = np.array(scores.confusion, int)
    wilson = stats.binomtest(hits, hits + misses).proportion_ci(method="wilson")
    ours = scores.intervals["sensitivity"]
    assert (ours.low, ours.high) == pytest.approx(wilson, abs=0.01)

    errors = np.random.default_rng(1).normal(size=600)
    mae = score_test(dataset_of([errors], errors), np.zeros((600, 1))).intervals["mae"]
    assert mae.standard_error == pytest.approx(stats.sem(abs(errors)), rel=0.2)


def test_repeating_each_row_in_a_group_narrows_nothing():
    errors, groups = np.random.default_rng(1).normal(size=100), np.arange(100).repeat(9)
    once, repeated = (
        score_test(dataset_of([each], each), np.zeros((len(each), 1)), groups=keys).intervals[
            "rmse"
        ]
        for each, keys in ((errors, None), (errors[groups], groups))
    )
    assert repeated.standard_error == pytest.approx(once.standard_error, rel=0.3)


def test_a_perfect_score_is_not_certain():
    steps = np.arange(40) % 2
    scores = evaluate(dataset_of([steps], steps, "ab"), Options(), Evaluation()).scores
    assert scores.intervals.keys() == scores.metrics.keys()
    assert (scores.intervals["accuracy"].high, scores.intervals["brier"].low) == (1, 0)
    assert 0.85 < scores.intervals["accuracy"].low < 1 - 3 / 40
    assert scores.intervals["sensitivity"].low < 1 - 3 / 20


def test_intervals_cover_what_a_stump_scores_on_new_rows():
    new, covered = noisy(20_000, 99), []
    for seed in range(20):
        scores = evaluate(noisy(80, seed), Options(max_depth=1), Evaluation(), test=new).scores
        for metric in ("accuracy", "auc", "brier"):
            interval = scores.intervals[metric]
            covered.append(interval.low <= scores.test.metrics[metric] <= interval.high)
            assert interval.high - interval.low < 0.5
    assert np.mean(covered) >= 0.85


def test_a_difference_is_told_from_none():
    leaf, stump, small = (
        evaluate(noisy(200), Options(max_depth=depth), Evaluation()).scores for depth in range(3)
    )
    assert difference(stump, leaf, "auc").low > 0.15
    close, mirrored = difference(stump, small, "accuracy"), difference(small, stump, "accuracy")
    assert close.low < 0 < close.high
    assert (close.low, close.high) == pytest.approx((-mirrored.high, -mirrored.low))
    assert difference(stump, leaf, "cost") is None
