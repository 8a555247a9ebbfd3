"""Reading the files that earlier jobs saved."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from dtree.data.prepared import Prepared
from dtree.evaluate.bootstrap import ResampledSplit
from dtree.evaluate.resample import Resampler
from dtree.evaluate.scores import Scores
from dtree.evaluate.sizes import size_curve
from dtree.learn.explanation import Stability
from dtree.learn.options import Options
from dtree.report.inputs import Design, Entry, Run, Score, Summary, summarise
from dtree.tree.storage import load_tree

STABILITY = TypeAdapter(dict[int, Stability])
RESAMPLED = TypeAdapter(dict[int, ResampledSplit])
SUMMARY = TypeAdapter(Summary)
SMALL_BYTES = 500_000


def load_prepared(path: Path, credit: str | None = None) -> Prepared:
    """A small dataset is kept, since loading it takes as long as the job that wants it."""
    status = path.stat()
    data = Prepared.load(path) if status.st_size > SMALL_BYTES else _kept(path, status.st_mtime_ns)
    return replace(data, decisions=replace(data.decisions, credit=credit)) if credit else data


@lru_cache(maxsize=256)
def _kept(path: Path, _date: int) -> Prepared:
    return Prepared.load(path)


def load_options(path: Path) -> Options:
    return Options.model_validate_json(path.read_bytes())


def load_stability(path: Path | None) -> dict[int, Stability]:
    return STABILITY.validate_json(path.read_bytes()) if path and path.exists() else {}


def load_resampled(path: Path | None) -> dict[int, ResampledSplit]:
    return RESAMPLED.validate_json(path.read_bytes()) if path and path.exists() else {}


def load_runs(
    folder: Path, entries: Iterable[Entry], skipped: Mapping[str, str], failed: Mapping[str, str]
) -> tuple[list[Run], dict[str, str]]:
    """A dataset's results and drawings. The mappings say why an algorithm has none."""
    runs = [
        Run(Score(entry.name, "skipped" if entry.name in skipped else "failed", reason))
        if (reason := skipped.get(entry.name) or failed.get(entry.name))
        else _load_run(folder / entry.name)
        for entry in entries
    ]
    trees = (run.score.algorithm for run in runs if run.tree)
    return runs, {name: (folder / name / "tree.svg").read_text("utf-8") for name in trees}


def load_dataset(
    prepared: Path,
    design: Design,
    credit: str | None,
    skipped: Mapping[str, str],
    failed: Mapping[str, str],
) -> tuple[Prepared, list[Run], dict[str, str]]:
    """What a dataset's page tells of. If no result has a size curve, the recommended gets one."""
    data = load_prepared(prepared, credit)
    runs, drawings = load_runs(prepared.parent, design.entries, skipped, failed)
    summary = summarise("", data, [run.score for run in runs])
    recommended = summary.recommended(design.metric_on(summary))
    if recommended and not any(run.score.measured.by_size for run in runs):
        options = load_options(prepared.parent / recommended.algorithm / "options.json")
        recommended.measured.by_size = size_curve(Resampler.of(data, design.seed), options)
    return data, runs, drawings


def _load_run(folder: Path) -> Run:
    from pyarrow.parquet import ParquetFile

    scores = Scores.model_validate_json((folder / "scores.json").read_bytes())
    with (folder / "predictions.parquet").open("rb") as file:
        predicted = ParquetFile(file).read(["predicted"], use_threads=False)[0].to_pylist()
    if not (folder / "options.json").exists():
        return Run(Score(folder.name, measured=scores), predicted)
    tree, options = load_tree(folder / "tree.json"), load_options(folder / "options.json")
    score = Score(folder.name, measured=scores, leaves=tree.n_leaves, depth=tree.depth)
    stability = load_stability(folder / "stability.json")
    return Run(
        score, predicted, tree, options, stability, load_resampled(folder / "resampled.json")
    )
