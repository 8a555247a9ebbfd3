import csv
import io
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from dtree.evaluate.scores import Interval, Scores
from dtree.evaluate.settings import Evaluation
from dtree.report.conclusions import recommendation
from dtree.report.inputs import Design, Entry, Score, Summary
from dtree.report.study import study_report


def summary(name, values, metric="accuracy"):
    """A value is a score, a list of scores by fold, or the status of a result that has none."""
    scores = []
    for algorithm, value in values.items():
        if isinstance(value, str):
            scores.append(Score(algorithm, value, f"why it {value}"))
            continue
        folds = [{metric: each} for each in value] if isinstance(value, list) else []
        measured = Scores(metrics={metric: float(np.mean(value))}, folds=folds)
        scores.append(Score(algorithm, measured=measured, leaves=7, depth=3))
    return Summary(name, scores, 1200, 4, 0 if metric == "rmse" else 2, {metric: 0.5})


def report(summaries, entries=None, **evaluation):
    entries = entries or [Entry(score.algorithm) for score in summaries[0].scores]
    entries = [replace(each, settings={"algorithm": "cart", **each.settings}) for each in entries]
    return study_report(summaries, Design(entries, Evaluation(**evaluation)))


def opening(files):
    return files["report.md"].split("\n\n")[1]


def contest(n_datasets):
    """`good` always beats the two others, which take turns."""
    return [
        summary(f"d{at}", {"odd": 0.6 + at % 2 / 10, "good": 0.9, "even": 0.7 - at % 2 / 10})
        for at in range(n_datasets)
    ]


def test_the_score_table_has_accuracy_and_size_beside_the_baseline():
    files = report([summary("西瓜", {"id3": 13 / 17, "cart": 0.7})])
    cells = "| 1,200 | 50.00% | **76.47%** (7) | 70.00% (7) |"
    assert f"| [西瓜](datasets/%E8%A5%BF%E7%93%9C/report.md) {cells}" in files["report.md"]
    latex = r"西瓜 & 1,200 & 50.00\% & \textbf{76.47\%} (7) & 70.00\% (7) \\"
    assert latex in files["scores.tex"]
    first, _ = csv.DictReader(io.StringIO(files["scores.csv"]))
    assert (float(first["accuracy"]), first["rmse"], first["leaves"]) == (13 / 17, "", "7")


def test_one_dataset_under_leave_one_out_gets_no_p_value():
    files = report(contest(1))
    assert "the best accuracy is 90.00%, by good, against a baseline of 50.00%." in opening(files)
    assert "cannot show" in opening(files)
    assert "Holm" not in files["report.md"]


def test_five_datasets_are_too_few_and_not_no_difference():
    files = report(contest(5))
    assert "too few datasets" in opening(files)
    assert files["report.md"].count("| too few datasets |") == 3


def test_the_conclusion_the_table_and_the_diagram_agree():
    files = report(contest(12))
    assert "good is better than odd and even." in opening(files)
    assert (
        "| good | odd | 12 | 0 | 0 | 0 | 0.0005 | 0.0015 | **good is better** |"
        in files["report.md"]
    )
    diagram = ElementTree.fromstring(files["ranks-classification.svg"])
    axis = {each.text: float(each.get("x")) for each in diagram.findall("{*}text")}
    joined = [float(each.get("cx")) for each in diagram.findall("{*}circle")]
    assert joined == pytest.approx([(axis["2"] + axis["3"]) / 2] * 2, abs=1)


def test_demsars_example(corpus):
    with (corpus / "reference/published/demsar2006-table6.tsv").open() as file:
        header, *rows = (row[:5] for row in csv.reader(file, delimiter="\t"))
    summaries = [
        summary(name, dict(zip(header[1:], map(float, scores), strict=True)), "auc")
        for name, *scores in rows
    ]
    text = report(summaries, method="k_fold", metric="auc")["report.md"]
    ranks = re.findall(r"\| (C4\S+) \| ([\d.]+) \| \d+ of 14", text)
    assert ranks == [
        ("C4.5+m+cf", "1.93"),
        ("C4.5+m", "2.00"),
        ("C4.5+cf", "2.93"),
        ("C4.5", "3.14"),
    ]
    assert re.search(r"χ² = 9\.86.*F\(3, 39\) = 3\.99", text)
    assert "| C4.5+m | C4.5 | 10 | 2 | 2 | 12 |" in text


def test_k_fold_concludes_from_corrected_t_tests():
    folds = {"a": [0.9, 0.92, 0.91, 0.93], "b": [0.6, 0.61, 0.63, 0.6], "c": [0.99, 0.8, 0.95, 0.8]}
    text = opening(report([summary("d", folds)], method="k_fold", folds=4))
    assert "corrected t tests" in text
    assert "a is better than b, and could not be told apart from c" in text


def test_each_task_is_ranked_alone_and_less_error_is_better():
    regression = [
        summary(name, {"odd": "skipped", "good": 2.0, "even": 1.0}, "rmse") for name in "rs"
    ]
    files = report([*contest(12), *regression])
    second = files["report.md"].split("\n\n")[2]
    assert "the best mean rank by RMSE is 1.00 among 2 algorithms, by even" in second
    assert opening(files).count(". ") == 1
    assert "| 0.5000 | 2.000 (7) | **1.000** (7) |" in files["report.md"]
    assert "odd (why it skipped)" in files["report.md"]


def test_a_failure_costs_one_line_and_only_its_own_cells():
    lost = Summary(
        "lost", [Score(name, "failed") for name in ("odd", "good", "even")], failure="bad"
    )
    partly = summary("partly", {"odd": 0.8, "good": "failed", "even": 0.7})
    files = report([*contest(2), partly, lost])
    text = files["report.md"]
    assert "- good failed on partly: why it failed\n" in text
    assert "- lost could not be prepared: bad\n" in text
    assert "| **80.00%** (7) | failed | 70.00% (7) |" in text
    assert "Over 2 classification datasets" in opening(files)
    assert "has no accuracy on them: partly" in text
    assert "datasets/lost" not in text
    assert files["scores.csv"].count(",failed,") == 4


@pytest.mark.parametrize(
    ("summaries", "conclusion"),
    [
        ([Summary("d", [Score("a", "failed")], failure="bad")], "No dataset could be prepared."),
        ([summary("d", {"a": "failed"})], "No algorithm has a score"),
        ([summary(name, {"a": "skipped"}) for name in "de"], "none is ranked"),
        ([summary(name, {"a": 0.5}) for name in "de"], "nothing is compared"),
        ([summary(str(at), {"a": 0.5, "b": 0.5}) for at in range(9)], "no two algorithms"),
    ],
)
def test_a_study_with_nothing_to_conclude_says_so(summaries, conclusion):
    assert conclusion in opening(report(summaries))


def test_a_grid_is_plotted_against_each_option_with_a_caution():
    points = [
        {"max_depth": depth, "ties": ties} for depth in (1, 2, None) for ties in ("first", "last")
    ]
    entries = [Entry(f"g{at}", grid="g", point=point) for at, point in enumerate(points)]
    values = {entry.name: 0.5 + at / 20 for at, entry in enumerate(entries)}
    files = report([summary("d", values), summary("e", values)], entries)
    assert "optimistic" in opening(files)
    assert "(grid-classification-2.svg)" in files["report.md"]
    plot = ElementTree.fromstring(files["grid-classification-1.svg"])
    labels = {each.text: each for each in plot.findall("{*}text")}
    assert {"max_depth", "none", "ties: first", "ties: last"} <= set(labels)
    shallowest = plot.find("{*}circle")
    assert float(shallowest.get("cx")) == pytest.approx(float(labels["1"].get("x")), abs=0.5)
    assert float(shallowest.get("cy")) == pytest.approx(float(labels["50"].get("y")), abs=5)


def test_algorithms_that_failed_alike_share_a_line():
    failed = summary("bad", {"odd": "failed", "good": "failed", "even": 0.5})
    text = report([*contest(2), failed])["report.md"]
    assert re.findall("- (.* failed on .*)", text) == ["odd and good failed on bad: why it failed"]


def test_an_algorithm_with_its_own_evaluation_is_marked_and_not_paired():
    own = Evaluation(method="k_fold", folds=2)
    folds = {"a": [0.9, 0.92, 0.91], "b": [0.6, 0.61, 0.63], "forest": [0.7, 0.8]}
    entries = [Entry("a"), Entry("b"), Entry("forest", evaluation=own)]
    files = report([summary("d", folds)], entries, method="k_fold", folds=3)
    assert "a is better than b." in opening(files)
    for name in ("report.md", "scores.tex"):
        assert "forest †" in files[name]
        assert "† forest is scored by 2-fold cross-validation" in files[name]
    methods = [row["evaluation"][0] for row in csv.DictReader(io.StringIO(files["scores.csv"]))]
    assert methods == ["3", "3", "2"]


def sized(metric, error, baseline, **trees):
    """Each algorithm has a score and its leaves, and all have one standard error."""
    scores = []
    for name, (value, leaves) in trees.items():
        intervals = {metric: Interval(value - 2 * error, value + 2 * error, error)} if error else {}
        measured = Scores(metrics={metric: value}, intervals=intervals, blocks=[[{}, {}]])
        scores.append(Score(name, measured=measured, leaves=leaves))
    return Summary("d", scores, 100, 4, 0 if metric == "rmse" else 2, {metric: baseline})


@pytest.mark.parametrize(
    ("metric", "error", "chosen"),
    [("accuracy", 0, "b"), ("accuracy", 0.021, "c"), ("accuracy", 0.2, "e"), ("rmse", 0.01, "e")],
)
def test_the_smallest_tree_within_one_standard_error_is_recommended(metric, error, chosen):
    trees = {"a": (0.9, 50), "b": (0.9, 40), "d": (0.88, 9), "c": (0.89, 9), "e": (0.8, 2)}
    one = sized(metric, error, 0.5 if metric == "accuracy" else 2, forest=(0.99, None), **trees)
    rows = list(csv.DictReader(io.StringIO(report([one])["scores.csv"])))
    assert [row["algorithm"] for row in rows if row["recommended"] == "true"] == [chosen]
    assert rows[1][f"{metric}_high"] == (str(0.9 + 2 * error) if error else "")
    assert f"The recommended tree is {chosen}," in recommendation(one, metric)[0]


def test_it_is_said_plainly_when_a_tree_does_not_beat_the_baseline():
    def words(baseline):
        one = sized("accuracy", 0.05, baseline, big=(0.72, 30), small=(0.7, 1))
        return " ".join(recommendation(one, "accuracy"))

    assert "within one standard error (5.00%) of the best, big, which scores 72.00%" in words(0.5)
    assert "beat" not in words(0.5)
    assert "may be no better" in words(0.65)
    assert "may be no better" not in words(0.5)
    assert "The recommended tree does not beat the baseline." in words(0.7)
    assert words(0.72).startswith("No tree beats the baseline")


@pytest.mark.parametrize(("named", "chosen"), [([], "cheap"), (["accuracy"], "accurate")])
def test_costs_decide_unless_the_study_names_a_metric(named, chosen):
    scores = [
        Score(name, measured=Scores(metrics={"accuracy": accuracy, "cost": cost}), leaves=4)
        for name, accuracy, cost in [("accurate", 0.9, 0.5), ("cheap", 0.8, 0.3)]
    ]
    files = report([Summary("d", scores, 100, 4, 2, costs=True)], metric=named)
    assert f"by {chosen}." in opening(files)
    rows = csv.DictReader(io.StringIO(files["scores.csv"]))
    assert [row["algorithm"] for row in rows if row["recommended"] == "true"] == [chosen]


def test_the_conclusion_follows_the_intervals_of_the_differences():
    one = sized("accuracy", 0.02, 0.5, a=(0.9, 5), b=(0.88, 5), c=(0.7, 5))
    assert "a is better than c, and could not be told apart from b" in opening(report([one]))


def test_a_grid_names_its_best_value_and_prints_the_means():
    entries = [Entry(f"g{depth}", grid="g", point={"max_depth": depth}) for depth in (1, 2, 4)]
    summaries = [
        summary("d", {"g1": 0.5, "g2": 0.9, "g4": 0.6}),
        summary("e", {"g1": 0.7, "g2": 0.7, "g4": 0.8}),
    ]
    page = report(summaries, entries)["report.md"]
    assert "the best accuracy is 80.00%, at max_depth: 2. Each score is a mean over 2" in page
    assert "| 1 | 60.00% |\n| 2 | **80.00%** |\n| 4 | 70.00% |" in page


def test_a_study_of_one_dataset_leads_to_its_tree_and_has_one_table_of_other_metrics():
    measured = Scores(metrics={"accuracy": 0.9, "kappa": 0.7, "macro_f1": 0.8})
    one = Summary("d", [Score("a", measured=measured, leaves=3)], 100, 4, 2, {"kappa": 0})
    text = report([one])["report.md"]
    assert text.index("recommended tree is a,") < text.index("(datasets/d/") < text.index("\n## ")
    assert "| macro F1 | – | 0.800 |\n| kappa | 0.000 | 0.700 |" in text
    assert "recommended tree is" not in report([one, replace(one, name="e")])["report.md"]
