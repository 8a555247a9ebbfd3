"""Counts by subtraction, against counting every node's rows."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from dtree.errors import DtreeError
from dtree.learn.fit import fit
from dtree.learn.grow.counts import NO_COUNTS, root_counts
from dtree.learn.leave_one_out import leave_one_out
from dtree.learn.options import Options
from dtree.tree.storage import to_json
from tests.learn.tables import any_options, problems, quick, table


def few_values(seed, n_classes, missing, weights):
    random = np.random.default_rng(seed)
    cells = np.floor(random.random((6, 500)) ** 2 * 4)
    targets = (cells[0] + cells[1] * cells[2] + random.integers(0, 2, 500)) % n_classes
    cells[3:][random.random((3, 500)) < missing] = np.nan
    return table(cells, targets, [4, 0, 4, 0, 4], n_classes, random.choice(weights, 500))


TABLES = st.builds(
    few_values,
    st.integers(0, 2**32),
    st.sampled_from([2, 3]),
    st.sampled_from([0, 0.05]),
    st.sampled_from([(1,), (0, 1, 3), (1, 1, 1, 10**6)]),
)


@quick(60)
@given(problems(TABLES, any_options))
def test_subtraction_changes_nothing(problem):
    try:
        tree, held_out = to_json(fit(*problem)), leave_one_out(*problem)
    except DtreeError:
        reject()
    with patch("dtree.learn.grow.grower.root_counts", return_value=NO_COUNTS):
        assert to_json(fit(*problem)) == tree
        assert leave_one_out(*problem).tobytes() == held_out.tobytes()


@pytest.mark.parametrize(("weights", "are_kept"), [((1, 3), True), ((1, 1.3), False)])
def test_only_whole_weights_are_subtracted(weights, are_kept):
    made = []

    def noted(*arguments):
        made.append(root_counts(*arguments))
        return made[-1]

    with patch("dtree.learn.grow.grower.root_counts", noted):
        fit(dataset := few_values(0, 2, 0, weights), Options())
    assert [counts.sum() for counts in made] == [dataset.weights.sum() * 6 * are_kept]
