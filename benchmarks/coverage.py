"""How often the 95% intervals cover, by simulation.

Samples are drawn from a large table. The truth for a sample is what the tree fitted to it scores
on the table's other rows. The width needed is that of the narrowest interval of fixed width,
centred on the estimate, that covers in 95% of the samples.
"""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from dtree.data.prepare import prepare
from dtree.data.schema import Dataset
from dtree.data.spec import DatasetSpec
from dtree.evaluate.intervals import difference
from dtree.evaluate.metrics import class_weights, positive_class
from dtree.evaluate.resample import Resampler
from dtree.evaluate.scores import Metrics, Scores
from dtree.evaluate.scoring import evaluate
from dtree.evaluate.settings import Evaluation
from dtree.learn.options import Options

SIZES = {
    "adult.arff.gz": (100, 300, 1000, 3000),
    "kr-vs-kp.arff": (100, 300),
    "nursery.arff": (100, 3000),
    "letter.arff": (300,),
    "abalone.arff": (100, 1000),
}
# A difference is the first's score less another's.
TREES = {
    "cart": Options(),
    "depth 3": Options(max_depth=3),
    "compact": Options(algorithm="compact"),
}
SAMPLES = 192
MOST_OTHER_ROWS = 20_000
LEAST_CLASS_ROWS = 10
OVER_CLASSES = ("balanced_accuracy", "macro_f1", "auc")


def load(path: Path) -> Dataset:
    """The table, without classes so rare that its other rows could not give the truth."""
    table = prepare(DatasetSpec(path=path)).dataset
    if table.schema.task == "regression":
        return table
    return table.take(class_weights(table)[table.targets.astype(int)] >= LEAST_CLASS_ROWS)


def draw(table: Dataset, size: int, seed: int) -> dict[str, tuple[Scores, Metrics]]:
    """By tree, the scores of one sample and the truth."""
    order, positive = (
        np.random.default_rng([size, seed]).permutation(len(table)),
        positive_class(table),
    )
    sample, others = order[:size], table.take(order[size:][:MOST_OTHER_ROWS])
    judge, results = Resampler(others, positive=positive), {}
    for name, options in TREES.items():
        outcome = evaluate(table.take(sample), options, Evaluation(), seed=seed, positive=positive)
        predictions = Resampler(table).fit_predict(options, sample, others.cells)
        truth = judge.measure_rows(predictions, np.arange(len(others)))
        if table.schema.target.values and positive is None:
            # A mean over classes is about the classes that the sample has.
            known = np.flatnonzero(np.isin(others.targets, table.targets[sample]))
            by_class = judge.measure_rows(predictions[known], known)
            truth |= {metric: by_class[metric] for metric in OVER_CLASSES}
        results[name] = outcome.scores, truth
    return results


def records(results: dict[str, tuple[Scores, Metrics]]) -> Iterator[tuple]:
    """Each interval of a sample: its subject, metric, error, width, and whether it covers."""
    (_, (first, first_truth)), *others = results.items()
    found = [
        (name, metric, scores.metrics[metric], interval, truth[metric])
        for name, (scores, truth) in results.items()
        for metric, interval in scores.intervals.items()
        if metric in truth
    ]
    found += [
        (
            f"difference from {name}",
            metric,
            first.metrics[metric] - second.metrics[metric],
            interval,
            first_truth[metric] - second_truth[metric],
        )
        for name, (second, second_truth) in others
        for metric in first_truth.keys() & second_truth.keys()
        if (interval := difference(first, second, metric))
    ]
    for name, metric, estimate, interval, truth in found:
        covers = interval.low <= truth <= interval.high
        yield name, metric, abs(estimate - truth), interval.high - interval.low, covers


def cases(lines: list[tuple]) -> pd.DataFrame:
    """For each set, size, subject and metric: the coverage, and the width over the width needed."""
    keys = ["set", "rows", "subject", "metric"]
    by_case = pd.DataFrame(lines, columns=[*keys, "error", "width", "covers"]).groupby(keys)
    needed = 2 * by_case.error.quantile(0.95)
    return pd.DataFrame({"coverage": by_case.covers.mean(), "width": by_case.width.mean() / needed})


def show(found: pd.DataFrame) -> None:
    found = found.reset_index()
    for key in ("subject", "metric", "rows", "set"):
        print(f"\n| {key} | cases | mean coverage | least | mean width / needed | most |")
        print("| --- | --: | --: | --: | --: | --: |")
        for name, part in found.groupby(key):
            covered = f"{part.coverage.mean():.1%} | {part.coverage.min():.0%}"
            widths = f"{part.width.mean():.2f} | {part.width.max():.2f}"
            print(f"| {name} | {len(part)} | {covered} | {widths} |")
    low, wide = found[found.coverage < 0.85], found[found.width > 1.5]
    print(f"\nOf {len(found)} cases, {len(wide)} are over 1.5 times as wide as needed.")
    print(f"{len(low)} cover in under 85% of the samples. The least:")
    print(found.nsmallest(5, "coverage").to_string(index=False))


def simulate(path: Path, size: int, samples: int) -> list[tuple]:
    table, name = load(path), path.name.partition(".")[0]
    return [
        (name, size, *each) for seed in range(samples) for each in records(draw(table, size, seed))
    ]


def main(folder: Path, samples: int = SAMPLES) -> None:
    if absent := [name for name in SIZES if not (folder / name).exists()]:
        print(f"\nCoverage is not simulated: {folder} lacks {', '.join(absent)}.")
        return
    jobs = [(folder / name, size, samples) for name, sizes in SIZES.items() for size in sizes]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        by_job = pool.map(simulate, *zip(*jobs, strict=True))
        show(cases(list(chain.from_iterable(by_job))))
