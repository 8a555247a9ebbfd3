"""Property tests for the learner as plain Python, which checks every index.

test_compiling.py runs them in a process of their own, with NUMBA_DISABLE_JIT=1.
"""

import sys

from hypothesis import given

from dtree.learn.explain import explain
from dtree.learn.fit import fit
from dtree.learn.leave_one_out import leave_one_out
from dtree.learn.options import Options
from dtree.learn.stability import leave_one_out_with_stability
from tests.learn.tables import any_options, problems, quick, random_table, tables, tuned_options
from tests.learn.test_leave_one_out import check


@quick(25)
@given(problems(tables(most_rows=14), any_options).filter(lambda problem: problem[1].cp != "cv"))
def test_leave_one_out_equals_refits(problem):
    check(problem, 2)


@quick(6)
@given(problems(tables(most_rows=10), tuned_options))
def test_with_tuning_too(problem):
    check(problem, 1)


def test_explanations_and_stability_need_no_numba():
    dataset, options = random_table(1, 25, 3, 0.1, "equal"), Options(algorithm="id3")
    tree = fit(dataset, options)
    outputs, stability = leave_one_out_with_stability(dataset, options, tree)
    assert (outputs == leave_one_out(dataset, options)).all() and stability
    assert explain(dataset, options, tree, [0])[0].candidates
    assert "numba" not in sys.modules
