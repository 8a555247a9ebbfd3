from pathlib import Path

import pytest

from dtree.data.prepare import prepare
from dtree.data.spec import DatasetSpec
from dtree.evaluate.run import evaluate
from dtree.evaluate.settings import Evaluation
from dtree.learn.options import Options
from dtree.report.dataset import dataset_page
from dtree.report.drawing import draw
from dtree.report.inputs import Design, Entry, Run, Score

DATA = Path(__file__).parents[2] / "config" / "data"


@pytest.fixture(scope="session")
def awkward():
    """Names and values that mean something in one of the languages that a report is written in."""
    return [
        *("R&D<5", '6"', "C:\\", "O'Neil", "a|b", "a\\|b", "=1+1", "\\N", "&amp;", "好瓜"),
        *("<script>alert(1)</script>", "</details>", "*a*", "_a_", "a_b", "`a`", "[a](b)", "~~a~~"),
        *("# a", "- a", "1. a", "> a", "$a$", "50%", "{a}", "a^b", "www.a.test", "http://a.test"),
    ]


@pytest.fixture(scope="session")
def page_of():
    """A dataset's files, made as a study makes them. `source` is a path or a textbook's name."""
    from dtree.learn.fit import fit
    from dtree.learn.stability import leave_one_out_with_stability

    def page_of(source, algorithms, evaluation=None, others=(), **keys):
        path = DATA / f"{source}.csv" if isinstance(source, str) else source
        prepared = prepare(DatasetSpec(path=path, **keys))
        dataset, evaluation, runs, drawings = prepared.dataset, evaluation or Evaluation(), [], {}
        for name, settings in algorithms.items():
            options = Options(**settings).for_task(dataset.schema.task)
            tree, outcome = fit(dataset, options), evaluate(dataset, options, evaluation)
            steadiness = leave_one_out_with_stability(dataset, options, tree)[1]
            score = Score(name, measured=outcome.scores, leaves=tree.n_leaves, depth=tree.depth)
            predicted = outcome.predictions["predicted"].tolist()
            runs.append(Run(score, predicted, tree, options, steadiness))
            drawings[name] = draw(tree, dataset, steadiness)["tree.svg"]
        runs += others
        entries = [Entry(run.score.algorithm) for run in runs]
        return dataset_page(path.stem, prepared, runs, Design(entries, evaluation), drawings)

    return page_of
