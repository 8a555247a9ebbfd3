"""Each row's held-out prediction, and the scores."""

from dtree.evaluate import run
from dtree.study.work import Files, Work

MANY_REFITS = 1000


def evaluate(work: Work) -> Files:
    study, prepared = work.plan.study, work.prepared()
    dataset = prepared.dataset
    learner = work.learner(dataset.schema.task)
    if (refits := run.count_refits(learner, study.evaluation, len(dataset))) >= MANY_REFITS:
        work.say(f"{work.job.subject}: starting on {refits:,} refits.")
    outcome = run.evaluate(
        dataset,
        learner,
        study.evaluation,
        seed=study.seed,
        groups=prepared.groups,
        threads=work.threads,
        progress=work.progress,
    )
    predictions = outcome.predictions.assign(row=prepared.rows[outcome.predictions["row"]])
    return {
        "predictions.parquet": predictions.to_parquet(index=False),
        "scores.json": outcome.scores.model_dump_json() + "\n",
    }
