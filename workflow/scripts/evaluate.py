"""Each row's held-out prediction, the scores, and how many leave-one-out trees share each split."""

from dtree.evaluate import run
from dtree.learn.options import Options
from dtree.study.work import STABILITY, Files, Work

MANY_REFITS = 1000


def evaluate(work: Work) -> Files:
    study, prepared = work.plan.study, work.prepared()
    dataset = prepared.dataset
    learner = work.learner(dataset.schema.task)
    if (refits := run.count_refits(learner, study.evaluation, len(dataset))) >= MANY_REFITS:
        work.say(f"{work.job.subject}: starting on {refits:,} refits.")

    files, left_out = {}, None
    if (
        study.stability
        and len(dataset) > 1
        and any(need.stage == "train" for need in work.job.needs)
    ):
        from dtree.learn.stability import leave_one_out_with_stability

        tree, options = work.tree(work.folder)
        outputs, stability = leave_one_out_with_stability(
            dataset, options, tree, threads=work.threads, progress=work.progress
        )
        files["stability.json"] = STABILITY.dump_json(stability) + b"\n"
        # A tuned learner chooses again for each row, so this tree's outputs would flatter it.
        left_out = outputs if isinstance(learner, Options) else None

    outcome = run.evaluate(
        dataset,
        learner,
        study.evaluation,
        seed=study.seed,
        groups=prepared.groups,
        threads=work.threads,
        progress=work.progress,
        left_out=left_out,
    )
    predictions = outcome.predictions.assign(row=prepared.rows[outcome.predictions["row"]])
    return {
        **files,
        "predictions.parquet": predictions.to_parquet(index=False),
        "scores.json": outcome.scores.model_dump_json() + "\n",
    }
