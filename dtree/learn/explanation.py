"""What the learner can say about a node besides its split."""

from dataclasses import dataclass

from dtree.tree.model import Test


@dataclass(frozen=True)
class ScoredSplit:
    """A split of a node's rows, with the figures that a textbook shows for it.

    `gain` is the fall in the criterion's impurity, less any charge for missing values or
    thresholds, and `impurity` what is left in the branches: under Gini, the Gini index.
    """

    test: Test
    gain: float
    impurity: float
    split_information: float
    gain_ratio: float


@dataclass(frozen=True)
class CandidateSplit:
    """One feature's best split at a node, if it has one.

    `remark` says why it has none or cannot win. `each_value` lists every value against the rest,
    under `splits: one_vs_rest`.
    """

    feature: int
    best: ScoredSplit | None
    tied_for_best: bool = False
    remark: str = ""
    each_value: tuple[ScoredSplit, ...] = ()


@dataclass(frozen=True)
class Working:
    """A node's working. `verdict` says why its split won, or why it is a leaf."""

    weight: float
    impurity: float
    candidates: tuple[CandidateSplit, ...]
    verdict: str


@dataclass(frozen=True)
class Stability:
    """The share of leave-one-out trees that make the same splits from the root through a node.

    `alternative` is what those that first differ at this node most often do: another split, or
    None to stop. `alternative_share` is 0 if none differs here. `n_departures` counts those trees,
    and `rows` has the first of the rows that they lack, as positions in the dataset.
    """

    share: float
    alternative: Test | None
    alternative_share: float
    n_departures: int = 0
    rows: tuple[int, ...] = ()
