"""Each row's prediction by the tree that was trained on all the others."""

import math
from collections.abc import Callable

import numpy as np

from dtree.data.schema import Dataset, Floats
from dtree.errors import DtreeError
from dtree.jit import Array
from dtree.learn.descent.harvest import Trees, predict_own_rows
from dtree.learn.descent.walk import TREES
from dtree.learn.fit import fit
from dtree.learn.learner import Learner, LeftOut
from dtree.learn.options import Options
from dtree.learn.sample import alike_without, find_basis, sums_are_exact, take_sample
from dtree.learn.training import lay_out
from dtree.threads import Progress, ThreadPool
from dtree.tree.predict import final_nodes, predict

# Each descent repeats the work near the root, so up to the least are never divided among threads.
LEAST_TREES, MOST_TREES = 1200, 50_000
# Trees times features, which bounds a descent's memory.
MOST_OFFERS = 2_000_000
VALUES_PER_OFFER = 2  # listing this many values of a subset takes about an offer's memory
# Trees times classes. To be pruned, each tree adds dozens of nodes that each count every class.
MOST_CLASS_TREES = 300_000
GUIDE_DEPTH = 8
# Subtracting a heavier row would leave too few digits of the rest.
MOST_UNEVEN = 1e8


def left_to_right(dataset: Dataset, options: Options, pool: ThreadPool) -> Floats:
    """Each row's place along the leaves of a shallow tree. Neighbours' trees share the most."""
    shallow = {"max_depth": GUIDE_DEPTH, "prune": "none", "cp": 0, "missing": "fractional"}
    progress = pool.progress and (lambda _: pool.report())
    guide = fit(
        dataset, options.model_copy(update=shallow), threads=pool.threads, progress=progress
    )
    parents, weights = guide.parents.clip(0), guide.nodes["weight"]
    before = weights.cumsum() - weights
    among_siblings = np.append(0, (before - before[guide.nodes["first_child"][parents]])[1:])
    places = among_siblings
    for _ in range(GUIDE_DEPTH):
        places = places[parents] + among_siblings
    return places[final_nodes(guide, dataset.cells)]


def most_trees(dataset: Dataset, options: Options) -> float:
    """As many as one descent can carry in bounded memory."""
    width = len(dataset.cells)
    if options.splits == "subset" or options.missing == "surrogate":
        width += sum(len(column.values) for column in dataset.schema.features) // VALUES_PER_OFFER
    n_classes = 1 if options.prune == "none" else max(len(dataset.schema.target.values), 1)
    return min(MOST_TREES, MOST_OFFERS / width + 1, MOST_CLASS_TREES / n_classes)


def make_batches(dataset: Dataset, options: Options, rows: Array, pool: ThreadPool) -> list[Array]:
    """The rows whose trees descend together."""
    if sums_are_exact(dataset, options):
        n_lanes = min(pool.threads, math.ceil(len(rows) / LEAST_TREES))
        size: float = math.ceil(len(rows) / n_lanes)
    else:
        # Batches could change the last digit of a sum, so they must not depend on the threads.
        # Smaller ones would repeat more work, and larger ones leave threads idle.
        n_lanes, size = 2, (LEAST_TREES * len(rows)) ** 0.5
    size, groups = min(size, most_trees(dataset, options)), alike_without(dataset, options, rows)
    if len(rows) > size:
        places = left_to_right(dataset, options, pool)
        groups = [group[np.argsort(places[group], kind="stable")] for group in groups]
    batches = []
    for group in groups:
        count = n_lanes * math.ceil(len(group) / size / n_lanes) if len(group) > size else 1
        batches += np.array_split(group, count)
    return batches


def leave_one_out(
    dataset: Dataset,
    options: Options,
    *,
    threads: int = 1,
    progress: Progress | None = None,
    inspect: Callable[[Trees], None] | None = None,
) -> Floats:
    """Class shares in the schema's order, or means as one column: exactly what refits give.

    `inspect` is shown the trees of the rows that have weight, a batch at a time. They then lack
    only subtrees that the full tree has too.
    """
    options = options.for_task(dataset.schema.task)
    sample = take_sample(dataset, options)
    weighty = sample.places >= 0
    if weighty.sum() < 2:
        raise DtreeError("leave-one-out needs at least two rows that have weight")
    if dataset.weights.max() > MOST_UNEVEN * np.median(dataset.weights[weighty]):
        raise DtreeError(f"leave-one-out needs weights of at most {MOST_UNEVEN:g} times the median")
    outputs = np.empty((len(dataset), len(dataset.schema.target.values) or 1))
    pool = ThreadPool(threads, progress)
    if not weighty.all():
        outputs[~weighty] = predict(fit(dataset, options), dataset.cells[:, ~weighty])
    layout = lay_out(sample.dataset, pool)
    full_basis = find_basis(dataset, options) if inspect else None
    n_done: dict[int, Callable[[], float]] = {}

    def descend(rows: Array) -> None:
        basis = find_basis(dataset, options, rows[0])
        learner = Learner(sample, layout, basis, options)
        if full_basis:
            same_basis = all(
                np.all(own == full) for own, full in zip(basis, full_basis, strict=True)
            )
            learner.rule["whole_trees"] |= learner.data.features["has_gaps"].any() or not same_basis
            learner.rule["either_side"] = True
        left_out = LeftOut(sample.places[rows], dataset.weights[rows])
        grower = learner.grower(pool.alone())
        n_done[rows[0]] = lambda: min(grower.done[TREES] / learner.n_passes, 0.9 * len(rows))
        trees = learner.learn(grower, left_out)
        predictions = np.zeros((len(rows), outputs.shape[1]))
        predict_own_rows(learner.data, learner.n_classes, trees, predictions)
        outputs[rows] = predictions
        if inspect:
            inspect(trees)
        n_done[rows[0]] = lambda: len(rows)

    batches = make_batches(dataset, options, np.flatnonzero(weighty), pool)
    pool.share_done = lambda: sum(count() for count in list(n_done.values())) / int(weighty.sum())
    pool.map(descend, batches)
    return outputs
