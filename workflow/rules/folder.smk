# What Snakemake cannot do: it removes no result that has left the study, and keeps no edited one.
rule cleanup:
    input:
        plan=study.new_plan,
    output:
        plan=update(STATE / "plan.json"),
    log:
        STATE / "cleanup.log",
    localrule: True
    # So that no forced job rewrites a file while this reads it.
    threads: ALL_CORES
    run:
        study.clean_up(rules, workflow.cores)


# A page writes its charts too, but which ones depends on the scores, so they cannot be its outputs.
rule chart:
    input:
        page=study.page_of,
    output:
        chart=update(OUT / "{folder,(datasets/[^/]+/)?}{chart,[^/]+}.{ending}"),
    wildcard_constraints:
        ending="|".join(["svg", *PAPER.paper_figures]),


# Those that are drawn already, so that --summary and --delete-all-output know of them.
rule charts:
    input:
        charts=study.charts,
    log:
        STATE / "charts.log",


# The report names the datasets that cannot be read. This fails the workflow after it.
rule check:
    input:
        report=OUT / "report.md",
    output:
        STATE / "checked",
    log:
        STATE / "check.log",
    localrule: True
    run:
        raise WorkflowError("\n".join(failures(study.run)))
