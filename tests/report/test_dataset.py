import csv
import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from dtree.evaluate.scores import CalibrationBin, Interval, Scores, SizeCurve
from dtree.evaluate.settings import Evaluation
from dtree.report.curves import probability_plots
from dtree.report.inputs import Result, Score, Summary
from dtree.report.size_plot import size_plot

ID3, CART = {"id3": {"algorithm": "id3"}}, {"cart": {"algorithm": "cart"}}


def write(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def markdown(files):
    return "".join(text for name, text in files.items() if name.endswith(".md"))


def fold(files, summary):
    """The text of the first fold whose summary has these words, without bold type."""
    pattern = rf"<summary>[^<]*{summary}[^<]*</summary>(.*?)</details>"
    return re.search(pattern, markdown(files), re.DOTALL)[1].replace("**", "")


def test_the_watermelon_page_has_the_textbooks_figures(page_of):
    root = fold(page_of("watermelon", ID3), "Node 0:")
    assert "entropy 0.9975" in root
    for row in (
        "色泽 | 3 branches | 0.1081 | 1.5799 | 0.0684",
        "根蒂 | 3 branches | 0.1427 | 1.4021 | 0.1018",
        "敲声 | 3 branches | 0.1408 | 1.3328 | 0.1056",
        "纹理 | 3 branches | 0.3806 | 1.4466 | 0.2631 | chosen |",
        "脐部 | 3 branches | 0.2892 | 1.5486 | 0.1867",
        "触感 | 2 branches | 0.0060 | 0.8740 | 0.0069",
    ):
        assert row in root
    gini = {"gini": {"algorithm": "cart", "splits": "multiway"}}
    indices = re.findall(r"branches \| ([\d.]+)", fold(page_of("watermelon", gini), "Node 0:"))
    assert indices == ["0.4275", "0.4223", "0.4235", "0.2771", "0.3445", "0.4941"]


def test_the_chosen_splits_gain_is_added_up_unless_values_are_missing(page_of, tmp_path):
    terms = "3/17 × 0.0000 + 9/17 × 0.7642 + 5/17 × 0.7219 = 0.6169, which is 0.3806 less"
    assert terms in fold(page_of("watermelon", ID3), "Node 0:")
    path = write(tmp_path / "d.csv", [["x", "class"], *["pa", "qb"] * 3, ["", "a"]])
    root = fold(page_of(path, ID3), "Node 0:")
    assert "chosen" in root
    assert "×" not in root


def test_a_tie_is_shown(page_of):
    working = fold(page_of("watermelon", ID3), "纹理 = 清晰")
    assert len(re.findall(r"\| 0\.4581 \|.*tied for best", working)) == 3


def test_the_loan_page_has_each_value_against_the_rest(page_of):
    root = fold(page_of("loan", {"cart": {"splits": "one_vs_rest"}}), "Node 0:")
    indices = {
        "青年": 0.44,
        "中年": 0.48,
        "老年": 0.44,
        "一般": 0.32,
        "好": 0.4741,
        "非常好": 0.3636,
    }
    assert all(f"| = {value} | {index:.4f} |" in root for value, index in indices.items())
    assert re.search(r"有自己的房子 \| = . \| 0\.2667 .* chosen", root)


def test_preparation_mistakes_rules_and_importances(page_of, tmp_path):
    rows = [
        [at + 1, at * 7 % 12, "" if at == 2 else "u", "ab"[at * 7 % 12 > 5]] for at in range(12)
    ]
    rows[0][3], rows[5][3] = "", "a"
    path = write(tmp_path / "d.csv", [["id", "x", "z", "class"], *rows])
    files = page_of(path, {"stump": {"max_depth": 1}})
    for fact in (
        "- Task: classification, because ",
        "- Left out as identifiers: id\n",
        "- Left out for having no target: 1 row (no. 1)\n",
        "- Missing values: 1 in 1 feature\n",
        "A feature with missing values is scored on its known rows",
        "| x | feature | numeric | 11 | 0 |",
        "![The stump tree, fitted to all rows: 2 leaves, depth 1.](stump/tree.svg)",
    ):
        assert fact in markdown(files)
    assert "| 6 | a | b | x > 5.5 | b |" in fold(files, "misclassified")
    assert "| x > 5.5 | b | 6 | 5 (83%) |" in fold(files, "2 rules")
    assert "| x | 100.0% |" in fold(files, "importances")


def test_the_confusion_matrix_has_actual_classes_down(page_of, tmp_path):
    path = write(tmp_path / "d.csv", [["x", "y"], *(["u", label] for label in "aaab")])
    text = page_of(path, CART)["report.md"]
    assert "| a | **3** | 0 | 1.000 | 0.750 | 0.857 |\n| b | 1 | 0 | 0.000 | – | 0.000 |" in text


def test_regression_and_algorithms_with_no_score(page_of, tmp_path):
    rows = [[at % 3, 1e9 + at % 3 + (at == 4) / 2] for at in range(30)]
    others = [
        Result(Score("id3", "skipped", "needs classes")),
        Result(Score("svm", "failed", "broke")),
    ]
    files = page_of(
        write(tmp_path / "d.csv", [["x", "y"], *rows]), CART, None, others, task="regression"
    )
    text = files["report.md"]
    assert "| algorithm | RMSE | leaves | depth |" in text
    assert "| algorithm | MAE | R² |" in text
    assert files["predicted-1.svg"].count("<circle") == 30
    assert "id3 was skipped: needs classes" in text
    assert "> svm failed: broke" in text
    assert "|\n| 5 | 1000000001.5 | -0.5000 |" in fold(files, "largest errors")
    assert "| 1000000001.05 | 10 |" in fold(files, "3 rules")


def test_an_estimator_has_mistakes_but_no_tree(page_of, tmp_path):
    path = write(tmp_path / "d.csv", [["x", "y"], ["u", "a"], ["u", "b"]])
    scores = Scores.model_validate(
        {
            "metrics": {"accuracy": 0.5},
            "warnings": ["did not converge"],
            "no_intervals": "too_many_refits",
            "confusion": [[1, 0], [1, 0]],
            "classes": [{"weight": 1, "precision": None, "recall": 0, "f1": 0}] * 2,
        }
    )
    files = page_of(path, {}, None, [Result(Score("forest", measured=scores), ["a", "a"])])
    assert "| 2 | b | a |\n" in fold(files, "1 misclassified row")
    assert "> forest warned: did not converge" in files["report.md"]
    assert "no probabilities from forest, and so no AUC" in files["report.md"]
    assert "Intervals for forest would take too many refits." in files["report.md"]
    assert "tree.svg" not in markdown(files)


def test_only_k_fold_has_p_values(page_of):
    k_fold = page_of("watermelon", ID3 | CART, Evaluation(method="k_fold", folds=3, repeats=2))
    leave_one_out = page_of("watermelon", ID3 | CART)
    for words in ("Holm's p", "means over 2 repeats", "in the first repeat"):
        assert words in markdown(k_fold)
        assert words not in markdown(leave_one_out)


def test_hundreds_of_classes_values_and_features_make_a_small_page(page_of, tmp_path):
    header = ["city", *(f"x{at}" for at in range(400)), "y"]
    rows = [[f"v{at % 300}", *[at % 7] * 400, f"c{at % 200}"] for at in range(600)]
    text = page_of(write(tmp_path / "d.csv", [header, *rows]), ID3)["id3/report.md"]
    assert "200 classes are too many for a matrix" in text
    assert "the best 12 of 401 features" in text
    assert len(text) < 100_000


def test_no_threshold_has_needless_digits(page_of, tmp_path):
    rows = [[math.sin(at), math.cos(3 * at), "ab"[math.sin(at) > at % 3 / 2]] for at in range(40)]
    html = page_of(write(tmp_path / "d.csv", [["x", "z", "y"], *rows]), CART)["cart/report.html"]
    assert "is to split on" in html
    assert "their thresholds lie from" in html
    assert re.findall(r"\.\d{8,}", html) == []


def test_the_datasets_page_has_one_tree_and_leads_to_the_others_and_back(page_of):
    files = page_of("loan", {"stump": {"max_depth": 1}} | ID3 | CART)
    text = files["report.md"]
    assert re.findall(r"!\[.*\]\((.*)\)", text) == ["id3/tree.svg", "roc.svg", "calibration.svg"]
    assert text.index("recommended tree is id3") < text.index("tree.svg") < text.index("## Scores")
    assert "Node 0" not in text
    assert len(text.splitlines()) < 100
    for name in ("stump", "id3", "cart"):
        assert f"[{name}]({name}/report.md)" in text
        assert "(../../../report.md) / [loan](../report.md)" in files[f"{name}/report.md"]


def test_a_long_path_is_whole(page_of, tmp_path):
    rows = [[at, "ab"[at % 2]] for at in range(60)]
    files = page_of(write(tmp_path / "d.csv", [["x", "y"], *rows]), CART, numeric=["x"])
    paths = re.findall(r"\| (x [^|]*) \|", fold(files, "misclassified"))
    assert max(path.count(";") for path in paths) >= 55
    assert not any("…" in path for path in paths)


def test_two_classes_get_rates_curves_and_test_scores(page_of, tmp_path):
    rows = [[at % 10, "died" if at % 10 + at % 7 > 10 else "lived"] for at in range(210)]
    path = write(tmp_path / "d.csv", [["x", "y"], *rows])
    test = write(tmp_path / "test.csv", [["x", "y"], *[[9, "died"], [0, "died"]] * 10])
    files = page_of(path, CART, test=test)
    text = files["report.md"]
    assert "### With died as the positive class" in text
    assert re.search(r"\| 50\.00% \([\d.]+% to [\d.]+%\) \|", fold(files, "test file"))
    assert "| test accuracy |" in text
    assert "no probabilities" not in text

    row = text.split("positive class")[1].splitlines()[4].split(" | ")
    assert drawn_area(files["roc.svg"]) == pytest.approx(float(row[5].split()[0]), abs=0.002)


def drawn_area(svg):
    curve = ElementTree.fromstring(svg).find("{*}polyline[@stroke-width='1.8']").get("points")
    x, y = np.array([point.split(",") for point in curve.split()], float).T
    return np.trapezoid((y[0] - y) / (y[0] - y[-1]), (x - x[0]) / (x[-1] - x[0]))


def test_the_test_file_has_curves_of_its_own(page_of, tmp_path):
    rows = [[at % 10, "died" if at % 10 > 6 else "lived"] for at in range(60)]
    path = write(tmp_path / "d.csv", [["x", "y"], *rows])
    # A sensitivity of 1/2 and a specificity of 3/4.
    tested = [[9, "died"], [0, "died"], [9, "lived"], *[[0, "lived"]] * 3] * 5
    files = page_of(path, CART, test=write(tmp_path / "test.csv", [["x", "y"], *tested]))
    assert drawn_area(files["roc.svg"]) == pytest.approx(1, abs=0.002)
    assert drawn_area(files["test-roc.svg"]) == pytest.approx(0.625, abs=0.002)
    assert re.search(r"!\[On the test file\..*\]\(test-calibration.svg\)", files["report.md"])


def test_a_numeric_test_file_is_plotted_against_its_predictions(page_of, tmp_path):
    rows = [[at % 10, at % 10 + at / 99] for at in range(60)]
    path = write(tmp_path / "d.csv", [["x", "y"], *rows])
    files = page_of(path, CART, test=write(tmp_path / "test.csv", [["x", "y"], *rows[:7]]))
    assert "for 7 rows.](test-predicted-1.svg)" in files["report.md"]


@pytest.mark.parametrize(
    ("metric", "values", "top", "near"),
    [
        ("accuracy", [0.5, 0.78, 0.86, 0.9, 0.9], "90.00%", "86.00%"),
        ("rmse", [0.9, 0.7, 0.54, 0.5, 0.52], "0.5000", "0.5400"),
    ],
)
def test_the_size_plot_names_the_smallest_within_one_standard_error(metric, values, top, near):
    curve = SizeCurve({2**at: {metric: value} for at, value in enumerate(values)})
    measured = Scores(
        metrics={metric: values[3]}, intervals={metric: Interval(0, 1, 0.05)}, by_size=curve
    )
    score = Score("t", measured=measured, leaves=8)
    [chart] = size_plot(Summary("d", [score]), score, metric)
    assert (
        f"best with at most 8 leaves, at {top}. With at most 4 leaves it scores {near}"
        in chart.caption
    )
    line, limit = (
        np.array(re.findall(r"([\d.]+),([\d.]+)", points), float)
        for points in re.findall(
            r'points="([^"]*)" fill="none" stroke="#(?:0072b2|e69f00)"', chart.svg
        )[::2]
    )
    pixels = (line[3, 1] - line[0, 1]) / abs(values[3] - values[0])
    assert line[3, 1] - limit[0, 1] == pytest.approx(0.05 * pixels, abs=0.2)


def test_a_calibration_bin_of_few_rows_joins_its_nearer_neighbour():
    def drawn(*bins):
        measured = Scores(metrics={}, rows=200, calibration=[CalibrationBin(*b) for b in bins])
        [chart] = probability_plots([Score("t", measured=measured)], "yes")
        return chart.svg

    low, high = (0.1, 0.1, 100), (0.9, 0.9, 50)
    assert drawn(low, (0.5, 0.5, 45), (0.6, 0, 5), high) == drawn(low, (0.51, 0.45, 50), high)
    assert drawn(low, (0.51, 0.45, 50), high) != drawn(low, high)
