"""Where an algorithm went wrong on held-out rows: by class, and row by row."""

from collections.abc import Sequence

import numpy as np

from dtree.data.prepared import Prepared
from dtree.data.schema import Column, Floats, Value
from dtree.evaluate.scores import Scores
from dtree.export.cards import outcomes_at
from dtree.export.paths import path_finder
from dtree.export.phrases import number_label, weight_label
from dtree.export.typeset import width
from dtree.language import ngettext, tr
from dtree.report.blocks import Block, ConfusionCount, Details, NodeLink, Table, Text
from dtree.report.shortening import Shortener
from dtree.report.wording import UNDEFINED, amount, note
from dtree.tree.model import Tree
from dtree.tree.predict import final_nodes

MOST_CLASSES, MOST_ROWS, MOST_CLASS_ROWS = 30, 25, 300
HEADER_EMS = 45


def confusion(target: Column, scores: Scores, repeats: int) -> list[Block]:
    """The confusion matrix with each class's scores; of many classes, the commonest confusions."""
    matrix, names = np.array(scores.confusion), [str(value) for value in target.values]
    present = np.flatnonzero(matrix.sum(axis=0) + matrix.sum(axis=1)).tolist()
    rates = [
        [UNDEFINED if rate is None else f"{rate:.3f}" for rate in (c.recall, c.precision, c.f1)]
        for c in scores.classes
    ]
    titles = [tr("recall"), tr("precision"), "F1"]
    averaged = (
        [note(tr("Counts are means over {repeats} repeats.", repeats=repeats))]
        if repeats > 1
        else []
    )
    if len(present) <= MOST_CLASSES:
        down = across = [names[at] for at in present]
        if sum(map(width, across)) > HEADER_EMS:
            across = [f"({number})" for number in range(1, len(present) + 1)]
            down = [f"{number} {name}" for number, name in zip(across, down, strict=True)]
        rows = [
            [name, *_counts(matrix[at], at, present), *rates[at]]
            for name, at in zip(down, present, strict=True)
        ]
        return [Table([tr("actual ↓ predicted →"), *across, *titles], rows), *averaged]

    np.fill_diagonal(matrix, 0)
    actual, predicted = matrix.nonzero()
    commonest = np.argsort(-matrix[actual, predicted], kind="stable")[:10]
    pairs = [
        [names[a], names[p], weight_label(float(matrix[a, p]))]
        for a, p in zip(actual[commonest], predicted[commonest], strict=True)
    ]
    largest = sorted(present, key=lambda at: -scores.classes[at].weight)[:MOST_CLASS_ROWS]
    classes = [[names[at], weight_label(scores.classes[at].weight), *rates[at]] for at in largest]
    cut = [note(tr("These are the {n_largest:,} largest classes.", n_largest=len(largest)))] * (
        len(largest) < len(present)
    )
    return [
        Table([tr("actual"), tr("predicted"), "n"], pairs, "llr"),
        note(
            tr(
                "The commonest confusions: {n_present:,} classes are too many for a matrix.",
                n_present=len(present),
            )
        ),
        *averaged,
        Details(tr("Each class's scores"), [Table([tr("class"), "n", *titles], classes), *cut]),
    ]


def _counts(row: Floats, actual: int, present: Sequence[int]) -> list[Text]:
    counts, total = row.tolist(), float(row.sum())
    none = "0" if len(present) <= 5 else "·"
    return [
        ConfusionCount(weight_label(counts[at]), counts[at] / total, at == actual)
        if counts[at]
        else none
        for at in present
    ]


def wrong_rows(prepared: Prepared, predicted: Sequence[Value], tree: Tree | None) -> list[Block]:
    """The misclassified rows, or in regression those with the largest errors."""
    dataset, target = prepared.dataset, prepared.dataset.schema.target
    first_repeat = predicted[: len(dataset)]
    rows: list[list[Text]]
    if target.kind == "nominal":
        actual = np.array(target.values, object)[dataset.targets.astype(np.intp)]
        wrong = np.flatnonzero(actual != np.array(first_repeat, object))
        # Spread over the file, which is often sorted by class.
        shown = wrong[np.linspace(0, len(wrong) - 1, min(len(wrong), MOST_ROWS)).astype(np.intp)]
        rows = [[str(actual[row]), str(first_repeat[row])] for row in shown]
        title, sides = (
            ngettext("{n:,} misclassified row", "{n:,} misclassified rows", len(wrong)),
            "rll",
        )
        cut = tr(
            "These {n_shown:,} are evenly spaced among them. predictions.parquet has all.",
            n_shown=len(shown),
        )
        notes = [note(cut)] if len(shown) < len(wrong) else []
    else:
        errors = np.array(first_repeat, np.float64) - dataset.targets
        shown = np.argsort(-abs(errors), kind="stable")[: min(MOST_ROWS, np.count_nonzero(errors))]
        rows = [[number_label(dataset.targets[row]), amount(errors[row])] for row in shown]
        title, sides, notes = tr("The largest errors"), "rrr", []
    if not rows:
        return []
    header = [
        tr("row"),
        tr("actual"),
        tr("predicted") if target.kind == "nominal" else tr("predicted − actual"),
    ]
    rows = [[str(number), *row] for number, row in zip(prepared.rows[shown], rows, strict=True)]
    if tree:
        cells = dataset.cells[:, shown]
        ends = final_nodes(tree, cells)
        paths = path_finder(Shortener(dataset).tree(tree, ends.tolist()))(cells, ends)
        outcomes = outcomes_at(tree, ends.tolist())
        header += [tr("path in the tree above"), tr("its leaf")]
        for row, end, path in zip(rows, ends, paths, strict=True):
            outcome = UNDEFINED if tree.nodes["n_children"][end] else outcomes[end]
            row += [NodeLink(path or tr("all rows"), int(end)), outcome]
        notes.append(
            note(
                tr(
                    "Each prediction came from a tree that had not seen the row. The tree above "
                    "has seen it, and so may do better."
                )
            )
        )
    if len(predicted) > len(dataset):
        notes.append(note(tr("These are the predictions in the first repeat.")))
    return [Details(title, [Table(header, rows, sides + "l"), *notes])]
