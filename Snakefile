from snakemake.utils import min_version

min_version("9.27")

from dtree.study.dag import Dag

# The study is config/config.yaml, or the file given with --configfile. docs/study.md has the rest.
study = Dag(workflow, config)


rule all:
    input:
        study.report,
        study.step("check"),


include: "workflow/rules/steps.smk"
include: "workflow/rules/stages.smk"
