rule render:
    input:
        plan=plan("render"),
        prepared=made(DATASET / "prepared.npz"),
        tree=made(RESULT / "tree.json"),
        resampled=made(RESAMPLED),
    output:
        dot=RESULT / "tree.dot",
        svg=report(RESULT / "tree.svg", category="Trees", subcategory="{dataset}"),
    log:
        STATE / "render/{dataset}/{algorithm}.log",
    group:
        "dataset"
    run:
        study.perform(render, wildcards, params, input)


rule algorithm_page:
    input:
        plan=plan("algorithm_page"),
        prepared=made(DATASET / "prepared.npz"),
        scores=study.each("evaluate", RESULT / "scores.json"),
        drawing=study.each("render", RESULT / "tree.svg"),
    output:
        markdown=RESULT / "report.md",
        html=RESULT / "report.html",
    log:
        STATE / "algorithm_page/{dataset}/{algorithm}.log",
    localrule: True
    params:
        name=setting("algorithm_page", "name"),
        algorithm=setting("algorithm_page", "algorithm"),
        design=setting("algorithm_page", "design"),
        unscored=setting("algorithm_page", "unscored"),
    run:
        study.perform(algorithm_page, wildcards, params, {"prepared": input.prepared})


rule page:
    input:
        plan=plan("page"),
        prepared=made(DATASET / "prepared.npz"),
        scores=study.each("evaluate", RESULT / "scores.json"),
        drawings=study.each("render", RESULT / "tree.svg"),
        pages=study.each("algorithm_page", RESULT / "report.md"),
    output:
        markdown=DATASET / "report.md",
        html=report(DATASET / "report.html", category="Datasets"),
        summary=DATASET / "summary.json",
    log:
        STATE / "page/{dataset}.log",
    localrule: True
    params:
        name=setting("page", "name"),
        design=setting("page", "design"),
        credit=setting("page", "credit"),
        unscored=setting("page", "unscored"),
    run:
        study.perform(page, wildcards, params, {"prepared": input.prepared})


rule report:
    input:
        plan=plan("report"),
        summaries=study.each("page", DATASET / "summary.json"),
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
        design=setting("report", "design"),
        provenance=setting("report", "provenance"),
    run:
        study.perform(write_report, wildcards, params, **gathered(study.run))
