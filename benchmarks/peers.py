"""Timing the peers, each on the input that suits it best."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.tables import Table

HERE = Path(__file__).parent
N_JVMS = 4
WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")


def seconds(work: Callable[[], object], budget: float = 1.0) -> float:
    """The quickest of the runs that fit in the budget; there is at least one."""
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def scikit_learn_problem(table: Table) -> tuple[DecisionTreeClassifier, np.ndarray, np.ndarray]:
    """The model, and the rows already one-hot and in float32, which is not timed."""
    rows = pd.get_dummies(table.features).to_numpy(np.float32)
    if table.has_classes:
        return DecisionTreeClassifier(random_state=0), rows, table.targets.cat.codes.to_numpy()
    return DecisionTreeRegressor(random_state=0), rows, table.targets.to_numpy()


def scikit_learn(table: Table) -> float:
    model, rows, targets = scikit_learn_problem(table)
    return seconds(lambda: model.fit(rows, targets))


def scikit_learn_score(table: Table) -> float:
    """Accuracy, or R2, over 10 folds."""
    folds = KFold(10, shuffle=True, random_state=0)
    return float(cross_val_score(*scikit_learn_problem(table), cv=folds).mean())


def scikit_learn_k_fold(table: Table) -> float:
    """Ten repeats of ten folds."""
    problem, plans = (
        scikit_learn_problem(table),
        [KFold(10, shuffle=True, random_state=n) for n in range(10)],
    )
    return seconds(lambda: [cross_val_predict(*problem, cv=folds) for folds in plans])


def plain_frame(table: Table) -> pd.DataFrame:
    """The table with names and values that no peer can misread. The target is `y`."""
    columns = {f"x{at}": column for at, (_, column) in enumerate(table.features.items())}
    frame = pd.DataFrame(columns | {"y": table.targets})
    for name, column in frame.select_dtypes("category").items():
        frame[name] = column.cat.rename_categories(
            [f"v{at}" for at in range(len(column.cat.categories))]
        )
    return frame


def ydf(table: Table) -> float:
    import ydf

    columns = {
        name: column.to_numpy()
        if column.dtype == float
        else column.astype(object).fillna("").to_numpy("S")
        for name, column in plain_frame(table).items()
    }
    task = ydf.Task.CLASSIFICATION if table.has_classes else ydf.Task.REGRESSION
    learner = ydf.CartLearner("y", task=task, max_depth=-1, min_examples=1, validation_ratio=0.0)
    return seconds(lambda: learner.train(columns, verbose=0))


def on_arff(command: list[str | Path], table: Table) -> list[float]:
    frame = plain_frame(table)
    header = [
        f"@attribute {name} "
        + ("numeric" if column.dtype == float else f"{{{','.join(column.cat.categories)}}}")
        for name, column in frame.items()
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.arff"
        rows = frame.to_csv(header=False, index=False, na_rep="?")
        path.write_text("\n".join(["@relation table", *header, "@data", rows]))
        return list(map(float, subprocess.check_output([*command, path], text=True).split()))


def j48(table: Table) -> list[float]:
    """Seconds per fit in a warm JVM, and accuracy over 10 folds.

    One JVM may compile J48 to several times slower code than the next, so the best of a few counts.
    """
    command = ["java", "-cp", WEKA_JAR, HERE / "TimeJ48.java"]
    return min(on_arff(command, table) for _ in range(N_JVMS))


def rpart(table: Table) -> float:
    return on_arff(["Rscript", HERE / "time_rpart.R"], table)[0]
