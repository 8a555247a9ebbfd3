"""What preparation decided about a dataset."""

from dtree.data.prepared import ColumnSummary, Decisions
from dtree.export.typeset import counted
from dtree.report.blocks import Block, Bullets, Fold, Heading, Table
from dtree.report.wording import listed, note

MOST_COLUMNS = 200
_ROLES = {
    "identifier": "Left out as identifiers",
    "ignored": "Left out on request",
    "weight": "Row weights",
    "group": "Groups for the folds",
}


def preparation(decisions: Decisions) -> list[Block]:
    columns, dropped = decisions.columns, decisions.rows_without_target
    target = next(column.name for column in columns if column.role == "target")
    facts = [
        f"Source: {decisions.source}, {counted(decisions.rows_read, 'row')}",
        f"Target: {target}, because {decisions.target_reason}",
        f"Task: {decisions.task}, because {decisions.task_reason}",
    ]
    for role, words in _ROLES.items():
        if names := [column.name for column in columns if column.role == role]:
            facts.append(f"{words}: {listed(names, 20)}")
    if dropped:
        rows = f"{counted(len(dropped), 'row')} (no. {listed(dropped, 20)})"
        facts.append(f"Left out for having no target: {rows}")
    if decisions.test_source:
        facts.append(f"Test file: {decisions.test_source}")
    if missing := [each.n_missing for each in columns if each.role == "feature" and each.n_missing]:
        facts.append(f"Missing values: {sum(missing):,} in {counted(len(missing), 'feature')}")
    else:
        facts.append("Missing values: none")
    facts += decisions.notes

    shown = sorted(sorted(range(len(columns)), key=lambda at: _plain(columns[at]))[:MOST_COLUMNS])
    table = Table(
        ["column", "role", "type", "distinct values", "missing", "note"],
        [
            [
                each.name,
                each.role,
                each.kind,
                f"{each.distinct:,}",
                f"{each.n_missing:,}",
                each.note,
            ]
            for each in map(columns.__getitem__, shown)
        ],
        "lllrrl",
    )
    cut = []
    if len(shown) < len(columns):
        cut = [note(f"These are {len(shown)}, chosen for a role, a note or missing values.")]
    return [
        Heading("What preparation decided"),
        Bullets(facts),
        Fold(f"The {counted(len(columns), 'column')} and their types", [table, *cut]),
    ]


def _plain(column: ColumnSummary) -> tuple[bool, ...]:
    return column.role == "feature", not column.note, not column.n_missing
