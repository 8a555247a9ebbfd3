import json

import jsonschema
import pytest
import yaml

from dtree.errors import DtreeError
from dtree.evaluate.estimator import Estimator
from dtree.evaluate.resample import Tuned
from dtree.learn.options import Options
from dtree.study.definition import Algorithm, Study, json_schema
from dtree.study.plan import Plan
from tests.study.studies import ROOT, STUDY, write_study

OWN = "id3, evaluation: {%s}}"
EXAMPLES = [ROOT / "config" / "config.yaml", ROOT / "dtree" / "study" / "starter.yaml"]


@pytest.fixture
def learners(tmp_path):
    def expand(algorithms):
        text = f"datasets: {{iris: {{sklearn: iris}}}}\nalgorithms: {algorithms}"
        return Plan.from_file(write_study(tmp_path, text)).learners

    return expand


def test_labels_and_names_stay_as_typed(tmp_path):
    text = "datasets: {010: {sklearn: iris, target: no, classes: [no, on, 010, 1.10, null]}}"
    spec = Plan.from_file(write_study(tmp_path, text)).study.datasets["010"]
    assert (spec.target, spec.classes) == ("no", ("no", "on", "010", "1.10", "null"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_study_reads_the_same_as_windows_saves_it(tmp_path, encoding):
    expected = Plan.from_file(path := write_study(tmp_path))
    path.write_text(STUDY, encoding, newline="\r\n")
    assert Plan.from_file(path).provenance() == expected.provenance()


def test_a_pattern_gives_a_dataset_for_each_file(tmp_path):
    plan = Plan.from_file(write_study(tmp_path, "datasets: {all: {path: data/*.csv}}"))
    assert list(plan.study.datasets) == ["fish", "loan", "vertebrates", "watermelon"]
    assert list(plan.learners) == ["id3", "c45", "cart", "compact"]


def test_an_entry_of_a_files_name_replaces_the_patterns_dataset(tmp_path):
    text = "datasets: {all: {path: data/*.csv}, fish: {path: data/fish.csv, nominal: flippers}}"
    datasets = Plan.from_file(write_study(tmp_path, text)).study.datasets
    assert list(datasets) == ["loan", "vertebrates", "watermelon", "fish"]
    assert [name for name, spec in datasets.items() if spec.nominal] == ["fish"]


def test_bare_files_of_one_name_are_refused(tmp_path):
    for name in ("a.csv", "a.tsv"):
        (tmp_path / name).touch()
    with pytest.raises(DtreeError, match="share a folder"):
        Plan.from_data([tmp_path / "a.csv", tmp_path / "a.tsv"])


def test_an_entry_named_for_an_algorithm_needs_nothing_more(learners):
    assert learners("\n  c45:\n  id3: {ties: last}") == {
        "c45": Options(algorithm="c45"),
        "id3": Options(algorithm="id3", ties="last"),
    }


def test_entries_can_share_settings_by_an_anchor(learners):
    found = learners("{a: &a {algorithm: c45, max_depth: 2}, b: {<<: *a, max_depth: 3}}")
    assert found["b"] == Options(algorithm="c45", max_depth=3)


def test_a_grid_gives_an_entry_for_each_combination(learners):
    assert learners("{d: {grid: {max_depth: [2, null], algorithm: [id3, cart]}}}") == {
        f"d-algorithm={name}+max_depth={label}": Options(algorithm=name, max_depth=depth)
        for name in ("id3", "cart")
        for label, depth in (("2", 2), ("null", None))
    }


def test_an_estimator_gets_typed_params_and_can_be_tuned(learners):
    path = "sklearn.svm.SVC"
    params = "{tol: 1e-3, shrinking: false, random_state: None, kernel: rbf, gamma: '1'}"
    typed = {"tol": 0.001, "shrinking": False, "random_state": None, "kernel": "rbf", "gamma": "1"}
    found = learners(f"{{a: {{estimator: {path}, params: {params}, tune: {{C: [1, 2.5]}}}}}}")
    assert found["a"] == Tuned(tuple(Estimator(path, typed | {"C": c}) for c in (1, 2.5)))


def test_the_seed_reaches_what_is_random_and_has_none(learners):
    pruned = "algorithm: cart, prune: reduced_error"
    found = learners(f"{{a: {{{pruned}}}, b: {{{pruned}, random_state: 1}}, cart: {{}}}}\nseed: 7")
    assert [options.random_state for options in found.values()] == [7, 1, 0]


def test_an_entry_may_have_its_own_method_but_not_its_own_metric(tmp_path):
    text = STUDY + "evaluation: {metric: kappa}"
    plan = Plan.from_file(write_study(tmp_path, text.replace("id3}", OWN % "method: k_fold")))
    assert [e.evaluation and e.evaluation.method for e in plan.design.entries] == ["k_fold", None]
    assert plan.design.evaluation_of("id3").metric == ("kappa",)
    with pytest.raises(DtreeError, match="metric and group are the whole study's"):
        Plan.from_file(write_study(tmp_path, text.replace("id3}", OWN % "metric: auc")))


def test_the_published_schema_is_current():
    assert (ROOT / "config" / "study.schema.json").read_text() == json_schema()


@pytest.mark.parametrize("path", EXAMPLES)
def test_the_schema_accepts_the_examples_and_refuses_a_misspelling(path):
    schema, study = json.loads(json_schema()), yaml.safe_load(path.read_text("utf-8"))
    jsonschema.validate(study, schema)
    study["algorithms"]["c45"]["prune"] = "never"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(study, schema)


def test_the_reference_names_every_key():
    reference = (ROOT / "docs" / "study.md").read_text("utf-8")
    assert not [k for k in Study.model_fields | Algorithm.model_fields if f"`{k}`" not in reference]
