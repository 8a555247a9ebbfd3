"""Every feature through every interface, on tables of awkward shapes. Each is timed once."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

import dtree
from benchmarks.tables import Table, mixed
from benchmarks.tuning import TUNE
from dtree.export.exporters import FORMATS
from dtree.learn.options import ALGORITHMS
from dtree.study import SNAKEFILE

SHAPES = {
    "tiny": (30, 5),
    "large": (100_000, 15, 3),
    "missing": (20_000, 15, 3, 6, 0.03),
    "wide": (300, 5000),
    "many classes": (10_000, 12, 200),
    "many values": (10_000, 8, 2, 2000),
    "both": (5000, 8, 10, 300),
}
Times = Iterator[tuple[str, float]]


def once(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def influence_on(model: dtree.TreeClassifier, features: pd.DataFrame, targets: pd.Series) -> None:
    dtree.leave_one_out_trees(model, features, targets).influence(features[:100], targets[:100])


def in_python(table: Table, file: Path) -> Times:
    _, features, targets = table
    yield "`read_table`", once(dtree.read_table, file)
    for algorithm in ALGORITHMS:
        model = dtree.TreeClassifier(algorithm=algorithm)
        yield f"`fit`, {algorithm}", once(model.fit, features, targets)
        yield f"`leave_one_out`, {algorithm}", once(dtree.leave_one_out, model, features, targets)
    tuned = dtree.TreeClassifier(tune=TUNE)
    yield "`leave_one_out`, `tune` of 12", once(dtree.leave_one_out, tuned, features, targets)
    model = dtree.TreeClassifier().fit(features, targets)
    yield "`assess`", once(dtree.assess, model, features, targets)
    yield (
        "`leave_one_out_trees`, influence on 100 rows",
        once(influence_on, model, features, targets),
    )
    yield "`predict_proba`", once(model.predict_proba, features)
    yield "`save`", once(model.save, file.with_name("tree.json"))
    yield "`load`", once(dtree.load, file.with_name("tree.json"))
    yield "drawing", once(model._repr_svg_)
    for name in (*FORMATS, "png"):
        yield f"`export`, {name}", once(model.export, name)


def in_the_shell(file: Path) -> Times:
    def command(*words: object) -> float:
        line = [sys.executable, "-m", *map(str, words)]
        return once(lambda: subprocess.run(line, cwd=file.parent, check=True, capture_output=True))

    yield "`dtree run`", command("dtree", "run", file)
    stages = pd.read_csv(file.parent / "results" / "timings.csv").groupby("stage", sort=False)
    yield from ((f"of which {stage}", seconds) for stage, seconds in stages.seconds.sum().items())
    yield "`dtree run` again", command("dtree", "run", file)
    file.with_name("study.yaml").write_text(f"datasets: {{table: {{path: {file.name}}}}}")
    workflow = ("--snakefile", SNAKEFILE, "--configfile", "study.yaml", "--config", "out=other")
    yield "`snakemake`", command("snakemake", *workflow)
    yield "`snakemake` again", command("snakemake", *workflow)
    with file.with_name("study.yaml").open("a") as study:
        study.write("\nreport: {formats: [docx], figures: [png, pdf]}")
    yield "adding Word, PNG and PDF", command("dtree", "run", "study.yaml", "--out", "other")
    tree = "results/datasets/table/cart/tree.json"
    yield "`dtree predict`", command("dtree", "predict", tree, file)
    yield "`dtree predict --explain`", command("dtree", "predict", tree, file, "--explain")
    yield "`dtree export --to sql`", command("dtree", "export", tree, "--to", "sql")


def measure(name: str, scale: int = 1, with_commands: bool = True) -> dict[str, float]:
    n_rows, *rest = SHAPES[name]
    table = mixed(name, scale * n_rows, *rest)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.csv")
        pd.concat(table[1:], axis=1).to_csv(file, index=False)
        return dict(in_python(table, file)) | dict(in_the_shell(file) if with_commands else ())


def main(scale: int = 1) -> None:
    """At `scale` times the rows. The large table is already ten times a usual one."""
    names = [name for name in SHAPES if scale == 1 or name != "large"]
    measure("tiny", with_commands=False)  # so that Python's imports are in no figure
    seconds = pd.DataFrame({name: measure(name, scale) for name in names})
    print(f"\n| seconds | {' | '.join(names)} |\n|---{'|--:' * len(names)}|")
    for work, row in seconds.iterrows():
        print(f"| {work} | {' | '.join(f'{each:.{1 + (each < 1)}f}' for each in row)} |")
