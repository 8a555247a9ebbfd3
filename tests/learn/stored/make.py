"""Runs the peers, and stores their results: `python -m tests.learn.stored.make`.

It needs Debian's weka, default-jdk-headless and r-cran-rpart. The stored results are those of Weka
3.6.14 and rpart 4.1.19.
"""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.learn.stored.datasets import FOLDER, GENERATED, NOMINAL, NUMERIC, load

WEKA = "/usr/share/java/weka.jar"
# What each mistake costs, as [actual][predicted].
LOSSES = {
    2: [[[0, 1], [5, 0]], [[0, 2.5], [1, 0]]],
    3: [[[0, 1, 1], [2, 0, 2], [5, 5, 0]], [[0, 1, 6], [3, 0, 0.5], [2, 4.5, 0]]],
    4: [
        [[0, 1, 1, 1], [3, 0, 3, 3], [1, 1, 0, 1], [4, 4, 4, 0]],
        [[0, 1, 2, 7], [2.5, 0, 1, 3], [4, 1.5, 0, 1], [9, 5, 2, 0]],
    ],
}


def run(command, dataset, header=""):
    """What a program prints, given a file of the dataset's rows."""
    columns = (*dataset.schema.features, dataset.schema.target)
    rows = np.vstack([dataset.cells, dataset.targets]).T.tolist()

    def spelled(column, value):
        return "?" if np.isnan(value) else f"v{value:.0f}" if column.values else repr(value)

    with TemporaryDirectory() as folder:
        file = Path(folder) / "rows.arff"
        file.write_text(header + "".join(",".join(map(spelled, columns, r)) + "\n" for r in rows))
        return subprocess.check_output([*command, file], text=True)


def weka(name, learner):
    dataset = load(name)
    attributes = "".join(
        f"@attribute {each.name} {'{' + ','.join(each.values) + '}' if each.values else 'real'}\n"
        for each in (*dataset.schema.features, dataset.schema.target)
    )
    leaves_out = str(len(dataset) < 1000)
    command = ["java", "-cp", WEKA, FOLDER / "RunWeka.java", learner, leaves_out]
    left_out, *lines = run(command, dataset, f"@relation r\n{attributes}@data\n").splitlines()
    tree = [line for line in lines if line.startswith(("x", "|"))]
    return {"dataset": name, "learner": learner, "tree": tree, "left_out": left_out}


def rpart(name, cp, loss=None):
    dataset = load(name)
    sizes = [len(column.values) for column in (*dataset.schema.features, dataset.schema.target)]
    lists = (",".join(map(str, each)) for each in (sizes, np.ravel(loss or [0])))
    command = ["Rscript", FOLDER / "run_rpart.R", str(cp), *lists]
    nodes = [json.loads(line) for line in run(command, dataset).splitlines()]
    return {"dataset": name, "cp": cp, "loss": loss, "nodes": nodes}


def scikit_learn(name, criterion):
    """Each node's rows and impurity, in a tree too small for ties, which are drawn at random."""
    dataset = load(name)
    kind = DecisionTreeClassifier if dataset.schema.target.values else DecisionTreeRegressor
    model = kind(criterion=criterion, max_depth=4, min_samples_leaf=10, random_state=0)
    tree = model.fit(dataset.cells.T, dataset.targets).tree_
    nodes = sorted(zip(tree.n_node_samples.tolist(), tree.impurity.round(9).tolist(), strict=True))
    return {"dataset": name, "criterion": criterion, "nodes": nodes}


def store(peer, results):
    lines = (json.dumps(result, separators=(",", ":")) + "\n" for result in results)
    (FOLDER / f"{peer}.jsonl").write_text("".join(lines))


def main():
    classified = [*NUMERIC, *GENERATED]
    store("rpart", [rpart(name, 0.01) for name in [*classified, "diabetes"]])
    store(
        "rpart_costs",
        [
            rpart(name, cp, loss)
            for name in classified
            for loss in LOSSES.get(len(load(name).schema.target.values), [])
            for cp in (0, 0.01)
        ],
    )
    pairs = [(name, criterion) for name in NUMERIC for criterion in ("gini", "entropy")]
    store("sklearn", [scikit_learn(*pair) for pair in [*pairs, ("diabetes", "squared_error")]])
    pairs = [(name, learner) for name in NOMINAL + classified for learner in ("J48", "J48 -U")]
    store("weka", [weka(*pair) for pair in pairs] + [weka(name, "Id3") for name in NOMINAL])


if __name__ == "__main__":
    main()
