"""The largest inputs that are read. Past them, a refusal is kinder than running out of memory."""

from dtree.errors import DtreeError

LIMITS = {
    "bytes": 2_000_000_000,
    "characters in a line": 10_000_000,
    "rows": 10_000_000,
    "columns": 100_000,
    "cells": 200_000_000,
    "classes": 1_000,
}


def check_limit(unit: str, count: int, advice: str = "") -> None:
    if count > LIMITS[unit]:
        raise DtreeError(f"more than the limit of {LIMITS[unit]:,} {unit}{advice}")


def check_shape(rows: int, columns: int) -> None:
    check_limit("rows", rows)
    check_limit("columns", columns)
    check_limit("cells", rows * columns)
