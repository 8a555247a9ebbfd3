"""Word files and figures, in jobs of their own so that a missing font costs no page."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from dtree.data.prepared import load_prepared
from dtree.report.config import ReportSettings
from dtree.report.inputs import Design, Score, Summary
from dtree.report.loading import load_dataset
from dtree.study.results import Files
from dtree.tree.storage import load_tree


def figures(prepared: Path, tree: Path, paper: ReportSettings) -> Files:
    from dtree.report.paper import tree_figures

    return tree_figures(load_tree(tree), load_prepared(prepared).dataset, paper)


def dataset_paper(
    prepared: Path,
    name: str,
    design: Design,
    credit: str | None,
    paper: ReportSettings,
    unscored: Mapping[str, Score],
) -> Files:
    from dtree.report.dataset import dataset_document
    from dtree.report.paper import paper_files

    data, results, drawings = load_dataset(prepared, design, credit, unscored)
    return paper_files(dataset_document(name, data, results, design, drawings), paper)


def study_paper(summaries: Sequence[Summary], design: Design, paper: ReportSettings) -> Files:
    from dtree.report.paper import paper_files
    from dtree.report.study import study_document

    return paper_files(study_document(summaries, design), paper)
