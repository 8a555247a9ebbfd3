# What the study's `report` key asks for. A job may write only charts, so `all` names its log.
rule figures:
    input:
        plan=plan("figures"),
        prepared=made_by("prepare", "prepared.npz"),
        tree=made_by("train", "tree.json"),
    output:
        figures=[RESULT / f"tree.{ending}" for ending in PAPER.paper_figures],
    log:
        STATE / "figures/{dataset}/{algorithm}.log",
    localrule: True
    params:
        settings=settings("figures"),
    run:
        study.perform(figures, wildcards, params, input)


rule dataset_paper:
    input:
        plan=plan("dataset_paper"),
        prepared=made_by("prepare", "prepared.npz"),
        trees=made_by("train", "tree.json"),
        scores=made_by("evaluate", "scores.json"),
        drawings=made_by("render", "tree.svg"),
    output:
        word=[DATASET / "report.docx"] * PAPER.word,
    log:
        STATE / "dataset_paper/{dataset}.log",
    localrule: True
    params:
        settings=settings("dataset_paper"),
    run:
        study.perform(dataset_paper, wildcards, params, input)


rule study_paper:
    input:
        plan=plan("study_paper"),
        summaries=made_by("page", "summary.json"),
    output:
        word=[OUT / "report.docx"] * PAPER.word,
    log:
        STATE / "study_paper/study.log",
    localrule: True
    params:
        settings=settings("study_paper"),
    run:
        study.perform(study_paper, wildcards, params, input, **gathered(study.run))
