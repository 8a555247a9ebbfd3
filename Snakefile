from snakemake.utils import min_version

min_version("9.27")

from dtree.study.dag import Dag

# The study is config/config.yaml, or the file given with --configfile. docs/study.md has the rest.
study = Dag(config, workflow.configfiles)


include: "workflow/rules/common.smk"


rule all:
    input:
        OUT / "report.md",
        study.papers,
        STATE / "charts.log",
        STATE / "checked" if study.run.plan.unreadable else [],


include: "workflow/rules/learn.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/paper.smk"
include: "workflow/rules/folder.smk"


onstart:
    study.start()


onerror:
    study.report_failures(
        algorithm_page, page, write_report, dataset_paper, study_paper
    )
