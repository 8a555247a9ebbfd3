"""The jobs that a plan calls for. A job's key changes exactly when its result could."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dtree.evaluate.foreign import Foreign
from dtree.evaluate.resample import Learner, Tuned
from dtree.study.code import digest
from dtree.study.model import first_candidate
from dtree.study.plan import Plan


@dataclass(frozen=True, eq=False)
class Job:
    """A job fails or is skipped along with its `source`. It reports on whatever else it `needs`."""

    stage: str
    dataset: str
    algorithm: str
    key: str
    needs: tuple["Job", ...]

    @property
    def source(self) -> "Job | None":
        return self.needs[0] if self.dataset and self.needs else None

    @property
    def subject(self) -> str:
        return " / ".join(filter(None, (self.dataset, self.algorithm))) or "study"

    @property
    def folder(self) -> Path:
        """Where its files go, within the results."""
        return Path("datasets", self.dataset, self.algorithm) if self.dataset else Path()

    @cached_property
    def name(self) -> str:
        """Safe as a wildcard and on a cluster's command line, whatever the study's names are."""
        words = re.findall(r"[A-Za-z0-9_]+", self.subject[:80])
        return "-".join([*words, digest(self.dataset, self.algorithm)[:12]])


def list_jobs(plan: Plan) -> list[Job]:
    """Every job after those that it needs, and the report last."""
    jobs = [job for dataset in plan.study.datasets for job in _dataset_jobs(plan, dataset)]
    return [*jobs, _job(plan, "report", "", "", plan.provenance(), *jobs)]


def _dataset_jobs(plan: Plan, dataset: str) -> Iterator[Job]:
    study = plan.study
    spec = study.datasets[dataset]
    reading = spec.model_dump(mode="json", exclude={"credit"}) | {
        "path": spec.path and spec.path.name
    }
    settings = [reading, plan.checksums.get(dataset), study.evaluation.group, plan.versions]
    jobs = [prepare := _job(plan, "prepare", dataset, "", settings)]

    seed = study.seed if study.evaluation.method == "k_fold" else None
    folds = [study.evaluation.model_dump(exclude={"metric"}), seed]
    for algorithm, learner in plan.learners.items():
        cell, described = (dataset, algorithm), _describe(plan, learner)
        if isinstance(first_candidate(learner), Foreign):
            jobs.append(_job(plan, "evaluate", *cell, [described, folds], prepare))
            continue
        train = _job(plan, "train", *cell, described, prepare)
        # Evaluation also finds the tree's stability, which the drawing shows.
        evaluate = _job(plan, "evaluate", *cell, [folds, study.stability], train)
        render = _job(plan, "render", *cell, None, evaluate if study.stability else train)
        jobs += [train, evaluate, render]

    design = [repr(plan.design.entries), study.evaluation.model_dump(), study.seed]
    yield from jobs
    yield _job(plan, "page", dataset, "", [design, spec.credit], *jobs)


def _describe(plan: Plan, learner: Learner) -> object:
    if isinstance(learner, Tuned):
        candidates = [_describe(plan, candidate) for candidate in learner.candidates]
        return [candidates, learner.folds, plan.study.evaluation.metric, plan.study.seed]
    if isinstance(learner, Foreign):
        return [learner.estimator, learner.params, plan.code[learner.estimator], plan.study.seed]
    return [learner.model_dump(mode="json"), learner.misfit("regression")]


def _job(
    plan: Plan, stage: str, dataset: str, algorithm: str, settings: object, *needs: Job
) -> Job:
    key = digest(dataset, algorithm, settings, plan.code[stage], [need.key for need in needs])
    return Job(stage, dataset, algorithm, key, needs)
