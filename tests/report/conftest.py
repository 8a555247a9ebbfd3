from pathlib import Path

import pytest

from dtree.data.prepare import prepare
from dtree.data.spec import DatasetSpec
from dtree.evaluate.bootstrap import Bootstrap
from dtree.evaluate.resample import Resampler
from dtree.evaluate.scoring import evaluate
from dtree.evaluate.settings import Evaluation
from dtree.export.cards import readable_part
from dtree.learn.options import Options
from dtree.report.algorithm import algorithm_page
from dtree.report.dataset import dataset_page
from dtree.report.drawing import draw
from dtree.report.inputs import Design, Entry, Result, Score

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
def study_of():
    """What a dataset's page is made from. `source` is a path or a textbook's name."""
    from dtree.learn.fit import fit
    from dtree.learn.stability import leave_one_out_with_stability

    def study_of(source, algorithms, evaluation=None, others=(), **keys):
        path = DATA / f"{source}.csv" if isinstance(source, str) else source
        prepared = prepare(DatasetSpec(path=path, **keys))
        dataset, evaluation = prepared.dataset, evaluation or Evaluation()
        results, drawings = [], {}
        extras = {key: getattr(prepared, key) for key in ("positive", "costs", "test", "groups")}
        for name, settings in algorithms.items():
            options = Options(**settings).for_task(dataset.schema.task)
            tree, outcome = fit(dataset, options), evaluate(dataset, options, evaluation, **extras)
            steadiness = leave_one_out_with_stability(dataset, options, tree)[1]
            score = Score(name, measured=outcome.scores, leaves=tree.n_leaves, depth=tree.depth)
            predicted = outcome.predictions["predicted"].tolist()
            resampled = Bootstrap(Resampler(dataset)).splits(options, tree, readable_part(tree))
            results.append(Result(score, predicted, tree, options, steadiness, resampled))
            drawings[name] = draw(tree, dataset, resampled)["tree.svg"]
        results += others
        entries = [
            Entry(name, {"algorithm": "cart"} | algorithms[name])
            if name in algorithms
            else Entry(name, {"estimator": "models.Model"})
            for name in (result.score.algorithm for result in results)
        ]
        return path.stem, prepared, results, Design(entries, evaluation), drawings

    return study_of


@pytest.fixture(scope="session")
def page_of(study_of):
    """The pages of a dataset and of its algorithms, by their paths from the dataset's folder."""

    def page_of(source, algorithms, evaluation=None, others=(), **keys):
        inputs = name, prepared, results, design, drawings = study_of(
            source, algorithms, evaluation, others, **keys
        )
        files = dataset_page(*inputs)
        for result in results:
            algorithm = result.score.algorithm
            own = algorithm_page(name, prepared, result, design, drawings.get(algorithm, ""))
            files |= {f"{algorithm}/{file}": text for file, text in own.items()}
        return files

    return page_of
