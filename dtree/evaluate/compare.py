"""Which algorithm is better: over many datasets, after Demsar (2006) and Benavoli et al. (2016),
and on one dataset under k-fold, after Nadeau and Bengio (2003)."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, compress

import numpy as np

from dtree.data.schema import Floats
from dtree.evaluate.scores import Metrics
from dtree.evaluate.settings import METRICS, MetricName

ALPHA = 0.05
# Scores that agree to this many digits are tied: what is left is rounding error.
DIGITS = 12


@dataclass(frozen=True)
class Friedman:
    """Friedman's statistic, and Iman and Davenport's F with its degrees of freedom and p-value."""

    chi2: float
    f: float
    degrees: tuple[int, int]
    p: float


@dataclass(frozen=True)
class Pair:
    """Two algorithms, counted from the side of `first`, which the test leans towards.

    `statistic` is Wilcoxon's T over datasets, and the corrected t over folds.
    """

    first: str
    second: str
    wins: int
    ties: int
    losses: int
    statistic: float
    p: float
    p_holm: float

    @property
    def differs(self) -> bool:
        return self.p_holm < ALPHA


@dataclass(frozen=True)
class Comparison:
    """Algorithms compared on the `datasets` where all of them have a score.

    `mean_ranks` runs from best to worst. `groups` are the bars of the critical-difference diagram:
    the longest runs of two or more, in that order, within which no pair differs. With fewer than
    `datasets_needed`, no pair could differ, whatever the scores.
    """

    metric: MetricName
    datasets: tuple[str, ...]
    datasets_left_out: tuple[str, ...]
    mean_ranks: dict[str, float]
    friedman: Friedman | None
    pairs: tuple[Pair, ...]
    groups: tuple[tuple[str, ...], ...]
    datasets_needed: int

    @property
    def too_few_datasets(self) -> bool:
        return len(self.datasets) < self.datasets_needed


def compare(scores: Mapping[str, Mapping[str, float | None]], metric: MetricName) -> Comparison:
    """Compare `scores[dataset][algorithm]`. A failed or skipped result is None or absent.

    An algorithm with no score at all is left out, and then each dataset that lacks a score.
    """
    named = list(dict.fromkeys(name for row in scores.values() for name in row))
    table = np.array([[row.get(name) for name in named] for row in scores.values()], np.float64)
    table = table.reshape(len(scores), len(named))
    scored = np.isfinite(table).sum(axis=0) > 0
    complete = np.isfinite(table[:, scored]).all(axis=1) & scored.any()
    names = list(compress(named, scored & complete.any()))
    table = table[complete][:, scored][:, : len(names)]

    # leads[dataset, a, b] is how much better a is than b.
    leads = METRICS[metric].sign * (table[:, :, None] - table[:, None, :])
    if METRICS[metric].in_target_units:
        # Relative, or the dataset with the largest numbers would outweigh the others.
        sizes = (table[:, :, None] + table[:, None, :]) / 2
        leads = leads / np.where(sizes > 0, sizes, 1)
    leads = leads.round(DIGITS)
    ranks = (len(names) + 1 - np.sign(leads).sum(axis=2)) / 2
    means = ranks.sum(axis=0) / len(ranks)
    order = means.argsort(kind="stable").tolist()
    pairs = _adjust(
        [(names[a], names[b], leads[:, a, b]) for a, b in combinations(order, 2)], _wilcoxon
    )
    return Comparison(
        metric=metric,
        datasets=tuple(compress(scores, complete)),
        datasets_left_out=tuple(compress(scores, ~complete)),
        mean_ranks={names[a]: float(means[a]) for a in order},
        friedman=_friedman(ranks) if min(ranks.shape) > 1 else None,
        pairs=pairs,
        groups=_groups([names[a] for a in order], pairs),
        # The least p-value of n datasets is 2 / 2**n, and Holm multiplies it by the pairs.
        datasets_needed=int(np.log2(2 * max(len(pairs), 1) / ALPHA)) + 1,
    )


def compare_folds(
    folds: Mapping[str, Sequence[Metrics]], metric: MetricName, repeats: int
) -> tuple[Pair, ...]:
    """Corrected resampled t tests on one dataset, from each algorithm's `Scores.folds`.

    A pair is tested on the folds where both have the metric. Leave-one-out gives no pairs.
    """
    sign = METRICS[metric].sign
    scores = {
        name: sign * np.array([fold.get(metric, np.nan) for fold in each])
        for name, each in folds.items()
        if each
    }
    contests = []
    for a, b in combinations(scores, 2):
        tied = np.isclose(scores[a], scores[b], rtol=10.0**-DIGITS, atol=0)
        leads = np.where(tied, 0, scores[a] - scores[b])
        if np.isfinite(leads).sum() > 1:
            contests.append((a, b, leads[np.isfinite(leads)]))
    n_folds = max(map(len, scores.values()), default=0) // repeats
    return _adjust(contests, lambda leads: _corrected_t(leads, n_folds))


def _friedman(ranks: Floats) -> Friedman:
    """As Demsar gives it, with no correction for ties."""
    from scipy.special import fdtrc

    n, k = ranks.shape
    chi2 = float(12 * ((ranks.sum(axis=0) - n * (k + 1) / 2) ** 2).sum() / (n * k * (k + 1)))
    degrees = (k - 1, (k - 1) * (n - 1))
    if chi2 == n * (k - 1):
        # F is infinite when all datasets agree, which chance alone brings about this often.
        return Friedman(chi2, math.inf, degrees, 1 / math.factorial(k) ** (n - 1))
    f = (n - 1) * chi2 / (n * (k - 1) - chi2)
    return Friedman(chi2, f, degrees, float(fdtrc(*degrees, f)))


def _wilcoxon(leads: Floats) -> tuple[float, float, float]:
    """Zeros are ranked and split between the sums. The p-value is exact, with ties too.

    It equals SciPy's permutation test, which takes over a second a pair on a dozen datasets.
    """
    sizes = np.sort(abs(leads))
    doubled_ranks = sizes.searchsorted(abs(leads)) + sizes.searchsorted(abs(leads), "right") + 1
    ahead, level, behind = (doubled_ranks[np.sign(leads) == sign].sum() for sign in (1, 0, -1))
    # The chance of each sum up to the smaller one, when a coin decides every sign.
    chances = np.zeros(min(ahead, behind) + 1)
    chances[0] = 1
    for rank in doubled_ranks[leads != 0]:
        chances[rank:] += chances[:-rank]
        chances /= 2
    return ahead - behind, (min(ahead, behind) + level / 2) / 2, min(1, 2 * chances.sum())


def _corrected_t(leads: Floats, n_folds: int) -> tuple[float, float, float]:
    from scipy.special import stdtr

    # The second term allows for the overlap of the training sets.
    error = math.sqrt(leads.var(ddof=1) * (1 / len(leads) + 1 / (n_folds - 1)))
    lead = float(leads.mean())
    t = abs(lead) / error if error else math.inf if lead else 0
    return lead, t, 2 * stdtr(len(leads) - 1, -t)


def _adjust(
    contests: list[tuple[str, str, Floats]], test: Callable[[Floats], tuple[float, float, float]]
) -> tuple[Pair, ...]:
    """Apply a test that gives (lean, statistic, p) to each pair's leads, then Holm's correction."""
    results = [test(leads) for _, _, leads in contests]
    p_values = np.array([p for _, _, p in results])
    order = p_values.argsort(kind="stable")
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    pairs = []
    for (a, b, leads), (lean, statistic, p), p_holm in zip(
        contests, results, stepped[order.argsort()].tolist(), strict=True
    ):
        if lean < 0:
            a, b, leads = b, a, -leads
        wins, ties, losses = (int((np.sign(leads) == sign).sum()) for sign in (1, 0, -1))
        pairs.append(Pair(a, b, wins, ties, losses, float(statistic), float(p), float(p_holm)))
    return tuple(pairs)


def _groups(ranked: list[str], pairs: tuple[Pair, ...]) -> tuple[tuple[str, ...], ...]:
    apart = {frozenset((pair.first, pair.second)) for pair in pairs if pair.differs}
    groups, end = [], 0
    for start in range(len(ranked)):
        reached = end
        while end < len(ranked) and not any({a, ranked[end]} in apart for a in ranked[start:end]):
            end += 1
        if end > max(reached, start + 1):
            groups.append(tuple(ranked[start:end]))
    return tuple(groups)
