"""An algorithm's page on a dataset; and the dataset's page, with its row of the study's report."""

from collections.abc import Mapping
from pathlib import Path

from dtree.data.prepared import load_prepared
from dtree.report.inputs import Design, Score, summarise
from dtree.report.loading import SUMMARY, load_dataset, load_result
from dtree.study.results import Files


def algorithm_page(
    prepared: Path, name: str, algorithm: str, design: Design, unscored: Mapping[str, Score]
) -> Files:
    from dtree.report.algorithm import algorithm_page

    result, drawing = load_result(prepared.parent / algorithm, unscored)
    return algorithm_page(name, load_prepared(prepared), result, design, drawing)


def page(
    prepared: Path, name: str, design: Design, credit: str | None, unscored: Mapping[str, Score]
) -> Files:
    from dtree.report.dataset import dataset_page

    data, results, drawings = load_dataset(prepared, design, credit, unscored)
    summary = SUMMARY.dump_json(summarise(name, data, [result.score for result in results])) + b"\n"
    return {**dataset_page(name, data, results, design, drawings), "summary.json": summary}
