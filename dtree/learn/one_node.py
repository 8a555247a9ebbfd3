"""The search at one node, with every feature's candidate kept."""

from typing import NamedTuple, cast

import numpy as np

from dtree._numba.arrays import Indices, Mask, Records
from dtree._numba.jit import by_reference, kernel
from dtree.data.schema import Floats
from dtree.learn.encode.codes import ColumnEntry, Row, narrowed
from dtree.learn.explanation import ScoredSplit
from dtree.learn.grow.descent import descend
from dtree.learn.grow.grower import NOT_WANTED, Grower, TreeSet
from dtree.learn.grow.pool import NEXT, NONE, SUMMARIES, make_pool
from dtree.learn.grow.splits import add_split
from dtree.learn.grow.stopping import GOES_ON, Limits, reason_to_stop
from dtree.learn.grow.summaries import FIRST_LISTED
from dtree.learn.grow.visits import GROW, Copying, Descent
from dtree.learn.options import Options
from dtree.learn.parameters import Needs, Parameters
from dtree.learn.split.choice import least_gain
from dtree.learn.training import TrainingSet
from dtree.tree.model import Test


@kernel
def write_candidates(descent: Descent, depth: int, tests: Indices) -> tuple[int, float]:
    """Put each candidate's test in the pool. Returns why the node stops, and the average gain."""
    descent = by_reference(descent)
    parameters, pool, work = descent.parameters, descent.pool, descent.work
    reason, n_active = reason_to_stop(parameters, descent.limits, pool, pool.nodes[0], depth), 0
    if reason != GOES_ON:
        return reason, np.inf
    for feature in range(len(tests)):
        if work.candidates[feature].gain > -np.inf:
            split = add_split(descent, work.candidates[feature], np.uint64(0))
            tests[feature], work.active[n_active] = pool.splits[split].first_test, feature
            n_active += 1
    active = work.active[:n_active]
    return reason, least_gain(parameters, work.candidates, work.picks, active, work.removals[0])


class NodeRows(NamedTuple):
    """The rows that reach a node, what part of each does, and their sorted features' entries."""

    rows: Indices
    parts: Floats
    order: Records[ColumnEntry]

    def narrowed(self, parts: Floats) -> "NodeRows":
        kept = np.flatnonzero(parts > 0)
        return NodeRows(self.rows[kept], parts[kept], narrowed(self.order, len(parts), kept))


class NodeSearch:
    """Searches one node at a time, and holds the last one's candidates."""

    def __init__(
        self,
        training: TrainingSet,
        options: Options,
        grower: Grower,
        parameters: Parameters,
        limits: Limits,
    ) -> None:
        features, none = grower.data.features, np.empty(0, np.intp)
        self.rows, held_out = training.weigh(options, np.zeros(1, np.intp))
        self.rows["validation_weight"] = 0
        sizes = np.full(7, 2 * features["n_codes"][features["nominal"]].sum() + len(features) + 4)
        sizes[SUMMARIES] = FIRST_LISTED + 3 * parameters.n_classes
        self.pool = make_pool(sizes)
        # With no children wanted, the descent ends at its first node.
        settings = parameters._replace(surrogates=False), limits, Needs(explaining=True)
        trees = TreeSet(grower, *settings, self.rows[:0], held_out, self.pool, none, none)
        self.descent = grower.make_descent(
            trees, self.pool, Copying(np.empty(0, np.bool_)), NOT_WANTED, 0
        )
        self.root = grower.root_visit(trees, GROW, grower.order, np.empty(0, np.bool_))
        self.candidates = self.descent.work.candidates[: len(features)]

    def search(self, reaching: NodeRows, depth: int, barred: Mask) -> int:
        """Returns why the node is not searched, or GOES_ON."""
        self.pool.space[NEXT] = 1, 0, 0, 0, 0, 0, 0
        rows = cast("Records[Row]", self.rows.take(reaching.rows))
        rows["weight"] *= reaching.parts
        descend(
            self.descent,
            self.root._replace(depth=depth, rows=rows, order=reaching.order, barred=barred),
        )
        self.tests = np.full(len(barred), NONE)
        reason, self.least_gain = write_candidates(self.descent, depth, self.tests)
        removals = self.descent.work.removals
        self.scaled_weight, self.tie = removals["rest"].item(0), removals["tie"].item(0)
        return reason

    def winner(self) -> Test | None:
        split = self.pool.nodes["split"][0]
        return None if split == NONE else self.test(self.pool.splits["first_test"][split])

    def test(self, index: int) -> Test:
        return Test.from_record(self.pool.tests, index, self.pool.routes)

    def scored(self, feature: int, impurity: float) -> ScoredSplit:
        candidate = self.candidates.item(feature)
        gain = max(candidate[-2] / self.scaled_weight, 0.0)
        information = max(candidate[-1] / self.scaled_weight, 0.0)
        ratio = gain / information if information else 0.0
        return ScoredSplit(
            self.test(self.tests.item(feature)), gain, max(impurity - gain, 0.0), information, ratio
        )
