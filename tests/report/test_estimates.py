"""Under costs, class weights and shrinkage, counts are real and answers agree with predict."""

import io
import re

import pandas as pd
import pytest

import dtree
from dtree.export.exporters import export
from dtree.predict_file import predict_file
from dtree.report.drawing import draw, draw_plain
from dtree.tree.storage import load_tree
from tests.study.studies import ROOT

# Of the 10 rows with x = 0, 3 died. Of the 30 with x = 1, 1 did.
TABLE = pd.DataFrame({"x": [0] * 10 + [1] * 30, "y": ["died"] * 3 + ["lived"] * 36 + ["died"]})


@pytest.fixture
def saved(tmp_path):
    def saved(kind=dtree.TreeClassifier, y=TABLE.y, **options):
        kind(**options).fit(TABLE[["x"]], y).save(tmp_path / "tree.json")
        return load_tree(tmp_path / "tree.json")

    TABLE.to_csv(tmp_path / "rows.csv", index=False)
    return saved


def words(svg):
    return re.findall(r">([^<>]+)</text>", svg)


def test_every_export_answers_with_the_cheapest_class(saved):
    tree = saved(costs={"died": 5})
    assert export(tree, "text") == "x <= 0.5: died (10/7)\nx > 0.5: lived (30/1)\n"
    assert "IF x <= 0.5 THEN y = died (10/7)" in export(tree, "rules")
    assert '"died (10/7)"' in export(tree, "mermaid")
    assert re.search(r"<b>died</b>.*#1 · n = 10 · 30%", export(tree, "dot"))
    assert {"died", "n = 10 · 30%"} <= set(words(draw_plain(tree)))
    model = dtree.TreeClassifier(costs={"died": 5}).fit(TABLE[["x"]], TABLE.y)
    assert model.to_dict() == {"x": {"<= 0.5": "died", "> 0.5": "lived"}}
    assert [*model.predict(TABLE[["x"]])] == ["died"] * 10 + ["lived"] * 30


@pytest.mark.parametrize(("last", "cost"), [("died", (7 + 5) / 40), ("moved", (7 + 1) / 40)])
def test_the_predict_command_decides_and_scores_by_cost(saved, tmp_path, last, cost):
    saved(costs={"died": 5})
    TABLE.assign(y=[*TABLE.y[:-1], last]).to_csv(tmp_path / "rows.csv", index=False)
    notes = predict_file(tmp_path / "tree.json", tmp_path / "rows.csv", out := io.BytesIO())
    rows = pd.read_csv(io.BytesIO(out.getvalue()))
    assert [*rows.predicted] == ["died"] * 10 + ["lived"] * 30
    assert rows.probability_died[0] == pytest.approx(0.3)
    assert any(note.startswith(f"  cost: {cost:g} ") for note in notes)
    assert any(note.startswith("  accuracy: 0.8 ") for note in notes)


def test_class_weights_change_the_estimate_and_no_count(saved):
    tree = saved(class_weight="balanced")
    estimate = 3 * 9 / (3 * 9 + 7)
    assert f"died (10/7, p = {estimate:.3g})" in export(tree, "text")
    svg = draw(tree)["tree.svg"]
    assert {"#0 · n = 40", "#1 · n = 10 · 30%", "3 of 10 · estimate 79%"} <= set(words(svg))
    died, lived = map(float, re.findall(r'width="([\d.]+)" height="6"', svg)[:2])
    assert died / (died + lived) == pytest.approx(0.1, abs=0.002)


def test_a_shrunk_leaf_shows_its_own_mean(saved):
    tree = saved(dtree.TreeRegressor, 40.0 * (TABLE.x == 0), shrinkage=40)
    assert export(tree, "text") == "x <= 0.5: 25 (10, mean 40)\nx > 0.5: 5 (30, mean 0)\n"
    assert {"25", "mean 40", "5", "mean 0"} <= set(words(draw_plain(tree)))


def test_large_errors_have_no_exponent(saved, tmp_path):
    y = 76_120.5 * (TABLE.index % 2)
    assert "n = 10 · sd 38,060" in words(
        draw_plain(saved(dtree.TreeRegressor, pd.Series(y, name="y")))
    )
    TABLE.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    notes = predict_file(tmp_path / "tree.json", tmp_path / "rows.csv", io.BytesIO())
    assert any(note.startswith("  RMSE: 38,060") for note in notes)


def test_the_working_goes_from_the_rows_to_the_answer(saved, page_of, tmp_path):
    options = {"shrinkage": 40, "costs": {"died": 5}}
    page = page_of(tmp_path / "rows.csv", {"t": options})["t/report.md"]
    assert re.search(r"n = 10 \(lived: 7, died: 3\); Gini impurity [\d.]+; predicts died", page)
    # The estimate is 0.1 + (0.3 - 0.1) / 2.
    assert "probabilities are lived: 0.8, died: 0.2." in page
    assert "cost of each answer is died: 0.8, lived: 1." in page
    assert "| x &lt;= 0.5 | died | 10 | 3 (30%) | 20% |" in page


def test_the_page_says_what_tuning_chose(saved, page_of, tmp_path):
    page = page_of("watermelon", {"t": {"tune": {"max_depth": [1], "criterion": ["gain"]}}})
    assert "chose criterion: gain, max_depth: 1." in page["t/report.md"]
    assert "entropy" in page["t/report.md"]


def test_the_rows_that_change_a_split_have_the_numbers_of_the_file(page_of, tmp_path):
    table = dtree.read_table(ROOT / "config/data/watermelon.csv").astype(object)
    unlabelled = table.iloc[:2].assign(好瓜=None)
    pd.concat([unlabelled, table]).to_csv(tmp_path / "melons.csv", index=False)
    X, y = table.iloc[:, :-1].drop(columns="编号", errors="ignore"), table.好瓜

    def root(rows):
        return next(iter(dtree.TreeClassifier(algorithm="id3").fit(X[rows], y[rows]).to_dict()))

    whole = root(X.index >= 0)
    expected = [str(row + 3) for row in X.index if root(X.index != row) != whole]
    assert len(expected) > 1
    page = page_of(tmp_path / "melons.csv", {"t": {"algorithm": "id3"}})["t/report.md"]
    assert re.search(r"any one of the rows (.*) changes", page)[1].split(", ") == expected
