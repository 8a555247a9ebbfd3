"""The combinations of values that tuning chooses among, and which of them can share a descent."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from dtree._numba.arrays import Indices, Record, Records
from dtree.data.schema import Task
from dtree.learn.grow.stopping import Limits
from dtree.learn.options import TUNING, Options
from dtree.learn.select.pruners import PRUNERS

# From the simplest tree to the fullest, as are the next.
CP_GRID = (
    *(1, 0.3, 0.1, 0.05, 0.03, 0.02, 0.015, 0.01),
    *(7e-3, 5e-3, 3e-3, 2e-3, 1e-3, 5e-4, 2e-4, 1e-4, 5e-5, 2e-5, 1e-5, 3e-6, 1e-6, 0),
)
SHRINKAGES = (1000, 300, 100, 50, 25, 10, 3, 0)
# Each tree can have its own value of these within one pass over a set of trees.
PER_TREE = ("cp", "max_leaf_nodes", "shrinkage")
NOT_OF_A_TREE = {"algorithm", *TUNING} - {"costs"}


class Combination(Record):
    options: int  # its other options, among the grid's
    cp: float
    max_leaf_nodes: float  # infinity for no limit
    shrinkage: float


def own_choices(options: Options) -> dict[str, Sequence[float]]:
    """What `cp: cv` and `compact` choose among."""
    choices: dict[str, Sequence[float]] = {"cp": CP_GRID} if options.cp == "cv" else {}
    if options.algorithm == "compact" and options.max_leaf_nodes:
        most = options.max_leaf_nodes
        # Every size up to 32, then steps of about a tenth.
        larger = np.geomspace(32, most, int(10 * np.log(max(most / 32, 1))) + 2).round().astype(int)
        choices["max_leaf_nodes"] = sorted(
            {*range(1, min(most, 32) + 1), *larger[larger <= most].tolist()}
        )
    if options.algorithm == "compact" and "shrinkage" not in options.model_fields_set:
        choices["shrinkage"] = SHRINKAGES
    return choices


class Grid:
    """The combinations of some variants of the options, each listed once."""

    def __init__(self, variants: Sequence[Options], task: Task) -> None:
        self.variants = variants
        self.options: list[Options] = []
        # By variant, its combinations, of which the first wins a tie, and their tuned values.
        self.members: list[Indices] = []
        self.params: list[list[dict[str, Any]]] = []
        self._growth_keys: dict[int, str] = {}
        known: dict[str, int] = {}
        rows: dict[tuple[float, ...], int] = {}
        for variant in variants:
            members, self.params = [], [*self.params, []]
            for params, each in variant.untuned():
                options = each.for_task(task)
                key = repr(options.model_dump(exclude={*PER_TREE, *NOT_OF_A_TREE}))
                if known.setdefault(key, len(known)) == len(self.options):
                    self.options.append(options)
                choices = own_choices(options)
                if "max_leaf_nodes" in params:
                    choices.pop("max_leaf_nodes", None)
                fixed = {name: getattr(options, name) for name in PER_TREE}
                for values in product(*choices.values()):
                    own = dict(zip(choices, values, strict=True))
                    cp, max_leaf_nodes, shrinkage = (fixed | own).values()
                    row = known[key], cp, max_leaf_nodes or np.inf, shrinkage
                    members.append(rows.setdefault(row, len(rows)))
                    self.params[-1].append(params | own)
            self.members.append(np.array(members))
        self.combinations = Combination.zeros(len(rows))
        self.combinations[:] = list(rows)

    @property
    def is_plain(self) -> bool:
        """Whether its one tree is used just as it was grown."""
        first = self.options[0]
        is_selected = first.prune != "none" or first.max_leaf_nodes or first.shrinkage
        return len(self.combinations) == 1 and not is_selected

    def descents(self, combinations: Records[Combination]) -> list[list[tuple[Options, Indices]]]:
        """For each descent that some combinations need, their positions by their options."""
        keys = combinations["options"] * 2 + np.isfinite(combinations["max_leaf_nodes"])
        groups, distinct = defaultdict(list), np.flatnonzero(np.bincount(keys)).tolist()
        for key in distinct:
            options = self.options[key // 2]
            if distinct[1:] and key not in self._growth_keys:
                self._growth_keys[key] = growth_key(options, key % 2 == 1)
            groups[self._growth_keys.get(key)].append((options, np.flatnonzero(keys == key)))
        return list(groups.values())


def growth_key(options: Options, limits_leaves: bool) -> str:
    """Equal for options whose trees can all be read from one descent."""
    selecting = {*PER_TREE, *NOT_OF_A_TREE}
    if not PRUNERS[options.prune].sets_rows_aside:
        selecting |= {"prune", "random_state"}
        selecting.update(*(row.options for row in PRUNERS.values()))
    # Best-first growth makes only the nodes that rank among the best under its own limits.
    best_first = limits_leaves and options.prune == "none"
    if not best_first:
        selecting.update(Limits._fields)
    return repr((best_first, options.model_dump(exclude=selecting)))
