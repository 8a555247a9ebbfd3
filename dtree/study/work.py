"""What a stage's script is handed: its job, and the files of the jobs before it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from dtree.data.prepared import Prepared
from dtree.data.schema import Task
from dtree.evaluate.resample import Learner
from dtree.learn.explanation import Stability
from dtree.learn.options import Options
from dtree.report.inputs import Score, Summary
from dtree.study.jobs import Job
from dtree.study.plan import Plan
from dtree.study.results import Files as Files
from dtree.study.results import Results
from dtree.tree.model import Tree
from dtree.tree.storage import load_tree

STABILITY = TypeAdapter(dict[int, Stability])
SUMMARY = TypeAdapter(Summary)
SMALL_BYTES = 500_000


class Skipped(Exception):
    """The algorithm does not fit the dataset's task."""


@dataclass(frozen=True)
class Work:
    plan: Plan
    results: Results
    job: Job
    threads: int
    progress: Callable[[float], None]
    say: Callable[[str], None]

    @property
    def folder(self) -> Path:
        return self.results.folder / self.job.folder

    def prepared(self) -> Prepared:
        path = self.results.folder / "datasets" / self.job.dataset / "prepared.npz"
        if path.stat().st_size > SMALL_BYTES:
            return Prepared.load(path)
        first = self.job
        while first.source:
            first = first.source
        return _load_small(path.absolute(), first.key)

    def learner(self, task: Task) -> Learner:
        learner = self.plan.learners[self.job.algorithm]
        if reason := learner.misfit(task):
            raise Skipped(reason)
        return learner

    def tree(self, folder: Path) -> tuple[Tree, Options]:
        options = Options.model_validate_json((folder / "options.json").read_bytes())
        return load_tree(folder / "tree.json"), options

    def stability(self, folder: Path) -> dict[int, Stability]:
        if not self.plan.study.stability:
            return {}
        return STABILITY.validate_json((folder / "stability.json").read_bytes())


@lru_cache(maxsize=256)
def _load_small(path: Path, _key: str) -> Prepared:
    """Loading a small dataset takes about as long as the job that wants it."""
    return Prepared.load(path)


def summaries(plan: Plan, results: Results, report: Job) -> list[Summary]:
    """Each dataset's scores, as its page left them, or the reason why it has no page."""

    def summary(page: Job) -> Summary:
        record = results.record(page)
        if record.status == "ok":
            saved = results.folder / page.folder / "summary.json"
            return SUMMARY.validate_json(saved.read_bytes())
        scores = [Score(algorithm, "failed", record.reason) for algorithm in plan.learners]
        return Summary(page.dataset, scores, failure=record.reason)

    return [summary(job) for job in report.needs if job.stage == "page"]
