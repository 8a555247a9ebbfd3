"""The jobs that a plan calls for. A job's key changes exactly when its result could."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from dtree.evaluate.estimator import Estimator
from dtree.evaluate.resample import Learner, Tuned, first_candidate
from dtree.evaluate.settings import Evaluation
from dtree.language import in_language
from dtree.learn.options import Options
from dtree.report.inputs import Score
from dtree.study.checksums import digest
from dtree.study.plan import Plan
from dtree.study.results import REPORT, Job


class JobSpec(NamedTuple):
    """`key` is a checksum of the params, the code, and the keys of the jobs that this one needs."""

    params: Mapping[str, object]
    needs: tuple[Job, ...]
    key: str


class Jobs(dict[Job, JobSpec]):
    """Each job after those that it needs. A dataset that cannot be read has none."""

    def __init__(self, plan: Plan) -> None:
        # The design is checksummed once, since every page has all of it.
        self._plan, self._design = plan, {"design": digest(plan.design)}
        self._has_paper = plan.study.report.word or plan.study.report.paper_figures
        pages = [self._add_dataset(name) for name in plan.infos if name not in plan.unreadable]
        study = {"design": plan.design, "unreadable": plan.unreadable}
        self._add(REPORT, pages, **study, provenance=plan.provenance())
        if self._has_paper:
            self._add(Job("study_paper"), pages, **study, paper=plan.study.report)

    def _add_dataset(self, name: str) -> Job:
        plan, info = self._plan, self._plan.infos[name]
        self[prepare := Job("prepare", name)] = JobSpec(plan.source(name)._asdict(), (), info.key)
        with in_language(plan.design.language):
            misfits = {key: each.misfit(info.task) for key, each in plan.learners.items()}
        skipped = {key: Score(key, "skipped", why) for key, why in misfits.items() if why}
        shown, needs = {"name": name, "design": plan.design, "unscored": skipped}, [prepare]
        grids = {} if info.shape.groups else self._add_grids(prepare, skipped)
        for algorithm in plan.learners:
            grid = grids.get(algorithm, [])
            own = [] if algorithm in skipped else self._add_result(prepare, algorithm, grid)
            page = Job("algorithm_page", name, algorithm)
            needs += [*own, self._add(page, [prepare, *own], **shown, algorithm=algorithm)]
        shown["credit"] = plan.study.datasets[name].credit
        if self._has_paper:
            self._add(Job("dataset_paper", name), needs, **shown, paper=plan.study.report)
        return self._add(Job("page", name), needs, **shown)

    def _add_grids(self, prepare: Job, skipped: Container[str]) -> dict[str, list[Job]]:
        """By entry, the job that evaluates it together with others of its grid."""
        jobs: dict[str, list[Job]] = {}
        for name, entries in self._plan.grids.items():
            if learners := {key: entries[key] for key in sorted(entries) if key not in skipped}:
                job = Job("evaluate_grid", prepare.dataset, name)
                self._add(job, [prepare], learners=learners, **self._scoring(min(learners)))
                jobs |= {key: [job] for key in learners}
        return jobs

    def _scoring(self, algorithm: str) -> dict[str, object]:
        study, evaluation = self._plan.study, self._plan.design.evaluation_of(algorithm)
        if not _is_tuned_by_metric(self._plan.learners[algorithm]):
            # Every metric is measured, so the one that ranks matters only to tuning.
            evaluation = evaluation.model_copy(update={"metric": ()})
        return {"evaluation": evaluation, "seed": study.seed, "stability": study.stability}

    def _add_result(self, prepare: Job, algorithm: str, grid: list[Job]) -> list[Job]:
        plan, place = self._plan, (prepare.dataset, algorithm)
        learner = plan.learners[algorithm]
        scoring, evaluate = self._scoring(algorithm) | {"learner": learner}, Job("evaluate", *place)
        if isinstance(first := first_candidate(learner), Estimator):
            scoring |= {"stability": False, "code": plan.code[first.estimator]}
            return [self._add(evaluate, [prepare], **scoring)]
        tuning = {"evaluation": Evaluation(), "seed": 0}
        if _is_tuned_by_metric(learner):
            tuning = {name: scoring[name] for name in tuning}
        train = self._add(Job("train", *place), [prepare], learner=learner, **tuning)
        if plan.study.report.paper_figures:
            self._add(Job("figures", *place), [prepare, train], paper=plan.study.report)
        self._add(evaluate, [prepare, train, *grid], **scoring)
        drawn = [prepare, train, evaluate] if plan.study.stability else [prepare, train]
        render = self._add(Job("render", *place), drawn, language=plan.design.language)
        return [train, evaluate, render]

    def _add(self, job: Job, needs: list[Job], **params: object) -> Job:
        settings = params | self._design if "design" in params else params
        key = digest(job, settings, self._plan.code[job.stage], [self[n].key for n in needs])
        self[job] = JobSpec(params, tuple(needs), key)
        return job


def _is_tuned_by_metric(learner: Learner) -> bool:
    return isinstance(learner, Tuned) or (isinstance(learner, Options) and bool(learner.tune))
