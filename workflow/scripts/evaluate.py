"""Each row's held-out prediction, the scores, and how stable each split is."""

import io
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from zipfile import Path as Archived
from zipfile import ZipFile, ZipInfo

from dtree.data.prepared import load_prepared
from dtree.errors import DtreeError
from dtree.evaluate.entries import Evaluator
from dtree.evaluate.output_files import load_options, to_files
from dtree.evaluate.resample import Learner
from dtree.evaluate.settings import Evaluation
from dtree.evaluate.shared import Trained
from dtree.export.cards import readable_part
from dtree.learn.options import Options
from dtree.study.results import Files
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
    evaluator = Evaluator(load_prepared(prepared), evaluation, seed, threads, progress)
    if not (tree and options):
        return to_files(evaluator.estimator(learner), False)
    trained = Trained(evaluator.settled(learner), load_options(options), load_tree(tree))
    return to_files(evaluator.trees([trained], stability, readable_part)[0], stability)


def evaluate_grid(
    prepared: Path,
    learners: Mapping[str, Options],
    evaluation: Evaluation,
    seed: int,
    stability: bool,
    threads: int,
) -> Files:
    """What `evaluate` makes, for entries that share descents. If one fails, each is left to it."""
    evaluator = Evaluator(load_prepared(prepared), evaluation, seed, threads, progress)
    with ZipFile(file := io.BytesIO(), "w") as archive, suppress(DtreeError):
        names = [n for n in sorted(learners) if isinstance(evaluator.settled(learners[n]), Options)]
        trained = [evaluator.train(learners[name]) for name in names]
        results = evaluator.trees(trained, stability, readable_part)
        for name, result in zip(names, results, strict=True):
            for file_name, content in to_files(result, stability).items():
                archive.writestr(ZipInfo(f"{name}/{file_name}"), content)
    return {"evaluated.zip": file.getvalue()}
