"""A dataset's source, as the numbers that the learner reads."""

import io

from dtree.errors import DtreeError
from dtree.study.code import checksum
from dtree.study.work import Files, Work


def prepare(work: Work) -> Files:
    from dtree.data.prepare import prepare

    plan, name = work.plan, work.job.dataset
    # The page adds the study's credit, so that a change to it trains nothing again.
    spec = plan.study.datasets[name].model_copy(update={"credit": None})
    if spec.path:
        spec = spec.model_copy(update={"path": plan.folder / spec.path})
    prepared = prepare(spec, plan.study.evaluation.group)
    if spec.path and checksum(spec.path) != plan.checksums[name]:
        raise DtreeError(f"{spec.path.name} changed during the run; run the study again")
    prepared.save(file := io.BytesIO())
    return {"prepared.npz": file.getvalue()}
