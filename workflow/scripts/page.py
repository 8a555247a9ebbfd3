"""An algorithm's page on a dataset; and the dataset's page, with its row of the study's report."""

from collections.abc import Mapping
from pathlib import Path

from dtree.language import in_language
from dtree.report.inputs import Design, Entry, summarise
from dtree.study.results import Files
from dtree.study.saved import SUMMARY, load_dataset, load_prepared, load_runs


def algorithm_page(
    prepared: Path,
    name: str,
    algorithm: str,
    design: Design,
    skipped: Mapping[str, str],
    failed: Mapping[str, str] = {},
) -> Files:
    from dtree.report.algorithm import algorithm_page

    [run], drawings = load_runs(prepared.parent, [Entry(algorithm)], skipped, failed)
    with in_language(design.language):
        return algorithm_page(
            name, load_prepared(prepared), run, design, drawings.get(algorithm, "")
        )


def page(
    prepared: Path,
    name: str,
    design: Design,
    credit: str | None,
    skipped: Mapping[str, str],
    failed: Mapping[str, str] = {},
) -> Files:
    from dtree.report.dataset import dataset_page

    data, runs, drawings = load_dataset(prepared, design, credit, skipped, failed)
    summary = SUMMARY.dump_json(summarise(name, data, [run.score for run in runs])) + b"\n"
    with in_language(design.language):
        return {**dataset_page(name, data, runs, design, drawings), "summary.json": summary}
