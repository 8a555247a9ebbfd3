"""Prints dtree's times beside its peers', as Markdown.

Needs ydf and MAPIE, and Debian's weka, default-jdk-headless, r-cran-rpart and r-cran-foreign. A
peer's leave-one-out is not run: it is estimated as the number of rows times one warm fit.
"""

import argparse
import os
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

import pandas as pd

from benchmarks import corners, coverage, interfaces, jackknife, ours, peers, reading, tuning
from benchmarks.printing import heading, row, times
from benchmarks.tables import LEAST_ROWS, Table, files_in, from_folder, mixed, synthetic
from dtree.learn.compiled import compile_kernels

ESTIMATED = "A peer's leave-one-out is estimated as the number of rows times one warm fit."


def race(table: Table) -> dict[str, tuple[float, float, str]]:
    """By work: our seconds, the peer's, and the scores. The peer's leave-one-out is n fits."""
    n_rows, plain = len(table.targets), peers.scikit_learn(table)
    theirs = peers.scikit_learn_score(table)
    results = {
        "fit `cart`, faster of scikit-learn and ydf": (
            ours.fit(table),
            min(plain, peers.ydf(table)),
            "",
        )
    }

    results["10 x 10-fold `cart` on one core, `cross_val_predict`"] = (
        ours.k_fold(table),
        peers.scikit_learn_k_fold(table),
        "",
    )

    def left_out(work: str, peer: float, score: float | None, **options: str) -> None:
        took, own = ours.leave_one_out(table, **options)
        scores = f"{own:.3f}" + ("" if score is None else f" / {score:.3f}")
        results[f"leave-one-out {work}"] = (took, n_rows * peer, scores)

    if table.has_classes:
        j48, accuracy = peers.j48(table)
        results["fit `c45`, J48"] = (ours.fit(table, algorithm="c45"), j48, "")
        left_out("`cart`, scikit-learn", plain, theirs)
        left_out("`id3`, scikit-learn", plain, theirs, algorithm="id3")
        left_out("`c45`, J48", j48, accuracy, algorithm="c45")
    else:
        left_out("regression, scikit-learn", plain, theirs)
    left_out("`cp: cv`, rpart", peers.rpart(table), None, **ours.CV)
    return results


def on_sets(folder: Path) -> None:
    """Each set of 2,000 rows or more, and synthetic regression, then the summary."""
    tables = [table for table in from_folder(folder) if len(table.targets) >= LEAST_ROWS]
    ratios, in_fits = defaultdict(dict), defaultdict(dict)
    heading("set", "work, peer", "dtree, s", "peer, s", "ratio", "accuracy or R2 / peer's 10-fold")
    for table in [*tables, synthetic(10_000, 10, "numbers")]:
        for work, (own, peer, scores) in race(table).items():
            row(table.name, work, f"{own:.4f}", f"{peer:.4f}", times(peer / own), scores)
            ratios[work][table.name] = peer / own
            if work.startswith("leave-one-out"):
                in_fits[work][table.name] = len(table.targets) * own / peer
    heading("work, peer", "geometric mean", "worst set")
    for work, by_set in sorted(ratios.items()):
        worst = min(by_set, key=by_set.get)
        row(work, times(geometric_mean(by_set.values())), f"{times(by_set[worst])} ({worst})")
    heading("in fits of the peer", "geometric mean", "worst set")
    for work, by_set in sorted(in_fits.items()):
        worst = max(by_set, key=by_set.get)
        row(work, f"{geometric_mean(by_set.values()):.1f}", f"{by_set[worst]:.1f} ({worst})")


def on_study(folder: Path) -> None:
    """`dtree run` on every classification set, against the peers' leave-one-out."""
    pairs = zip(files_in(folder), from_folder(folder), strict=True)
    tables = {path: table for path, table in pairs if table.has_classes}
    took, peak = ours.study_of(list(tables))
    theirs = sum(
        len(t.targets) * (peers.scikit_learn(t) + peers.j48(t)[0]) for t in tables.values()
    )
    heading("study", "dtree, s", "peak MB", "J48 and scikit-learn, h", "ratio")
    row(
        f"{len(tables)} sets",
        f"{took:.1f}",
        f"{peak:.0f}",
        f"{theirs / 3600:.1f}",
        times(theirs / took),
    )


def on_default_study(_: Path) -> None:
    study = Path(__file__).parents[1] / "config" / "config.yaml"
    heading("default study", "s", "peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for label, out in (("first run", "a"), ("compiled", "b"), ("nothing to do", "b")):
            took, peak = ours.run_study(study, Path(folder) / out, NUMBA_CACHE_DIR=folder)
            row(label, f"{took:.1f}", f"{peak:.0f}")


def on_batch(_: Path) -> None:
    """Many small datasets, where the time goes on pages and on Snakemake."""
    heading("batch", "s", "peak MB")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.csv") for number in range(100)]
        for number, path in enumerate(paths):
            table = mixed("", 100 + 5 * number, 4 + number % 9, 2 + number % 3)
            pd.concat(table[1:], axis=1).to_csv(path, index=False)
        grid = {"algorithm": "cart", "grid": {"max_depth": [1, 2, 3, 4, 5, 6, 8]}}
        took, peak = ours.study_of(paths, depth=grid)
    row("100 datasets x 10 algorithms", f"{took:.1f}", f"{peak:.0f}")


def on_large(folder: Path) -> None:
    heading("work", "dtree, s", "scikit-learn, s", "ratio")
    table, million = synthetic(20_000), synthetic(1_000_000, seed=1)
    own, peer = ours.leave_one_out(table)[0], 20_000 * peers.scikit_learn(table)
    row(f"leave-one-out, {table.name}", f"{own:.2f}", f"{peer:.0f}", times(peer / own))
    theirs, _, targets = peers.scikit_learn_problem(table)
    by_row = pd.DataFrame(
        million.features.to_numpy().copy("C"), columns=million.features.columns, copy=False
    )
    models = ours.model_for(table).fit(*table[1:]), theirs.fit(table.features, targets)
    for order, rows in (("column", million.features), ("row", by_row)):
        own, peer = (peers.seconds(lambda m=model, x=rows: m.predict(x)) for model in models)
        row(
            f"predict 1,000,000 rows, stored by {order}",
            f"{own:.3f}",
            f"{peer:.3f}",
            times(peer / own),
        )
    (own, peak, _), peer = (
        ours.in_fresh_process(ours.fit, 1_000_000),
        peers.scikit_learn(synthetic(1_000_000)),
    )
    row(f"fit, {million.name} (peak {peak:.0f} MB)", f"{own:.1f}", f"{peer:.1f}", times(peer / own))
    own, peak, _ = ours.in_fresh_process(ours.leave_one_out, 1_000_000)
    work = f"leave-one-out, {million.name} (peak {peak:.0f} MB), against one fit"
    row(work, f"{own:.1f}", f"{peer:.1f}", f"{own / peer:.2f} fits")


def on_scaling(_: Path) -> None:
    heading("10,000 to 100,000 rows", "s", "time grows", "added MB", "memory grows")
    for algorithm in ("cart", "c45"):
        for work in (ours.fit, ours.leave_one_out):
            small, large = (
                ours.in_fresh_process(work, n, algorithm=algorithm) for n in (10_000, 100_000)
            )
            growth = [
                (f"{small[k]:{form}} to {large[k]:{form}}", times(large[k] / small[k]))
                for k, form in ((0, ".2f"), (2, ".0f"))
            ]
            row(f"{work.__name__} `{algorithm}`", *growth[0], *growth[1])


def on_unstable(_: Path) -> None:
    heading("unstable splits", "fit, s", "leave-one-out, s", "against our own refits")
    for table in (synthetic(200, 20_000), synthetic(10_000, target="noise")):
        for algorithm in ("cart", "id3", "c45"):
            one, shared = (
                ours.fit(table, algorithm=algorithm),
                ours.leave_one_out(table, algorithm=algorithm)[0],
            )
            ratio = times(len(table.targets) * one / shared)
            row(f"{table.name}, `{algorithm}`", f"{one:.3f}", f"{shared:.2f}", ratio)


PARTS = {
    "sets": on_sets,
    "study": on_study,
    "default": on_default_study,
    "batch": on_batch,
    "large": on_large,
    "scaling": on_scaling,
    "unstable": on_unstable,
    "corners": lambda _: corners.main(),
    "reading": lambda _: reading.main(),
    "interfaces": lambda _: interfaces.main(),
    "tenfold": lambda _: interfaces.main(10),
    "coverage": coverage.main,
    "jackknife": lambda _: jackknife.main(),
    "accuracy": tuning.on_accuracy,
    "tune": tuning.on_tune,
    "compact": tuning.on_compact,
    "run": tuning.on_run,
}


def main() -> None:
    parser = argparse.ArgumentParser("make bench ARGS=", description=__doc__)
    corpus = Path(os.environ.get("DTREE_CORPUS", "."), "datasets")
    parser.add_argument("folder", nargs="?", type=Path, default=corpus, help="ARFF and CSV files")
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, default=[part for part in PARTS if part != "tenfold"]
    )
    arguments = parser.parse_args()
    needs_files = {"sets", "study", "tune", "compact"} & set(arguments.only)
    if needs_files and not files_in(arguments.folder):
        parser.error(f"no ARFF or CSV file in {arguments.folder}: name a folder of datasets")
    compile_kernels()
    print(ESTIMATED)
    for part in arguments.only:
        PARTS[part](arguments.folder)


if __name__ == "__main__":
    main()
