"""Which fold holds each row. The learner plays no part, so every algorithm gets the same folds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree.data.schema import Dataset
from dtree.errors import DtreeError

Groups = NDArray[Any]


def assign_folds(
    dataset: Dataset, n_folds: int, seed: tuple[int, ...], groups: Groups | None = None
) -> NDArray[np.intp]:
    """Each row's fold, stratified by class or by the target's rank. No fold is empty.

    Where there are fewer rows or groups than `n_folds`, each is a fold of its own.
    """
    random = np.random.default_rng(seed)
    if groups is not None:
        return _by_group(dataset, n_folds, random, groups)
    order = random.permutation(len(dataset))
    order = order[dataset.targets[order].argsort(kind="stable")]
    dealt = np.arange(len(dataset)) % n_folds
    if dataset.schema.task == "regression":
        # Without this, distinct targets would be dealt the same way in every repeat.
        rounds = np.arange(len(dataset)) // n_folds
        dealt = dealt[np.lexsort((random.random(len(dataset)), rounds))]
    folds = np.empty(len(dataset), np.intp)
    folds[order] = dealt
    return folds


def _by_group(
    dataset: Dataset, n_folds: int, random: np.random.Generator, groups: Groups
) -> NDArray[np.intp]:
    """Each group in turn joins the fold that has least of the group's classes so far."""
    names, group_of = np.unique(groups, return_inverse=True)
    if len(names) < 2:
        raise DtreeError("grouped folds need at least two groups, and the rows are all of one")
    classifies = dataset.schema.task == "classification"
    strata = dataset.targets.astype(np.intp) if classifies else np.zeros(len(dataset), np.intp)
    counts = np.zeros((len(names), strata.max() + 1))
    np.add.at(counts, (group_of, strata), 1)
    shares = counts / counts.sum(axis=0).clip(1)
    # Large groups go first, while small ones can still even them out; the noise varies the repeats.
    order = np.argsort(-counts.sum(axis=1) * random.uniform(1, 2, len(names)), kind="stable")
    held = np.zeros((min(n_folds, len(names)), shares.shape[1]))
    folds = np.empty(len(names), np.intp)
    for group in order:
        folds[group] = np.lexsort((held.sum(axis=1), (held * shares[group]).sum(axis=1)))[0]
        held[folds[group]] += shares[group]
    return folds[group_of]
