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
        spec=setting("prepare", "spec"),
        group=setting("prepare", "group"),
        checksums=setting("prepare", "checksums"),
        inspected=setting("prepare", "inspected"),
    run:
        study.perform(prepare, wildcards, params)


rule train:
    input:
        plan=plan("train"),
        prepared=made(DATASET / "prepared.npz"),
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
        learner=setting("train", "learner"),
        evaluation=setting("train", "evaluation"),
        seed=setting("train", "seed"),
    run:
        study.perform(train, wildcards, params, input, threads=threads)


rule evaluate:
    input:
        plan=plan("evaluate"),
        prepared=made(DATASET / "prepared.npz"),
        tree=made(RESULT / "tree.json"),
        options=made(RESULT / "options.json"),
        grid=study.each("evaluate_grid", RESULT / "evaluated.zip", of="evaluate"),
    output:
        scores=RESULT / "scores.json",
        predictions=RESULT / "predictions.parquet",
        stability=STABILITY,
        resampled=RESAMPLED,
    log:
        STATE / "evaluate/{dataset}/{algorithm}.log",
    priority: study.priority("evaluate")
    group:
        "dataset"
    threads: study.threads("evaluate")
    params:
        learner=setting("evaluate", "learner"),
        evaluation=setting("evaluate", "evaluation"),
        seed=setting("evaluate", "seed"),
        stability=setting("evaluate", "stability"),
    run:
        study.perform(evaluate, wildcards, params, input, threads=threads)


# The entries of a grid that differ only in selection share their descents. `algorithm` is the grid.
rule evaluate_grid:
    input:
        plan=plan("evaluate_grid"),
        prepared=made(DATASET / "prepared.npz"),
    output:
        evaluated=RESULT / "evaluated.zip",
    log:
        STATE / "evaluate_grid/{dataset}/{algorithm}.log",
    priority: study.priority("evaluate_grid")
    group:
        "dataset"
    threads: study.threads("evaluate_grid")
    params:
        learners=setting("evaluate_grid", "learners"),
        evaluation=setting("evaluate_grid", "evaluation"),
        seed=setting("evaluate_grid", "seed"),
        stability=setting("evaluate_grid", "stability"),
    run:
        study.perform(evaluate_grid, wildcards, params, input, threads=threads)


# An estimator has no tree.
use rule evaluate as evaluate_estimator with:
    input:
        plan=plan("evaluate"),
        prepared=made(DATASET / "prepared.npz"),
    output:
        scores=RESULT / "scores.json",
        predictions=RESULT / "predictions.parquet",
    wildcard_constraints:
        algorithm=study.estimators,
    group:
        "estimator"


ruleorder: evaluate_estimator > evaluate
