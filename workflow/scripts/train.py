"""The tree of all the rows, and the options that it was grown with."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dtree.evaluate.resample import Learner, Resampler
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
    data = load_prepared(prepared)
    whole = replace(Resampler.of(data, seed, threads), progress=progress)
    learner = settled(learner, data.dataset, evaluation, data.positive, data.costs)
    options = choose(whole, learner, evaluation)
    assert isinstance(options, Options)
    return {
        "tree.json": to_json(whole.fit(options, np.arange(len(data.dataset)))),
        "options.json": options.model_dump_json(exclude_unset=True) + "\n",
    }
