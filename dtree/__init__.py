"""Decision-tree studies: ID3, C4.5 and CART, exact leave-one-out, and a report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dtree.version import __version__ as __version__

if TYPE_CHECKING:
    from dtree.assessment import assess, leave_one_out
    from dtree.data.reading import read_table
    from dtree.errors import DtreeError
    from dtree.estimators import TreeClassifier, TreeRegressor, load
    from dtree.jackknife import leave_one_out_trees

__all__ = [
    "DtreeError",
    "TreeClassifier",
    "TreeRegressor",
    "assess",
    "leave_one_out",
    "leave_one_out_trees",
    "load",
    "read_table",
]
_HOMES = {
    "DtreeError": "dtree.errors",
    "read_table": "dtree.data.reading",
    "assess": "dtree.assessment",
    "leave_one_out": "dtree.assessment",
    "leave_one_out_trees": "dtree.jackknife",
}


def __getattr__(name: str) -> Any:
    # Names are imported on first use, so that the command line starts at once.
    if name not in __all__:
        raise AttributeError(f"module 'dtree' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES.get(name, "dtree.estimators")), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
