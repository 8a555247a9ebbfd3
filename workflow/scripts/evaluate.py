"""Each row's held-out prediction, the scores, and how stable each split is."""

import io
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from zipfile import Path as Archived
from zipfile import ZipFile, ZipInfo

from dtree.data.prepared import Prepared
from dtree.errors import DtreeError
from dtree.evaluate import scoring
from dtree.evaluate.bootstrap import Bootstrap
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.resample import Learner, Resampler, first_candidate
from dtree.evaluate.settings import Evaluation
from dtree.evaluate.shared import Descended, Trained, descend_together
from dtree.export.cards import readable_part
from dtree.learn.fit import fit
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
    grid: Path | None = None,
) -> Files:
    if grid and tree and (done := list(Archived(grid, f"{tree.parent.name}/").iterdir())):
        return {file.name: file.read_bytes() for file in done}
    data = load_prepared(prepared)
    whole = Resampler.of(data, seed, threads)
    learner = scoring.settled(learner, data.dataset, evaluation, data.positive, data.costs)
    if not (tree and options and len(data.dataset) > 1):
        return _score(data, replace(whole, progress=progress), learner, evaluation, Descended())
    trained = Trained(learner, load_options(options), load_tree(tree))
    return _evaluate_trees(data, whole, [trained], evaluation, stability)[0]


def evaluate_grid(
    prepared: Path,
    learners: Mapping[str, Options],
    evaluation: Evaluation,
    seed: int,
    stability: bool,
    threads: int,
) -> Files:
    """What `evaluate` makes, for entries that share descents. If one fails, each is left to it."""
    data, trained = load_prepared(prepared), {}
    with ZipFile(file := io.BytesIO(), "w") as archive, suppress(DtreeError):
        for name, learner in sorted(learners.items()):
            own = scoring.settled(learner, data.dataset, evaluation, data.positive, data.costs)
            if isinstance(own, Options):
                trained[name] = Trained(own, own, fit(data.dataset, own, threads=threads))
        whole = Resampler.of(data, seed, threads)
        results = _evaluate_trees(data, whole, list(trained.values()), evaluation, stability)
        for name, files in zip(trained, results, strict=True):
            for file_name, content in files.items():
                archive.writestr(ZipInfo(f"{name}/{file_name}"), content)
    return {"evaluated.zip": file.getvalue()}


def _evaluate_trees(
    data: Prepared,
    whole: Resampler,
    trained: list[Trained],
    evaluation: Evaluation,
    stability: bool,
) -> list[Files]:
    whole, bootstrap, results = replace(whole, progress=progress), Bootstrap(whole), {}
    descended = descend_together(whole.part(0, 0.5), trained, evaluation, stability)
    # The deepest first, since its resamples may serve the others.
    for turn, at in enumerate(sorted(range(len(trained)), key=lambda at: -trained[at].tree.depth)):
        learner, options, tree = trained[at]
        part = whole.part(0.5, 1).part(turn / len(trained), (turn + 1) / len(trained))
        files = results[at] = _score(data, part, learner, evaluation, descended[at])
        if stability:
            resampled = bootstrap.splits(options, tree, readable_part(tree))
            files["resampled.json"] = RESAMPLED.dump_json(resampled) + b"\n"
            files["stability.json"] = STABILITY.dump_json(descended[at].stability) + b"\n"
    return [results[at] for at in range(len(trained))]


def _score(
    data: Prepared, whole: Resampler, learner: Learner, evaluation: Evaluation, found: Descended
) -> dict[str, str | bytes]:
    outcome = scoring.evaluate(
        data.dataset,
        learner,
        evaluation,
        seed=whole.seed,
        groups=data.groups,
        positive=data.positive,
        costs=data.costs,
        test=data.test,
        test_groups=data.test_groups,
        threads=whole.threads,
        progress=whole.progress,
        left_out=found.left_out,
        left_out_in_blocks=found.in_blocks,
    )
    outcome.scores.by_size = found.by_size
    if isinstance(first_candidate(learner), Estimator):
        chosen = scoring.choose(whole.part(1, 1), learner, evaluation)
        assert isinstance(chosen, Estimator)
        outcome.scores.coefficients = chosen.coefficients(data.dataset, whole.seed, whole.positive)
    predictions = outcome.predictions.assign(row=data.rows[outcome.predictions["row"]])
    return {
        "predictions.parquet": predictions.to_parquet(index=False),
        "scores.json": outcome.scores.model_dump_json() + "\n",
    }
