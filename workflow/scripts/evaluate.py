"""Each row's held-out prediction, the scores, and how stable each split is."""

from pathlib import Path

from dtree.evaluate import scoring
from dtree.evaluate.bootstrap import resample_splits
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.resample import Learner, Tuned
from dtree.evaluate.settings import Evaluation
from dtree.export.cards import readable_part
from dtree.learn.options import Options
from dtree.study.results import Files
from dtree.study.saved import RESAMPLED, STABILITY, load_options, load_prepared
from dtree.study.workers import progress
from dtree.tree.storage import load_tree


def evaluate(
    prepared: Path,
    learner: Learner,
    evaluation: Evaluation,
    seed: int,
    stability: bool,
    threads: int,
    tree: Path | None = None,
    options: Path | None = None,
) -> Files:
    data = load_prepared(prepared)
    learner = scoring.settled(learner, data.dataset, evaluation, data.positive, data.costs)
    files, left_out = {}, None
    if stability and tree and options and len(data.dataset) > 1:
        from dtree.learn.stability import leave_one_out_with_stability

        chosen, fitted = load_options(options), load_tree(tree)
        outputs, shares = leave_one_out_with_stability(
            data.dataset, chosen, fitted, threads=threads, progress=progress
        )
        drawn = readable_part(fitted)
        resampled = resample_splits(
            data.dataset, chosen, fitted, drawn, groups=data.groups, seed=seed, threads=threads
        )
        files["resampled.json"] = RESAMPLED.dump_json(resampled) + b"\n"
        files["stability.json"] = STABILITY.dump_json(shares) + b"\n"
        # A learner that is tuned by refits chooses again for each row, so these would flatter it.
        left_out = outputs if isinstance(learner, Options) else None

    outcome = scoring.evaluate(
        data.dataset,
        learner,
        evaluation,
        seed=seed,
        groups=data.groups,
        positive=data.positive,
        costs=data.costs,
        test=data.test,
        test_groups=data.test_groups,
        threads=threads,
        progress=progress,
        left_out=left_out,
    )
    if isinstance(learner, Tuned) and not tree:
        learner = scoring.choose(
            data.dataset,
            learner,
            evaluation,
            seed=seed,
            groups=data.groups,
            positive=data.positive,
            costs=data.costs,
            threads=threads,
        )
    if isinstance(learner, Estimator):
        outcome.scores.coefficients = learner.coefficients(
            data.dataset, seed, outcome.scores.positive
        )
    predictions = outcome.predictions.assign(row=data.rows[outcome.predictions["row"]])
    return {
        **files,
        "predictions.parquet": predictions.to_parquet(index=False),
        "scores.json": outcome.scores.model_dump_json() + "\n",
    }
