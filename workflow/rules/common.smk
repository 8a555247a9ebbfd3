from dtree.study.forecast import ALL_CORES
from dtree.study.outcome import failures, gathered
from workflow.scripts.evaluate import evaluate, evaluate_grid
from workflow.scripts.page import algorithm_page, page
from workflow.scripts.paper import dataset_paper, figures, study_paper
from workflow.scripts.prepare import prepare
from workflow.scripts.render import render
from workflow.scripts.report import report as write_report
from workflow.scripts.train import train

OUT = study.out
STATE = OUT / ".dtree"
DATASET = OUT / "datasets/{dataset}"
RESULT = DATASET / "{algorithm}"
STABILITY = study.run.plan.study.stability
PAPER = study.run.plan.study.report

plan, made_by, settings = study.plan_for, study.made_by, study.settings


wildcard_constraints:
    dataset="[^/]+",
    algorithm="[^/]+",
