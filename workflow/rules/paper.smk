# What the study's `report` key asks for. A job may write only charts, so `all` names its log.
rule figures:
    input:
        plan=plan("figures"),
        prepared=made(DATASET / "prepared.npz"),
        tree=made(RESULT / "tree.json"),
    output:
        figures=[RESULT / f"tree.{ending}" for ending in PAPER.paper_figures],
    log:
        STATE / "figures/{dataset}/{algorithm}.log",
    localrule: True
    params:
        settings=PAPER,
    run:
        study.perform(figures, wildcards, params, input)


rule dataset_paper:
    input:
        plan=plan("dataset_paper"),
        prepared=made(DATASET / "prepared.npz"),
        page=made(DATASET / "report.md"),
    output:
        word=[DATASET / "report.docx"] * PAPER.word,
    log:
        STATE / "dataset_paper/{dataset}.log",
    localrule: True
    params:
        name=setting("dataset_paper", "name"),
        design=setting("dataset_paper", "design"),
        credit=setting("dataset_paper", "credit"),
        unscored=setting("dataset_paper", "unscored"),
        settings=PAPER,
    run:
        study.perform(dataset_paper, wildcards, params, {"prepared": input.prepared})


rule study_paper:
    input:
        plan=plan("study_paper"),
        report=made(OUT / "report.md"),
    output:
        word=[OUT / "report.docx"] * PAPER.word,
    log:
        STATE / "study_paper/study.log",
    localrule: True
    params:
        design=setting("study_paper", "design"),
        settings=PAPER,
    run:
        study.perform(study_paper, wildcards, params, summaries=summaries(study.run))
