"""A dataset's page, and its row of the study's report."""

from dataclasses import replace

from dtree.evaluate.scores import Scores
from dtree.report.inputs import Run, Score, summarise
from dtree.study.work import SUMMARY, Files, Work


def page(work: Work) -> Files:
    from dtree.report.algorithm import algorithm_page
    from dtree.report.dataset import dataset_page

    name, prepared = work.job.dataset, work.prepared()
    if credit := work.plan.study.datasets[name].credit:
        prepared = replace(prepared, decisions=replace(prepared.decisions, credit=credit))
    runs = {algorithm: _load_run(work, algorithm) for algorithm in work.plan.learners}
    drawings = {
        algorithm: (work.folder / algorithm / "tree.svg").read_text("utf-8")
        for algorithm, run in runs.items()
        if run.tree is not None
    }
    summary = summarise(name, prepared, [run.score for run in runs.values()])
    files = dataset_page(name, prepared, list(runs.values()), work.plan.design, drawings)
    for algorithm, run in runs.items():
        own = algorithm_page(name, prepared, run, work.plan.design, drawings.get(algorithm, ""))
        files |= {f"{algorithm}/{file}": text for file, text in own.items()}
    return {**files, "summary.json": SUMMARY.dump_json(summary) + b"\n"}


def _load_run(work: Work, algorithm: str) -> Run:
    from pyarrow.parquet import ParquetFile

    jobs = [job for job in work.job.needs if job.algorithm == algorithm]
    for record in map(work.results.record, jobs):
        if record.status != "ok":
            return Run(Score(algorithm, record.status, record.reason))

    folder = work.folder / algorithm
    scores = Scores.model_validate_json((folder / "scores.json").read_bytes())
    with (folder / "predictions.parquet").open("rb") as file:
        predicted = ParquetFile(file).read(["predicted"], use_threads=False)[0].to_pylist()
    if all(job.stage != "train" for job in jobs):
        return Run(Score(algorithm, measured=scores), predicted)
    tree, options = work.tree(folder)
    score = Score(algorithm, measured=scores, leaves=tree.n_leaves, depth=tree.depth)
    return Run(score, predicted, tree, options, work.stability(folder))
