from workflow.scripts.evaluate import evaluate
from workflow.scripts.page import page
from workflow.scripts.prepare import prepare
from workflow.scripts.render import render
from workflow.scripts.report import report as write_report
from workflow.scripts.train import train


rule prepare:
    input:
        study.needs("prepare"),
    output:
        touch(study.marker("prepare")),
    log:
        study.log("prepare"),
    priority: 1
    group:
        "dataset"
    run:
        study.perform(prepare, wildcards, threads)


rule train:
    input:
        study.needs("train"),
    output:
        touch(study.marker("train")),
    log:
        study.log("train"),
    group:
        "dataset"
    threads: study.threads("train")
    run:
        study.perform(train, wildcards, threads)


rule evaluate:
    input:
        study.needs("evaluate"),
    output:
        touch(study.marker("evaluate")),
    log:
        study.log("evaluate"),
    group:
        "dataset"
    threads: study.threads("evaluate")
    run:
        study.perform(evaluate, wildcards, threads)


rule render:
    input:
        study.needs("render"),
    output:
        touch(study.marker("render")),
    log:
        study.log("render"),
    group:
        "dataset"
    run:
        study.perform(render, wildcards, threads)


rule page:
    input:
        study.needs("page"),
    output:
        touch(study.marker("page")),
    log:
        study.log("page"),
    group:
        "dataset"
    run:
        study.perform(page, wildcards, threads)


rule report:
    input:
        study.needs("report"),
    output:
        study.report,
        touch(study.marker("report", study.run.report.name)),
    log:
        study.log("report", study.run.report.name),
    localrule: True
    run:
        study.perform(write_report, wildcards, threads)
