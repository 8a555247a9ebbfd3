"""What preparation decided about a dataset."""

from dtree.data.prepared import TASKS, ColumnSummary, Decisions
from dtree.language import N_, ngettext, tr, translated
from dtree.report.blocks import Block, Bullets, Details, Heading, Table
from dtree.report.wording import listed, note

MOST_COLUMNS = 200
_ROLES = {
    "feature": N_("feature"),
    "target": N_("target"),
    "weight": N_("weight"),
    "group": N_("group"),
    "identifier": N_("identifier"),
    "ignored": N_("ignored"),
}
_KINDS = {"nominal": N_("nominal"), "numeric": N_("numeric"), "date": N_("date")}
_COLUMNS_BY_ROLE = {
    "identifier": N_("Left out as identifiers: {names}"),
    "ignored": N_("Left out on request: {names}"),
    "weight": N_("Row weights: {names}"),
    "group": N_("Groups for the folds: {names}"),
}


def preparation(decisions: Decisions) -> list[Block]:
    columns, dropped = decisions.columns, decisions.rows_without_target
    target = next(column.name for column in columns if column.role == "target")
    facts = [
        tr(
            "Source: {source}, {rows}",
            source=translated(decisions.source),
            rows=ngettext("{n:,} row", "{n:,} rows", decisions.rows_read),
        ),
        tr(
            "Target: {target}, because {target_reason}",
            target=target,
            target_reason=translated(decisions.target_reason),
        ),
        tr(
            "Task: {task}, because {task_reason}",
            task=translated(TASKS[decisions.task]),
            task_reason=translated(decisions.task_reason),
        ),
    ]
    for role, words in _COLUMNS_BY_ROLE.items():
        if names := [column.name for column in columns if column.role == role]:
            facts.append(tr(words, names=listed(names, 20)))
    if dropped:
        rows, numbers = ngettext("{n:,} row", "{n:,} rows", len(dropped)), listed(dropped, 20)
        facts.append(
            tr("Left out for having no target: {rows} (no. {numbers})", rows=rows, numbers=numbers)
        )
    if decisions.test_source:
        facts.append(tr("Test file: {test_source}", test_source=decisions.test_source))
    if missing := [each.n_missing for each in columns if each.role == "feature" and each.n_missing]:
        facts.append(
            tr(
                "Missing values: {missing:,} in {features}",
                missing=sum(missing),
                features=ngettext("{n:,} feature", "{n:,} features", len(missing)),
            )
        )
    else:
        facts.append(tr("Missing values: none"))
    facts += map(translated, decisions.notes)

    shown = sorted(sorted(range(len(columns)), key=lambda at: _plain(columns[at]))[:MOST_COLUMNS])
    table = Table(
        [tr("column"), tr("role"), tr("type"), tr("distinct values"), tr("missing"), tr("note")],
        [
            [
                each.name,
                tr(_ROLES[each.role]),
                tr(_KINDS[each.kind]),
                f"{each.distinct:,}",
                f"{each.n_missing:,}",
                translated(each.note),
            ]
            for each in map(columns.__getitem__, shown)
        ],
        "lllrrl",
    )
    cut = []
    if len(shown) < len(columns):
        cut = [
            note(
                tr(
                    "These are {n_shown}, chosen for a role, a note or missing values.",
                    n_shown=len(shown),
                )
            )
        ]
    return [
        Heading(tr("What preparation decided")),
        Bullets(facts),
        Details(
            tr(
                "The {columns} and their types",
                columns=ngettext("{n:,} column", "{n:,} columns", len(columns)),
            ),
            [table, *cut],
        ),
    ]


def _plain(column: ColumnSummary) -> tuple[bool, ...]:
    return column.role == "feature", not column.note, not column.n_missing
