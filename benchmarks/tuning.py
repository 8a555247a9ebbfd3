"""Tuned trees beside scikit-learn's: how accurate they are, and how fast their leave-one-out is."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import BaseEstimator, is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold

from benchmarks import ours, peers
from benchmarks.printing import heading, row, times
from benchmarks.tables import LEAST_ROWS, Table, from_folder, synthetic

FOLDS = KFold(5, shuffle=True, random_state=0)
TUNE = {"max_depth": [2, 3, 4, 6], "min_samples_leaf": [1, 5, 20]}
SIZES = {"max_leaf_nodes": [2, 4, 8, 16, 32, 64, 128, 256, 512, None]}
# Accuracy is not compared on smaller sets, and larger ones are sampled.
LEAST_SCORED_ROWS, MOST_SCORED_ROWS = 100, 5000
MODELS = "`compact` / tuned scikit-learn / forest"


def minus_squared_error(model: BaseEstimator, rows: np.ndarray, targets: np.ndarray) -> float:
    """Of the numbers, or of the probabilities, even where a class was not seen in training."""
    if not is_classifier(model):
        return -float(np.mean((model.predict(rows) - targets) ** 2))
    actual = targets[:, None] == model.classes_
    errors = ((model.predict_proba(rows) - actual) ** 2).sum(axis=1) + ~actual.any(axis=1)
    return -float(errors.mean())


def tuned_by_size(tree: BaseEstimator) -> GridSearchCV:
    return GridSearchCV(tree, SIZES, scoring=minus_squared_error, cv=FOLDS)


def scored_tables(folder: Path) -> Iterator[Table]:
    for table in from_folder(folder):
        if (n_rows := len(table.targets)) >= LEAST_SCORED_ROWS:
            rows = np.random.default_rng(0).permutation(n_rows)[:MOST_SCORED_ROWS]
            yield Table(table.name, table.features.iloc[rows], table.targets.iloc[rows])
    for name in ("breast_cancer", "digits", "wine", "diabetes"):
        features, targets = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
        yield Table(
            f"load_{name}", features, targets if name == "diabetes" else targets.astype("category")
        )


def scores_of(model: BaseEstimator, rows: object, targets: np.ndarray) -> dict[str, float]:
    """AUC is the mean over the classes, each against the rest."""
    if not is_classifier(model):
        return {"R2": r2_score(targets, model.predict(rows))}
    shares = dict(zip(model.classes_, model.predict_proba(rows).T, strict=True))
    unseen = np.zeros(len(targets))
    by_class = [roc_auc_score(targets == k, shares.get(k, unseen)) for k in np.unique(targets)]
    return {"AUC": np.mean(by_class), "accuracy": np.mean(model.predict(rows) == targets)}


def compare(table: Table) -> pd.DataFrame:
    """Mean scores over the folds, with a row for each of MODELS."""
    tree, one_hot, targets = peers.scikit_learn_problem(table)
    compact, search = ours.model_for(table, algorithm="compact"), tuned_by_size(tree)
    forest = (RandomForestClassifier if table.has_classes else RandomForestRegressor)(
        n_jobs=-1, random_state=0
    )
    records = []
    for train, test in FOLDS.split(targets):
        compact.fit(table.features.iloc[train], targets[train])
        theirs = search.fit(one_hot[train], targets[train]).best_estimator_
        forest.fit(one_hot[train], targets[train])
        records += [
            scores_of(compact, table.features.iloc[test], targets[test])
            | {"leaves": compact.tree_.n_leaves},
            scores_of(theirs, one_hot[test], targets[test]) | {"leaves": theirs.get_n_leaves()},
            scores_of(forest, one_hot[test], targets[test]),
        ]
    return pd.DataFrame(records).groupby(np.arange(len(records)) % 3).mean()


def print_scores(name: str, scores: pd.DataFrame) -> None:
    forms = {"AUC": ".3f", "accuracy": ".3f", "R2": ".3f", "leaves": ".0f"}
    columns = scores.reindex(columns=list(forms))
    row(name, *(" / ".join(f"{x:{forms[key]}}" for x in columns[key].dropna()) for key in forms))


def on_accuracy(folder: Path) -> None:
    by_kind = defaultdict(list)
    heading(f"by 5-fold: {MODELS}", "AUC", "accuracy", "R2", "leaves")
    for table in scored_tables(folder):
        print_scores(table.name, scores := compare(table))
        kind = "two-class" if table.targets.nunique() == 2 else "many-class"
        by_kind[kind if table.has_classes else "regression"].append(scores)
    for kind, each in sorted(by_kind.items()):
        print_scores(f"**mean of {len(each)} {kind} sets**", sum(each) / len(each))


def race(
    folder: Path, work: str, search: Callable[[BaseEstimator], GridSearchCV], **options: object
) -> None:
    tables = [table for table in from_folder(folder) if len(table.targets) >= LEAST_ROWS]
    ratios = {}
    heading(f"leave-one-out of {work}", "dtree, s", "n GridSearchCV fits, s", "ratio")
    for table in tables:
        tree, rows, targets = peers.scikit_learn_problem(table)
        peer = len(rows) * peers.seconds(lambda t=tree, x=rows, y=targets: search(t).fit(x, y))
        own = ours.leave_one_out(table, **options)[0]
        ratios[table.name] = peer / own
        row(table.name, f"{own:.3f}", f"{peer:,.0f}", times(peer / own))
    if ratios:
        row("**geometric mean**", "", "", times(geometric_mean(ratios.values())))
        row(f"**worst** ({min(ratios, key=ratios.get)})", "", "", times(min(ratios.values())))


def on_tune(folder: Path) -> None:
    race(folder, "12 combinations", lambda tree: GridSearchCV(tree, TUNE, cv=FOLDS), tune=TUNE)


def on_compact(folder: Path) -> None:
    race(folder, "`compact`", tuned_by_size, algorithm="compact")


def on_run(_: Path) -> None:
    table = synthetic(10_000)
    took, peak = ours.run_on(table)
    heading("`dtree run`, all four algorithms", "s", "peak MB")
    row(table.name, f"{took:.1f}", f"{peak:.0f}")
