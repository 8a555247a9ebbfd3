rule render:
    input:
        plan=plan("render"),
        prepared=made_by("prepare", "prepared.npz"),
        tree=made_by("train", "tree.json"),
        resampled=made_by("evaluate", "resampled.json") if STABILITY else [],
    output:
        dot=RESULT / "tree.dot",
        svg=report(RESULT / "tree.svg", category="Trees", subcategory="{dataset}"),
    log:
        STATE / "render/{dataset}/{algorithm}.log",
    group:
        "dataset"
    params:
        settings=settings("render"),
    run:
        study.perform(render, wildcards, params, input)


rule algorithm_page:
    input:
        plan=plan("algorithm_page"),
        prepared=made_by("prepare", "prepared.npz"),
        tree=made_by("train", "tree.json"),
        scores=made_by("evaluate", "scores.json"),
        drawing=made_by("render", "tree.svg"),
    output:
        markdown=RESULT / "report.md",
        html=RESULT / "report.html",
    log:
        STATE / "algorithm_page/{dataset}/{algorithm}.log",
    localrule: True
    params:
        settings=settings("algorithm_page"),
    run:
        study.perform(algorithm_page, wildcards, params, input)


rule page:
    input:
        plan=plan("page"),
        prepared=made_by("prepare", "prepared.npz"),
        trees=made_by("train", "tree.json"),
        scores=made_by("evaluate", "scores.json"),
        drawings=made_by("render", "tree.svg"),
        pages=made_by("algorithm_page", "report.md"),
    output:
        markdown=DATASET / "report.md",
        html=report(DATASET / "report.html", category="Datasets"),
        summary=DATASET / "summary.json",
    log:
        STATE / "page/{dataset}.log",
    localrule: True
    params:
        settings=settings("page"),
    run:
        study.perform(page, wildcards, params, input)


rule report:
    input:
        plan=plan("report"),
        summaries=made_by("page", "summary.json"),
    output:
        markdown=OUT / "report.md",
        html=report(OUT / "report.html", category="Study"),
        scores=report(OUT / "scores.csv", category="Study"),
        latex=OUT / "scores.tex",
        timings=multiext(str(OUT / "timings"), ".csv", ".md", ".html"),
        provenance=OUT / "provenance.json",
    log:
        STATE / "report/study.log",
    localrule: True
    params:
        settings=settings("report"),
    run:
        study.perform(write_report, wildcards, params, input, **gathered(study.run))
