rule prepare:
    input:
        plan=plan("prepare"),
        sources=study.sources,
    output:
        prepared=DATASET / "prepared.npz",
    log:
        STATE / "prepare/{dataset}.log",
    group:
        "dataset"
    params:
        settings=settings("prepare"),
    run:
        study.perform(prepare, wildcards, params, input)


rule train:
    input:
        plan=plan("train"),
        prepared=made_by("prepare", "prepared.npz"),
    output:
        tree=RESULT / "tree.json",
        options=RESULT / "options.json",
    log:
        STATE / "train/{dataset}/{algorithm}.log",
    priority: study.priority("train")
    group:
        "dataset"
    threads: study.threads("train")
    params:
        settings=settings("train"),
    run:
        study.perform(train, wildcards, params, input, threads=threads)


rule evaluate:
    input:
        plan=plan("evaluate"),
        prepared=made_by("prepare", "prepared.npz"),
        tree=made_by("train", "tree.json"),
        options=made_by("train", "options.json"),
        grid=made_by("evaluate_grid", "evaluated.zip"),
    output:
        scores=RESULT / "scores.json",
        predictions=RESULT / "predictions.parquet",
        stability=[RESULT / "stability.json", RESULT / "resampled.json"] * STABILITY,
    log:
        STATE / "evaluate/{dataset}/{algorithm}.log",
    priority: study.priority("evaluate")
    group:
        "dataset"
    threads: study.threads("evaluate")
    params:
        settings=settings("evaluate"),
    run:
        study.perform(evaluate, wildcards, params, input, threads=threads)


# The entries of a grid that differ only in selection share their descents. `algorithm` is the grid.
rule evaluate_grid:
    input:
        plan=plan("evaluate_grid"),
        prepared=made_by("prepare", "prepared.npz"),
    output:
        evaluated=RESULT / "evaluated.zip",
    log:
        STATE / "evaluate_grid/{dataset}/{algorithm}.log",
    priority: study.priority("evaluate_grid")
    group:
        "dataset"
    threads: study.threads("evaluate_grid")
    params:
        settings=settings("evaluate_grid"),
    run:
        study.perform(evaluate_grid, wildcards, params, input, threads=threads)


# An estimator has no tree, and so no stability.
use rule evaluate as evaluate_estimator with:
    output:
        scores=RESULT / "scores.json",
        predictions=RESULT / "predictions.parquet",
    wildcard_constraints:
        algorithm=study.estimators,
    group:
        "estimator"


ruleorder: evaluate_estimator > evaluate
