"""What each column is for: the target, a feature, or a key that names rows and says nothing."""

import re
from functools import lru_cache

import numpy as np

from dtree.data import labels
from dtree.data.prepared import Role
from dtree.data.schema import Column, Floats
from dtree.data.spec import DatasetSpec
from dtree.data.table import RawTable, some
from dtree.errors import DtreeError
from dtree.language import Message

TARGET_NAMES = ("class", "target", "label")
FEWEST_ROWS_TO_IDENTIFY = 5
SHARE_DISTINCT_IN_IDENTIFIER = 0.95
MOST_CATEGORIES = 20
SAMPLE = 20_000

# These patterns match a name as `_words` spells it.
_SUBJECT = (
    "patient|subject|participant|respondent|person|individual|customer|client|user|member|student"
    "|employee|household|animal|患者|病人|受试者|客户|用户|姓名"
)
_RECORD = "row|case|record|serial|seq|sample|account|order|invoice|ticket|policy|phone|id"
# Many words end in `id`, so without a space before it, it must follow a thing that has a key.
_KEYED = (
    rf"{_SUBJECT}|{_RECORD}|passenger|family|visit|encounter|admission|study|site|school|hospital"
    r"|store|product|item|object|movie|session|transaction|loan|device|subj"
    r"|\b(pat|pt|cust|emp|resp|hh|[cfps])"
)
_ROW_NUMBER = re.compile(r"(unnamed|level) \d+|row ?names?|row|index|idx|obs|no|nr|s ?no?|#|1")
# R's read.csv and fread give these names to row labels that have none.
_R_ROW_LABELS = ("X", "X.1", "V1")
_KEY = re.compile(
    rf"\b(id|u?uid|guid|mrn|seqn)\b|({_SUBJECT}|{_RECORD}) ?(code|key|no|nr|num|number)\b"
    rf"|({_KEYED}|[^a-z])id$"
    r"|(?<![信型符])[号號]$|编码$|編碼$"
)
_REMARKS = re.compile("remarks?|comments?|notes|备注|備註|说明|說明")
_STEPS = re.compile(r"\b(age|year|month|week|day|hour|time|score|dose)s?\b|年|月|天|龄")


@lru_cache
def _words(name: str) -> str:
    """`CustomerID`, `customer_id` and `Customer ID` are all `customer id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\0-\x7f])(?=I[Dd])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#$", spaced.lower()))


def assign_roles(table: RawTable, spec: DatasetSpec) -> tuple[dict[int, Role], int, str]:
    """The columns that the study keeps from being features, the target's place, and its reason."""
    roles: dict[int, Role] = {table.find(name, "ignore"): "ignored" for name in spec.ignore}
    roles |= {table.find(name, "features"): "feature" for name in spec.features}
    named: dict[Role, str | None] = {
        "group": spec.group,
        "weight": spec.weight,
        "target": spec.target,
    }
    for role, name in named.items():
        if name is not None:
            place = table.find(name, role)
            if place in roles and (role, roles[place]) != ("group", "ignored"):
                raise DtreeError(f"column {name!r} cannot be both {roles[place]} and {role}")
            roles[place] = role
    free = [place for place in range(len(table.names)) if place not in roles]
    if spec.target is None:
        target, reason = _likely_target(table, free)
    else:
        target, reason = table.find(spec.target, "target"), Message("it is named as the target")
    if spec.features:
        roles |= dict.fromkeys(free, "ignored")
    roles[target] = "target"
    return {place: role for place, role in roles.items() if role != "feature"}, target, reason


def _likely_target(table: RawTable, free: list[int]) -> tuple[int, str]:
    if not free:
        raise DtreeError("no column is left to be the target")
    if table.target in free:
        return table.target, Message("the file says so")
    named = [place for place in free if table.names[place].lower() in TARGET_NAMES]
    if len(named) == 1:
        return named[0], Message("its name says so")
    last = free[-1]
    if named and last not in named:
        raise DtreeError(
            f"any of {some([table.names[p] for p in named])} may be the target; set target"
        )
    name = _words(table.names[last])
    if _REMARKS.fullmatch(name) or _KEY.search(name):
        doubt = "is named like remarks or a key"
    elif 2 * table.columns[last].null_count > len(table):
        doubt = "is mostly empty"
    else:
        return last, Message("it is the last column")
    raise DtreeError(
        f"the last column, {table.names[last]!r}, {doubt}; "
        "name the column to predict with --target, or target in a study"
    )


def is_named_as_key(table: RawTable, place: int) -> bool:
    name = _words(table.names[place])
    return (place == 0 and table.row_labels) or bool(
        _KEY.search(name) or re.fullmatch(_SUBJECT, name)
    )


def why_identifier(
    table: RawTable, place: int, column: Column, cells: Floats, distinct: int
) -> str:
    """Why a column names rows or subjects, or nothing if it may be a feature."""
    name, nominal = _words(column.name), column.kind == "nominal"
    many = distinct > min(MOST_CATEGORIES, len(cells) / 2)
    if column.kind == "date" or column.notation.unit or not (many or nominal):
        return ""
    key = "numeric" if labels.are_numbers(column.values) else "nominal"
    if many and place == 0 and table.row_labels:
        return Message(
            "it has no name, like the row labels of R and pandas; {key} would keep it", key=key
        )
    if nominal:
        n_filled = np.count_nonzero(~np.isnan(cells))
        if distinct >= max(FEWEST_ROWS_TO_IDENTIFY, SHARE_DISTINCT_IN_IDENTIFIER * n_filled):
            return Message("nearly every row has its own value; {key} would keep it", key=key)
    elif not _are_whole(cells):
        return ""
    elif _counts_rows(place, name, cells, distinct, len(table)) or _is_subset(column, cells):
        return Message("it counts the rows; {key} would keep it", key=key)
    is_row_number = _ROW_NUMBER.fullmatch(name) and distinct >= 0.8 * len(cells)
    return (
        Message("it is named like a key; {key} would keep it", key=key)
        if is_row_number or (many and is_named_as_key(table, place))
        else ""
    )


def _are_whole(cells: Floats) -> bool:
    return not (cells[0] % 1 > 0 or (np.floor(cells) < cells).any())


def _counts_rows(place: int, name: str, cells: Floats, distinct: int, rows_read: int) -> bool:
    if distinct < max(FEWEST_ROWS_TO_IDENTIFY, SHARE_DISTINCT_IN_IDENTIFIER * len(cells)):
        return False
    low, high = np.nanmin(cells), np.nanmax(cells)
    # Rows without a target leave holes in the count.
    if place == 0 and distinct == len(cells) and low >= 0 and high <= rows_read:
        return bool(high - low < rows_read)
    # Measurements as crowded as these would often be equal. Only a count or a calendar never is.
    step = (high - low + 1) / len(cells)
    expected_ties, starts_at_one = len(cells) / (2 * step), low <= 5 * step
    crowded = expected_ties >= max(20 if starts_at_one else 50, 10 * (len(cells) - distinct))
    in_order = place == 0 or not (np.diff(cells) < 0).any()
    return bool(crowded and in_order and low >= 0 and not _is_calendar(name, cells))


def _is_subset(column: Column, cells: Floats) -> bool:
    """Whether these are the row numbers that a filter in R left, however few of them."""
    if column.name not in _R_ROW_LABELS or len(cells) <= MOST_CATEGORIES:
        return False
    steps = np.diff(cells)
    return bool(cells[0] > 0 and 0 < steps.min() < steps.max())


def _is_calendar(name: str, cells: Floats) -> bool:
    return bool(_STEPS.search(name) or 1500 <= np.nanmin(cells) <= np.nanmax(cells) <= 2100)


def subject_note(column: Column, distinct: int, n_rows: int) -> str:
    """A warning about a column that is named like a subject's key, and whose values repeat."""
    name = _words(column.name)
    is_subject = re.fullmatch(f"({_SUBJECT}) ?(id|name|code|no|nr|num|number|编号)?|id", name)
    is_key = is_subject or (_KEY.search(name) and distinct > MOST_CATEGORIES)
    if not (is_key and FEWEST_ROWS_TO_IDENTIFY <= distinct <= 0.9 * n_rows):
        return ""
    return Message(
        "{column} has {distinct:,} values in {n_rows:,} rows. If rows that share one "
        "are of one subject, scores are too good until you set group: {column}.",
        column=column.name,
        distinct=distinct,
        n_rows=n_rows,
    )


def leak_note(column: Column, cells: Floats, distinct: int, target: Column, outputs: Floats) -> str:
    """A warning about a feature that looks like a key, and nearly decides the target alone.

    It does so if rows that are neighbours by it differ a tenth as much as any two rows do.
    """
    nominal = column.kind == "nominal"
    if distinct <= (MOST_CATEGORIES if nominal else max(MOST_CATEGORIES, 0.9 * len(cells))):
        return ""
    if column.kind == "date" or column.notation.unit or not _are_whole(cells):
        return ""
    # A measurement may well decide a number, but then the file is seldom sorted by it.
    unsorted = target.kind != "nominal" and (np.diff(cells) < 0).any()
    if not nominal and (unsorted or _is_calendar(_words(column.name), cells)):
        return ""
    # Shuffled, since the file may be sorted by the target.
    known = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(cells[:SAMPLE])))
    order = known[np.argsort(cells[known], kind="stable")]
    ordered = outputs[order]
    steps = np.diff(ordered)[np.diff(cells[order]) == 0] if nominal else np.diff(ordered)
    if len(steps) < MOST_CATEGORIES:
        return ""
    if target.kind == "nominal":
        shares = np.bincount(ordered.astype(np.intp)) / len(ordered)
        near, apart = np.mean(steps != 0), 1 - (shares**2).sum()
    else:
        near, apart = np.mean(steps**2), 2 * ordered.var()
    if near >= apart / 10:
        return ""
    advice = Message("name it under group") if nominal else Message("list it under ignore")
    return Message(
        "{column} nearly decides {target} alone, and looks like a key. If it is one, {advice}.",
        column=column.name,
        target=target.name,
        advice=advice,
    )
