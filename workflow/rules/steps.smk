rule sweep:
    output:
        touch(study.step("sweep")),
    log:
        study.log("sweep", "study"),
    localrule: True
    run:
        study.run.sweep()


rule compile:
    output:
        touch(study.step("compile")),
    log:
        study.log("compile", "study"),
    priority: 2
    localrule: True
    run:
        study.run.compile()


# A failed job is recorded, so that the report is still written. This fails the workflow after it.
rule check:
    input:
        study.report,
    output:
        touch(study.step("check")),
    log:
        study.log("check", "study"),
    localrule: True
    run:
        study.run.check()
