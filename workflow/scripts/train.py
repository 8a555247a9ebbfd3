"""The tree of all the rows, and the options that it was grown with."""

from dtree.evaluate.resample import Tuned
from dtree.evaluate.run import choose
from dtree.learn.options import Options
from dtree.study.work import Files, Work
from dtree.tree.storage import to_json


def train(work: Work) -> Files:
    from dtree.learn.fit import fit

    study, prepared = work.plan.study, work.prepared()
    options = work.learner(prepared.dataset.schema.task)
    if isinstance(options, Tuned):
        options = choose(
            prepared.dataset,
            options,
            study.evaluation,
            seed=study.seed,
            groups=prepared.groups,
            threads=work.threads,
            progress=work.progress,
        )
    assert isinstance(options, Options)
    tree = fit(prepared.dataset, options, threads=work.threads, progress=work.progress)
    return {
        "tree.json": to_json(tree),
        "options.json": options.model_dump_json(exclude_unset=True) + "\n",
    }
