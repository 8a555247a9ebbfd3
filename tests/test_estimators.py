import pickle
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, make_friedman1, make_hastie_10_2
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import dtree
from dtree import DtreeError, TreeClassifier, TreeRegressor
from dtree.data.prepare import prepare
from dtree.data.spec import DatasetSpec
from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.tree.storage import to_json

DATA = Path(__file__).parents[1] / "config" / "data"


@pytest.fixture
def loan():
    table = dtree.read_table(DATA / "loan.csv")
    return table.iloc[:, :-1], table.iloc[:, -1]


@parametrize_with_checks(
    [*(TreeClassifier(algorithm=name) for name in ("id3", "c45", "cart")), TreeRegressor()]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_keywords_are_the_options():
    assert {field.name for field in fields(TreeClassifier)} == {*Options.model_fields, "n_jobs"}


def test_importing_the_package_imports_nothing_heavy():
    code = "import dtree, sys; print({'numpy', 'pandas', 'sklearn'} & set(sys.modules))"
    run = subprocess.run([sys.executable, "-c", code], cwd=DATA.parents[1], capture_output=True)
    assert run.stdout.strip() == b"set()"


def test_the_loan_tree_is_the_textbooks(loan):
    model = TreeClassifier(algorithm="id3").fit(*loan)
    assert model.to_dict() == {
        "有自己的房子": {"否": {"有工作": {"否": "否", "是": "是"}}, "是": "是"}
    }
    assert (model.get_n_leaves(), model.get_depth()) == (3, 2)
    assert model.feature_importances_ == pytest.approx([0, 0.5675, 0.4325, 0], abs=1e-4)
    assert model.feature_names_in_.tolist() == ["年龄", "有工作", "有自己的房子", "信贷情况"]
    assert pickle.loads(pickle.dumps(model)).score(*loan) == 1


@pytest.mark.parametrize(
    "column",
    [
        ["a", "a", "b", "b", None],
        pd.Categorical(["a", "a", "b", "b", None]),
        pd.array([False, False, True, True, None]),
        [True, True, False, False, True],
        pd.array([1, 1, 2, 2, None]),
        pd.array([0.5, 0.5, 2.5, 2.5, None]),
        np.array([1, 1, 2.5, 2.5, None], object),
        pd.to_datetime(["2024-01-01", "2024-01-01", "2024-03-01", "2024-03-01", None]),
        pd.to_timedelta([1, 1, 5, 5, None], "s"),
    ],
)
def test_columns_are_taken_as_they_are(column):
    X = pd.DataFrame({"x": column})
    assert "".join(TreeClassifier().fit(X, list("ppqqp")).predict(X)) == "ppqqp"


def test_columns_are_matched_by_name(loan):
    X, y = loan
    model = TreeClassifier().fit(X, y)
    assert model.predict(X.iloc[:, ::-1].assign(extra=1).astype(str)).tolist() == y.tolist()
    assert model.predict(X.to_numpy()).tolist() == y.tolist()
    with pytest.raises(DtreeError, match="有工作"):
        model.predict(X.drop(columns="有工作"))


def test_declared_order_breaks_ties_and_classes_stay_sorted():
    y = pd.Categorical(["b", "a", "c", "b", "a"], ["unused", "b", "c", "a"])
    model = TreeClassifier().fit([[0]] * 5, y)
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.predict([[0]]).tolist() == ["b"]
    assert model.predict_proba([[0]]).tolist() == [[0.4, 0.4, 0.2]]


def test_an_unseen_value_gets_its_nodes_prediction():
    model = TreeClassifier(algorithm="id3").fit([["a"], ["b"], ["b"]], [1, 2, 2])
    assert model.predict([["c"]]).tolist() == [2]


def test_regression_equals_scikit_learns():
    X, y = make_friedman1(200, random_state=0)
    ours, theirs = (kind(max_depth=3).fit(X, y) for kind in (TreeRegressor, DecisionTreeRegressor))
    assert ours.predict(X) == pytest.approx(theirs.predict(X))
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)


def test_boosting_equals_scikit_learns():
    X, y = make_hastie_10_2(300, random_state=0)
    ours, theirs = (
        AdaBoostClassifier(kind(max_depth=1), n_estimators=20).fit(X, y)
        for kind in (TreeClassifier, DecisionTreeClassifier)
    )
    assert ours.estimator_errors_ == pytest.approx(theirs.estimator_errors_)


def test_a_search_over_a_pipeline(loan):
    pipeline = make_pipeline(OneHotEncoder(handle_unknown="ignore"), TreeClassifier())
    search = GridSearchCV(pipeline, {"treeclassifier__max_depth": np.array([0, 2])}, cv=3)
    assert search.fit(*loan).best_params_ == {"treeclassifier__max_depth": 2}


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_leave_one_out_equals_refitting(method):
    X, y = load_iris(return_X_y=True)
    X, y, weights = X[::3], np.array(["z", "10", "2"])[y[::3]], np.arange(50) % 3 + 1
    model, params = TreeClassifier(algorithm="c45"), {"sample_weight": weights}
    refits = cross_val_predict(model, X, y, cv=LeaveOneOut(), method=method, params=params)
    found = dtree.leave_one_out(model, X, y, method=method, **params)
    assert found.tolist() == (refits.tolist() if method == "predict" else pytest.approx(refits))
    assert not hasattr(model, "tree_")


def test_a_class_of_one_row_keeps_its_column():
    shares = dtree.leave_one_out(TreeClassifier(), [[0]] * 5, list("aabbc"), "predict_proba")
    assert shares[[0, 4]].tolist() == [[0.25, 0.5, 0.25], [0.5, 0.5, 0]]


def test_leave_one_out_of_a_regressor():
    assert dtree.leave_one_out(TreeRegressor(), [[0]] * 3, [0, 2, 4]).tolist() == [3, 2, 1]


def test_validation_rows_in_three_forms_prune_alike():
    table = dtree.read_table(DATA / "watermelon.csv")
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    held = [3, 4, 7, 8, 10, 11, 12]
    mask = table.index.isin(held)
    model = TreeClassifier(algorithm="id3", prune="reduced_error")
    trees = [
        clone(model).fit(X, y, validation=mask).to_dict(),
        clone(model).fit(X, y, validation=held).to_dict(),
        clone(model).fit(X[~mask], y[~mask], validation=(X[mask].astype(str), y[mask])).to_dict(),
    ]
    assert trees[0] == trees[1] == trees[2]
    assert trees[0] != TreeClassifier(algorithm="id3").fit(X[~mask], y[~mask]).to_dict()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (TreeClassifier(algorithm="c4.5"), "did you mean c45"),
        (TreeClassifier(max_depth=-1), "max_depth"),
        (TreeClassifier(confidence=0.1), "no effect without prune"),
        (TreeClassifier(n_jobs=0), "n_jobs"),
        (TreeRegressor(algorithm="c45"), "needs classes"),
    ],
)
def test_a_wrong_option_is_named(model, message):
    with pytest.raises(DtreeError, match=message):
        model.fit([[0], [1]], [0, 1])


def test_a_saved_tree_loads_as_it_was(loan, tmp_path):
    model = TreeClassifier(algorithm="c45").fit(*loan)
    model.save(tmp_path / "tree.json")
    loaded = dtree.load(tmp_path / "tree.json")
    assert loaded.export("rules") == model.export("rules")
    assert loaded.predict_proba(loan[0]).tolist() == model.predict_proba(loan[0]).tolist()


def test_a_studys_tree_reads_a_frame_as_it_read_its_file(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,10\n2,10\n3,10\n8,30\n")
    spec = DatasetSpec(path=tmp_path / "a.csv", task="regression", bins={"x": 5}, missing_values=99)
    (tmp_path / "tree.json").write_text(to_json(fit(prepare(spec).dataset, Options())), "utf-8")
    model = dtree.load(tmp_path / "tree.json")
    assert model.predict(pd.DataFrame({"x": [5, 6, 99]})).tolist() == [10, 30, 10]


def test_a_fitted_tree_draws_itself_in_a_notebook(loan):
    model = TreeClassifier()
    assert "image/svg+xml" not in model._repr_mimebundle_()
    picture = ElementTree.fromstring(model.fit(*loan)._repr_mimebundle_()["image/svg+xml"])
    assert "有自己的房子" in "".join(picture.itertext())


def test_the_manuals_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(DATA.parents[1])
    exec(Path("docs/python.md").read_text("utf-8").split("```")[1].removeprefix("python"), {})
    assert "纹理" in capsys.readouterr().out


def test_validation_without_a_row_is_refused():
    model = dtree.TreeClassifier(prune="reduced_error")
    with pytest.raises(dtree.DtreeError, match="no row is marked"):
        model.fit([[0], [1]], [0, 1], validation=[False, False])


@pytest.mark.parametrize("cut", [True, False])
def test_classes_come_back_as_they_were_given(cut):
    x = pd.Series([1, 1, 5, 5, 50, 50] * 3)
    y = pd.cut(x, [0, 2, 10, 100]) if cut else pd.to_datetime(x, unit="D").astype("category")
    model = TreeClassifier().fit(X := x.to_frame("x"), y)
    assert (model.predict(X) == y).all()
    assert (dtree.leave_one_out(model, X, y) == y).all()
    assert list(model.classes_) == sorted(set(y))


def test_only_a_fit_to_an_array_takes_a_frame_by_position(tmp_path):
    X, other = pd.DataFrame({"x0": [1, 2], "x1": [0, 0]}), pd.DataFrame({"a": [2], "b": [0]})
    TreeRegressor().fit(X.to_numpy(), [3, 4]).save(tmp_path / "array.json")
    assert dtree.load(tmp_path / "array.json").predict(other).tolist() == [4]
    (named := TreeRegressor().fit(X, [3, 4])).save(tmp_path / "frame.json")
    for model in (named, dtree.load(tmp_path / "frame.json")):
        with pytest.raises(DtreeError, match="needs a column 'x0'"):
            model.predict(other)


def test_an_arrow_table_gives_feature_names():
    model = TreeRegressor().fit(pa.table({"a": [1, 2], "b": [0, 0]}), [3, 4])
    assert model.feature_names_in_.tolist() == ["a", "b"]


def test_tune_takes_arrays_ranges_and_the_algorithm_itself(loan):
    tune = {
        "algorithm": ("id3", "cart"),
        "max_depth": np.arange(3),
        "min_samples_leaf": range(1, 3),
    }
    model = dtree.TreeClassifier(tune=tune).fit(*loan)
    assert model.best_params_["max_depth"] == 2
    assert model.to_dict() == dtree.TreeClassifier(**model.best_params_).fit(*loan).to_dict()


def test_the_bins_of_a_number_can_be_scored():
    X = pd.DataFrame({"age": range(12)})
    y = pd.cut(X.age, 3)
    assert TreeClassifier(max_depth=1).fit(X, y).score(X, y) == pytest.approx(2 / 3)
