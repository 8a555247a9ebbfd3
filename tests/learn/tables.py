"""Small tables full of ties, duplicates, rare and missing values, and options for them."""

from dataclasses import replace

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from dtree.data.schema import Column, Dataset, Schema
from dtree.learn.encode.sample import take_sample
from dtree.learn.options import Options
from dtree.learn.select.guides import GUIDES
from dtree.learn.split.criteria import CRITERIA
from dtree.learn.training import NO_ROW, InnerFold, TrainingSet
from dtree.threads import ThreadPool


def table(cells, targets, n_values=(), n_classes=0, weights=None):
    """A dataset from one list per feature. `n_values` is 0, or absent, for a numeric one."""
    cells = np.array(cells, float)
    sizes = [*n_values, *[0] * len(cells)][: len(cells)]

    def column(name, size):
        return Column(name, "nominal" if size else "numeric", tuple(f"v{k}" for k in range(size)))

    schema = Schema(tuple(column(f"x{k}", n) for k, n in enumerate(sizes)), column("y", n_classes))
    weights = np.ones(len(targets)) if weights is None else np.array(weights, float)
    return Dataset(schema, cells, np.array(targets, float), weights)


def random_table(seed, n_rows, n_classes, missing, weights):
    random = np.random.default_rng(seed)
    cells, n_values = [], []
    for _ in range(random.integers(1, 5)):
        size = random.choice([2, 3, 5, 16, 1000])
        nominal = size < 1000 and random.random() < 0.5
        column = np.floor(random.random(n_rows) ** random.choice([1, 3]) * size)
        cells.append(column if nominal else column / 10)
        n_values.append(size if nominal else 0)
    if random.random() < 0.3:
        cells.append(cells[0])
        n_values.append(n_values[0])
    cells = np.array(cells)
    signal = cells[0] / (cells[0].max() or 1) + random.random(n_rows) * random.choice([0.3, 3])
    if n_classes:
        targets = np.floor((signal / signal.max() * 0.999) ** 2 * n_classes)
    else:
        targets = np.round(signal * 3) if random.random() < 0.5 else np.exp(signal * 2)
    for column in cells:
        column[random.random(n_rows) < missing * random.integers(0, 3)] = np.nan
    rows = random.integers(0, n_rows, n_rows) if random.random() < 0.4 else np.arange(n_rows)
    weights = {
        "equal": np.ones(n_rows),
        "counts": np.append([1, 2], random.integers(0, 4, n_rows - 2)),
        "any": random.uniform(0.2, 3, n_rows),
        "shares": random.dirichlet(np.ones(n_rows)) * random.choice([1, n_rows / 4]),
        "huge": random.uniform(0.2, 3, n_rows) * 1e12,
    }[weights]
    return table(cells[:, rows], targets[rows], n_values, n_classes, weights)


def tables(
    most_rows=30,
    missing=(0, 0.1, 0.3),
    weights=("equal", "counts", "any", "shares", "huge"),
    classes=(2, 3, 5, 0),
):
    return st.builds(
        random_table,
        st.integers(0, 2**32),
        st.sampled_from(range(4, most_rows)),
        st.sampled_from(classes),
        st.sampled_from(missing),
        st.sampled_from(weights),
    )


def growing_options(pick, dataset):
    """Options that fit a dataset, with `pick` choosing among each list."""
    chosen = {
        "criterion": pick(
            [name for name, row in CRITERIA.items() if row.task == dataset.schema.task]
        ),
        "splits": pick(["subset", "multiway", "one_vs_rest"]),
        "missing": "fractional",
        "max_depth": pick([None, None, None, 1, 3]),
        "min_samples_split": pick([2, 2, 5]),
        "min_samples_leaf": pick([1, 1, 2, 3]),
        "min_impurity": pick([0, 0, 0.3]),
        "min_gain": pick([0, 1e-6, 0.05]),
        "reuse_features": pick([True, True, False]),
        "ties": pick(["first", "last"]),
    }
    return Options(**chosen)


def any_options(pick, dataset):
    chosen, classes = growing_options(pick, dataset).chosen(), dataset.schema.target.values
    if chosen["splits"] != "multiway":
        chosen["missing"] = pick(["surrogate", "fractional"])
    if chosen["criterion"] in ("gain", "gain_ratio"):
        chosen["thresholds"] = pick(["midpoint", "mdl"])
    pruning = [
        {},
        {"prune": "cost_complexity", "cp": pick([0, 0.01, 0.1])},
        {"prune": "cost_complexity", "cp": "cv", "one_se": pick([False, True])},
        {"prune": "reduced_error", "validation_share": 0.25},
    ]
    if classes:
        chosen["class_weight"] = pick([None, None, None, "balanced", {classes[0]: 2.5}])
        chosen["costs"] = pick([None, None, None, {"v1": 4}, {"v0": {"v1": 0.3}, "v1": {"v0": 2}}])
        pruning += [
            {"prune": "collapse"},
            {"prune": "error_based", "confidence": pick([0.25, 0.5])},
            {"prune": "error_based", "subtree_raising": pick([True, False])},
        ]
    chosen["max_leaf_nodes"] = pick([None, None, None, 2, 5])
    chosen["shrinkage"] = pick([0, 0, 7])
    chosen["min_samples_leaf"] = pick([chosen["min_samples_leaf"]] * 5 + [0.12])
    return Options(**chosen, **pick(pruning))


def tuned_options(pick, dataset):
    chosen = any_options(pick, dataset).chosen()
    metrics = [name for name, row in GUIDES.items() if row.task == dataset.schema.task]
    tune = pick(
        [
            {"max_depth": [1, 2, None], "min_samples_leaf": [1, 3]},
            {"max_leaf_nodes": [1, 3, 6, None], "shrinkage": [20, 0]},
            {"min_samples_split": [8, 2], "min_impurity": [0.3, 0], "max_leaf_nodes": [4, 9]},
            {"shrinkage": [5, 0], "ties": ["first", "last"]},
            {"confidence": [0.05, 0.4]} if chosen.get("prune") == "error_based" else {},
            {},
        ]
    )
    for name in tune or ["max_leaf_nodes", "shrinkage"]:
        chosen.pop(name, None)
    tuning = {"tune": tune} if tune else {"algorithm": "compact"}
    return Options(**chosen, **tuning, tune_folds=3, tune_metric=pick([None, *metrics]))


def inner_folds(dataset, options, n_folds):
    """Each fold's training and validation rows, as weights on the rows without their duplicates."""
    threads = ThreadPool(0)
    training = TrainingSet(take_sample(dataset, [options], threads), NO_ROW, threads)
    for number in range(n_folds):
        rows = training.weigh(Options(), np.zeros(1, int), InnerFold(number, n_folds, 0))[0]
        parts = rows["weight"].copy(), rows["validation_weight"].copy()
        yield [replace(training.sample.dataset, weights=part) for part in parts]


@st.composite
def problems(draw, tables, options):
    dataset = draw(tables)
    return dataset, options(lambda choices: draw(st.sampled_from(choices)), dataset)


def quick(n_examples):
    """The same examples in every run."""
    return settings(max_examples=n_examples, derandomize=True, deadline=None, database=None)
