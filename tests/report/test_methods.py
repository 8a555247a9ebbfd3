import re

from dtree.evaluate.scores import Interval, Scores
from dtree.evaluate.settings import Evaluation
from dtree.report.blocks import plain
from dtree.report.inputs import Design, Score, Summary
from dtree.report.methods import methods
from dtree.study.definition import Study


def methods_of(algorithms, n_datasets=1, measured={}, data={}, **keys):  # noqa: B006
    study = Study.model_validate(
        {"datasets": {"d": {"sklearn": "iris"}}, "algorithms": algorithms, **keys}
    )
    entries = [e for name, each in study.algorithms.items() for e, _ in each.expand(name, study)]
    scores = [
        Score(e.name, measured=Scores(metrics={"accuracy": 0.9}, **measured), leaves=3)
        for e in entries
    ]
    summaries = [
        Summary(f"d{n}", scores, 150 + n, 4, 3, target="y", **data) for n in range(n_datasets)
    ]
    design = Design(entries, study.evaluation, study.seed, versions={"dtree": "9.8.7"})
    return [plain(block.text) for block in methods(summaries, design)]


def test_the_methods_follow_the_settings():
    algorithms = {
        "c45": {"confidence": 0.1},
        "pruned": {
            "algorithm": "cart",
            "prune": "cost_complexity",
            "cp": "cv",
            "criterion": "gain",
        },
        "tuned": {"algorithm": "id3", "tune": {"max_depth": [1, 2]}, "tune_folds": 3},
        "depth": {"algorithm": "cart", "min_samples_leaf": 5, "grid": {"max_depth": [1, 4]}},
    }
    evaluation = Evaluation(method="k_fold", folds=5, repeats=2).model_dump(exclude_unset=True)
    first, second, *references = methods_of(algorithms, evaluation=evaluation, seed=7)
    for said in (
        "d0 (150 rows, 4 features; target “y”, with 3 classes)",
        "C4.5 [1], with splits by gain ratio and error-based pruning at confidence 0.1.",
        "CART [2], with splits by information gain and cost-complexity pruning.",
        "parameter was chosen by 10-fold",
        "tuned over max_depth: [1, 2], by 3-fold",
        "settings min_samples_leaf: 5. It was scored separately at each of max_depth: [1, 4].",
    ):
        assert said in first
    assert re.search(r"2 × 5-fold.*dtree 9\.8\.7.*seed 7", second)
    assert [line[:11] for line in references] == ["[1] Quinlan", "[2] Breiman", "[3] Quinlan"]


def test_the_methods_claim_only_what_was_done():
    bare = " ".join(methods_of({"id3": {}}))
    assert not re.search(
        "interval|Friedman's|AUC|test set|together|missing|cost|scikit|CART|standard error", bare
    )
    measured = {"intervals": {"accuracy": Interval(0.8, 1, 0.05)}, "auc_folds": 10}
    full = " ".join(methods_of({"id3": {}, "compact": {}}, 12, measured, {"group": "bed"}))
    for said in ("12 datasets, of 150 to 161 rows", "Friedman's", "95%", "AUC", "“bed”", "Agarwal"):
        assert said in full


def test_compacts_shrinkage_is_called_tuned_only_if_it_is():
    assert "So was its hierarchical shrinkage" in methods_of({"compact": {}})[0]
    assert "Its estimates had hierarchical" in methods_of({"compact": {"shrinkage": 5}})[0]
    assert "hierarchical" not in methods_of({"compact": {"shrinkage": 0}})[0]


def test_the_methods_say_where_missing_values_went():
    algorithms = {
        "c45": {},
        "cart": {"grid": {"max_depth": [1, 2]}},
        "wide": {"algorithm": "cart", "splits": "multiway"},
        "either": {"algorithm": "cart", "tune": {"missing": ["surrogate", "fractional"]}},
    }
    said = methods_of(algorithms, data={"has_missing": True})[0]
    assert "In cart, a row with a missing value followed surrogate splits." in said
    assert "In c45 and wide, a row with a missing value was divided" in said


def test_a_datasets_page_is_a_whole_paper(page_of, tmp_path):
    rows = [
        f"{at // 3},{at % 10},{'died' if at % 10 + at % 7 > 10 else 'lived'}" for at in range(210)
    ]
    path = tmp_path / "d.csv"
    path.write_text("\n".join(["bed,x,y", *rows]))
    keys = {"group": "bed", "costs": {"died": 5}, "test": path}
    text = page_of(path, {"cart": {}}, **keys)["report.md"]
    estimate = r"[\d.]+ \(95% interval [\d.]+ to [\d.]+\)"
    assert re.search(f"held-out cost of {estimate}.* test file, the .* scores {estimate}", text)
    assert "predicting “lived” for “died” cost 5; any other mistake cost 1." in text
    assert "The positive class was “died”." in text
    assert "rows with the same “bed” were always held out together" in text
