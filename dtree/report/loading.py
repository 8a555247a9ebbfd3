"""What the pages tell of, read from a study's results."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from dtree.data.prepared import Prepared, load_prepared
from dtree.evaluate.output_files import (
    RESAMPLED,
    STABILITY,
    load_by_node,
    load_options,
    load_predicted,
)
from dtree.evaluate.resample import Resampler
from dtree.evaluate.scores import Scores
from dtree.evaluate.sizes import size_curve
from dtree.report.inputs import Design, Result, Score, Summary, summarise
from dtree.tree.storage import load_tree

SUMMARY = TypeAdapter(Summary)


def load_result(folder: Path, unscored: Mapping[str, Score]) -> tuple[Result, str]:
    """An algorithm's result and its drawing. `unscored` has those that were skipped or failed."""
    if folder.name in unscored:
        return Result(unscored[folder.name]), ""
    scores = Scores.model_validate_json((folder / "scores.json").read_bytes())
    predicted = load_predicted(folder / "predictions.parquet")
    if not (folder / "options.json").exists():
        return Result(Score(folder.name, measured=scores), predicted), ""
    tree, options = load_tree(folder / "tree.json"), load_options(folder / "options.json")
    score = Score(folder.name, measured=scores, leaves=tree.n_leaves, depth=tree.depth)
    stability = load_by_node(STABILITY, folder / "stability.json")
    resampled = load_by_node(RESAMPLED, folder / "resampled.json")
    drawing = (folder / "tree.svg").read_text("utf-8")
    return Result(score, predicted, tree, options, stability, resampled), drawing


def load_dataset(
    prepared: Path, design: Design, credit: str | None, unscored: Mapping[str, Score]
) -> tuple[Prepared, list[Result], dict[str, str]]:
    """What a dataset's page tells of. If no result has a size curve, the recommended gets one."""
    data = load_prepared(prepared)
    data = replace(data, decisions=replace(data.decisions, credit=credit or data.decisions.credit))
    loaded = [load_result(prepared.parent / entry.name, unscored) for entry in design.entries]
    results = [result for result, _ in loaded]
    summary = summarise("", data, [result.score for result in results])
    recommended = summary.recommended(design.metric_on(summary))
    if recommended and not any(result.score.measured.by_size for result in results):
        options = load_options(prepared.parent / recommended.algorithm / "options.json")
        recommended.measured.by_size = size_curve(Resampler.of(data, design.seed), options)
    return data, results, {result.score.algorithm: drawing for result, drawing in loaded if drawing}
