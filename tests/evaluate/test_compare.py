import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dtree.evaluate.compare import compare, compare_folds


def scores_of(table):
    return pd.DataFrame(table).rename(index=str, columns=str).to_dict("index")


@pytest.fixture
def demsar(corpus):
    folder = corpus / "reference" / "published"
    return lambda table: pd.read_csv(folder / f"demsar2006-{table}.tsv", sep="\t", index_col=0)


def test_demsars_printed_ranks_give_his_statistics(demsar):
    result = compare(scores_of(-demsar("table6").iloc[:, 4:]), "auc")
    assert list(result.mean_ranks.values()) == pytest.approx([1.964, 2, 2.893, 3.143], abs=1e-3)
    assert (result.friedman.chi2, result.friedman.f) == pytest.approx((9.28, 3.69), abs=5e-3)
    assert result.friedman.degrees == (3, 39)
    assert result.friedman.p == pytest.approx(stats.f.sf(result.friedman.f, 3, 39))


def test_demsars_printed_scores_share_the_rank_of_a_tie(demsar):
    friedman = compare(scores_of(demsar("table6").iloc[:, :4]), "auc").friedman
    assert (friedman.chi2, friedman.f) == pytest.approx((9.857, 3.987), abs=1e-3)


def test_demsars_wilcoxon_example(demsar):
    (pair,) = compare(scores_of(demsar("table2").iloc[:, :2]), "auc").pairs
    assert (pair.first, pair.wins, pair.ties, pair.losses) == ("C4.5+m", 10, 2, 2)
    assert pair.statistic == 12
    assert pair.differs


@pytest.mark.parametrize(("n", "levels"), [(2, 3), (6, 2), (8, 4), (9, 6), (30, 10**9)])
def test_wilcoxon_equals_scipys_exact_test(n, levels):
    table = np.random.default_rng(n).integers(levels, size=(n, 2))
    (pair,) = compare(scores_of(table), "accuracy").pairs
    expected = stats.wilcoxon(*table.T, zero_method="zsplit")
    assert (pair.statistic, pair.p) == pytest.approx(tuple(expected))


def test_friedman_equals_scipys_without_ties():
    table = np.random.default_rng(0).random((12, 5))
    expected = stats.friedmanchisquare(*table.T).statistic
    assert compare(scores_of(table), "kappa").friedman.chi2 == pytest.approx(expected)


def test_holm_steps_down_and_never_falls():
    table = np.random.default_rng(1).random((15, 5)) + np.arange(5) / 6
    pairs = sorted(compare(scores_of(table), "accuracy").pairs, key=lambda pair: pair.p)
    for position, pair in enumerate(pairs):
        steps = [(10 - i) * earlier.p for i, earlier in enumerate(pairs[: position + 1])]
        assert pair.p_holm == pytest.approx(min(1, max(steps)))


def test_groups_join_what_could_not_be_told_apart():
    noise = np.tile([1, -1], 10) * np.linspace(1, 2, 20)
    result = compare(scores_of({"a": 0.2, "b": 0.1 + noise, "c": 0, "d": -9}), "r2")
    assert result.groups == (("a", "b"), ("b", "c"))


@pytest.mark.parametrize(("n_algorithms", "needed"), [(2, 6), (3, 7), (10, 11)])
def test_too_few_datasets_means_that_even_a_clean_sweep_proves_nothing(n_algorithms, needed):
    for n in (needed - 1, needed):
        result = compare(scores_of([range(n_algorithms)] * n), "accuracy")
        assert result.too_few_datasets == (n < needed)
        assert any(pair.differs for pair in result.pairs) == (n == needed)


def test_agreement_of_two_datasets_is_not_certainty():
    assert compare(scores_of([[1, 2, 3]] * 2), "accuracy").friedman.p == pytest.approx(1 / 6)


def test_errors_rank_upwards_and_no_datasets_units_matter():
    table = np.random.default_rng(2).random((10, 2)) + np.array([1, 1.5])
    result = compare(scores_of(table), "rmse")
    assert next(iter(result.mean_ranks)) == result.pairs[0].first == "0"
    assert compare(scores_of(table * np.logspace(-15, 9, 10)[:, None]), "rmse") == result


def test_rounding_error_is_a_tie():
    (pair,) = compare({"d": {"a": 0.1 + 0.2, "b": 0.3}}, "accuracy").pairs
    assert (pair.ties, pair.p) == (1, 1)


def test_cells_without_a_score_leave_out_their_algorithm_or_dataset():
    scores = {"p": {"a": 1, "b": 0, "c": None}, "q": {"a": 0, "b": None}, "r": {}}
    result = compare(scores, "accuracy")
    assert (result.datasets, result.datasets_left_out) == (("p",), ("q", "r"))
    assert result.mean_ranks == {"a": 1, "b": 2}
    assert result.friedman is None
    for hopeless in ({}, {"p": {}}, {"p": {"a": 1}, "q": {"b": 1}}):
        assert compare(hopeless, "accuracy").mean_ranks == {}


def test_corrected_t_is_the_paired_t_with_a_wider_variance():
    a, b = np.random.default_rng(3).random((2, 30)) + np.array([[0.3], [0]])
    folds = {"a": [{"mae": x} for x in a], "b": [{"mae": x} for x in b]}
    (pair,) = compare_folds(folds, "mae", repeats=3)
    t = stats.ttest_rel(a, b).statistic / np.sqrt(1 + 30 / 9)
    assert pair.first == "b"
    assert (pair.statistic, pair.p) == pytest.approx((t, 2 * stats.t.sf(t, 29)))


def test_equal_algorithms_do_not_differ_and_leave_one_out_is_not_tested():
    same = [{"accuracy": 0.5}, {"accuracy": 0.7}]
    assert compare_folds({"a": same, "b": same}, "accuracy", 1)[0].p == 1
    assert compare_folds({"a": [], "b": []}, "accuracy", 1) == ()
