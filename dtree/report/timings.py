"""How long the jobs took. These files stand apart, so that a repeated study differs in no other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dtree.export.safe_csv import csv_text
from dtree.language import N_, tr
from dtree.report.blocks import Block, Document, Heading, Link, Paragraph, Table, Text
from dtree.report.document import page_files
from dtree.report.inputs import Texts
from dtree.report.wording import UNDEFINED, note

TABLES = {"train": N_("Seconds to fit all rows"), "evaluate": N_("Seconds to evaluate")}


class Timing(NamedTuple):
    dataset: str
    algorithm: str
    stage: str
    seconds: float


def timings_report(timings: Sequence[Timing]) -> Texts:
    blocks = [
        Paragraph(Link("timings.csv", "timings.csv"), "links"),
        note(
            tr(
                "Each is one measurement by the clock, and includes reading the job's files. "
                "Jobs that run side by side slow each other: for a fair race, run the study "
                "afresh on one core. A tree's evaluation includes finding its stability, "
                "unless the study turns that off."
            )
        ),
        *(block for stage in TABLES for block in _table(stage, timings)),
    ]
    rows = [Timing._fields, *((*each[:-1], round(each.seconds, 4)) for each in timings)]
    document = Document(tr("Times"), blocks, [Link(tr("The study"), "report.md")])
    return {**page_files(document, "timings"), "timings.csv": csv_text(rows)}


def _table(stage: str, timings: Sequence[Timing]) -> Iterator[Block]:
    seconds = {(t.dataset, t.algorithm): t.seconds for t in timings if t.stage == stage}
    if not seconds:
        return
    algorithms = list(dict.fromkeys(algorithm for _, algorithm in seconds))
    rows: list[list[Text]] = []
    for dataset in dict.fromkeys(dataset for dataset, _ in seconds):
        times = (seconds.get((dataset, algorithm)) for algorithm in algorithms)
        rows.append([dataset, *(UNDEFINED if t is None else f"{t:,.3f}" for t in times)])
    yield Heading(tr(TABLES[stage]))
    yield Table([tr("dataset"), *algorithms], rows)
