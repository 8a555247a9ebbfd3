"""An algorithm's page on a dataset; and the dataset's page, with its row of the study's report.

`skipped` and `failed` have the reason for each algorithm that has no result.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from dtree.report.inputs import Design, Run, Score, summarise
from dtree.study.results import Files
from dtree.study.saved import SUMMARY, load_prepared, load_run


def algorithm_page(
    prepared: Path,
    name: str,
    algorithm: str,
    design: Design,
    skipped: Mapping[str, str],
    failed: Mapping[str, str] = {},
) -> Files:
    from dtree.report.algorithm import algorithm_page

    run, drawing = _load(prepared.parent / algorithm, skipped, failed)
    return algorithm_page(name, load_prepared(prepared), run, design, drawing)


def page(
    prepared: Path,
    name: str,
    design: Design,
    credit: str | None,
    skipped: Mapping[str, str],
    failed: Mapping[str, str] = {},
) -> Files:
    from dtree.report.dataset import dataset_page

    data = load_prepared(prepared)
    data = replace(data, decisions=replace(data.decisions, credit=credit or data.decisions.credit))
    loaded = [_load(prepared.parent / entry.name, skipped, failed) for entry in design.entries]
    runs, drawings = [run for run, _ in loaded], {run.score.algorithm: svg for run, svg in loaded}
    summary = SUMMARY.dump_json(summarise(name, data, [run.score for run in runs])) + b"\n"
    return {**dataset_page(name, data, runs, design, drawings), "summary.json": summary}


def _load(folder: Path, skipped: Mapping[str, str], failed: Mapping[str, str]) -> tuple[Run, str]:
    if reason := skipped.get(name := folder.name) or failed.get(name):
        return Run(Score(name, "skipped" if name in skipped else "failed", reason)), ""
    run = load_run(folder)
    return run, (folder / "tree.svg").read_text("utf-8") if run.tree else ""
