"""The tree of all the rows, and the options that it was grown with."""

from pathlib import Path

from dtree.evaluate.resample import Learner, Tuned
from dtree.evaluate.scoring import choose, settled
from dtree.evaluate.settings import Evaluation
from dtree.learn.options import Options
from dtree.study.results import Files
from dtree.study.saved import load_prepared
from dtree.study.workers import progress
from dtree.tree.storage import to_json


def train(
    prepared: Path, learner: Learner, evaluation: Evaluation, seed: int, threads: int
) -> Files:
    from dtree.learn.fit import fit

    data = load_prepared(prepared)
    learner = settled(learner, data.dataset, evaluation, data.positive, data.costs)
    if isinstance(learner, Tuned):
        learner = choose(
            data.dataset,
            learner,
            evaluation,
            seed=seed,
            groups=data.groups,
            positive=data.positive,
            costs=data.costs,
            threads=threads,
            progress=progress,
        )
    assert isinstance(learner, Options)
    tree = fit(data.dataset, learner, groups=data.groups, threads=threads, progress=progress)
    return {
        "tree.json": to_json(tree),
        "options.json": learner.model_dump_json(exclude_unset=True) + "\n",
    }
