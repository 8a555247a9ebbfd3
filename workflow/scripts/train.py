"""The tree of all the rows, and the options that it was grown with."""

from pathlib import Path

from dtree.data.prepared import load_prepared
from dtree.evaluate.entries import Evaluator
from dtree.evaluate.resample import Learner
from dtree.evaluate.settings import Evaluation
from dtree.study.results import Files
from dtree.study.workers import progress
from dtree.tree.storage import to_json


def train(
    prepared: Path, learner: Learner, evaluation: Evaluation, seed: int, threads: int
) -> Files:
    evaluator = Evaluator(load_prepared(prepared), evaluation, seed, threads, progress)
    _, options, tree = evaluator.train(learner)
    return {
        "tree.json": to_json(tree),
        "options.json": options.model_dump_json(exclude_unset=True) + "\n",
    }
