"""The tree of all the rows, and the options that it was grown with."""

from pathlib import Path

from dtree.evaluate.resample import Learner, Tuned
from dtree.evaluate.scoring import choose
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
    return {
        "tree.json": to_json(fit(data.dataset, learner, threads=threads, progress=progress)),
        "options.json": learner.model_dump_json(exclude_unset=True) + "\n",
    }
