"""Each row's prediction by the tree that was trained on all the others."""

from collections.abc import Callable

import numpy as np

from dtree.data.schema import Dataset, Floats
from dtree.errors import DtreeError
from dtree.jit import Array
from dtree.learn.descent.harvest import Trees, predict_own_rows
from dtree.learn.fit import fit
from dtree.learn.learner import Learner, LeftOut
from dtree.learn.options import Options
from dtree.learn.sample import alike_without, find_basis, take_sample
from dtree.learn.training import lay_out
from dtree.threads import Crew, Progress
from dtree.tree.predict import predict

# A descent carries at most this many trees, and trees times features, which bounds its memory.
MOST_TREES = 8192
MOST_OFFERS = 2_000_000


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
    outputs = np.empty((len(dataset), len(dataset.schema.target.values) or 1))
    crew = Crew(threads, progress)
    if not weighty.all():
        outputs[~weighty] = predict(fit(dataset, options), dataset.cells[:, ~weighty])
    layout = lay_out(sample.dataset, crew)
    full_basis = find_basis(dataset, options)
    n_done = [0]

    def descend(rows: Array) -> None:
        basis = find_basis(dataset, options, rows[0])
        learner = Learner(sample, layout, basis, options)
        if inspect:
            same_basis = all(
                np.all(own == full) for own, full in zip(basis, full_basis, strict=True)
            )
            learner.rule["whole_trees"] |= learner.data.features["has_gaps"].any() or not same_basis
            learner.rule["own_branches"] = True
        left_out = LeftOut(sample.places[rows], dataset.weights[rows])
        trees = learner.learn(learner.grower(crew.alone()), left_out)
        predictions = np.zeros((len(rows), outputs.shape[1]))
        queries = learner.weigh(left_out)[1]
        predict_own_rows(learner.data, learner.n_classes, trees, queries, predictions)
        outputs[rows] = predictions
        if inspect:
            inspect(trees)
        n_done[0] += len(rows)

    size = min(MOST_TREES, MOST_OFFERS // max(len(dataset.cells), 1) + 1)
    batches = []
    for rows in alike_without(dataset, options, np.flatnonzero(weighty)):
        batches += np.array_split(rows, -(-len(rows) // size))
    crew.share_done = lambda: n_done[0] / len(dataset)
    crew.map(descend, batches)
    return outputs
