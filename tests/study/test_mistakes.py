import pytest

from dtree.errors import DtreeError
from dtree.study.plan import Plan
from tests.study.studies import write_study

DATA = "datasets: {fish: {path: data/fish.csv}}\n"
TEN = list(range(1, 11))


def algorithm(text):
    return f"{DATA}algorithms:\n  a: {text}\n"


MISTAKES = [
    ("", "datasets: this key is needed"),
    ("just words", "expected keys with values"),
    ("dataset: {a: {sklearn: iris}}", "line 1: dataset: unknown key; did you mean datasets?"),
    ("datasets: {}", "datasets: expected at least one entry"),
    ("datasets: [iris]", "datasets: expected keys with values"),
    ("datasets:\n\ta: {sklearn: iris}", "line 2: not valid YAML"),
    ("datasets:\n\ta: {sklearn: iris}", "(line 2 has a tab"),
    ("datasets:\n  a:\n    sklearn:\u00a0iris\n    target: x", "(line 3 has a no-break space"),
    ("datasets:\n  a:\n    sklearn：iris", "(line 3 has a full-width colon"),
    ("datasets: {a: {sklearn: ＩＲＩＳ}}", "did you mean iris?"),
    ("datasets:\n  a: {sklearn: irs}", "line 2: datasets.a.sklearn: expected"),
    ("datasets:\n  a: {sklearn: irs}", "did you mean iris?"),
    ("datasets:\n  a:\n    sklearn: iris\n    traget: x", "line 4: datasets.a.traget: unknown key"),
    ("datasets: {a: {sklearn: iris, zzz: 1}}", "the keys here are encoding"),
    ("datasets: {a: {sklearn: iris, openml: 1}}", "datasets.a: give exactly one of"),
    ("datasets: {a: {path: gone.csv}}", "datasets.a.path: there is no file"),
    ("datasets: {a: {path: '*.gone'}}", "no file matches"),
    ("datasets:\n  a: {sklearn: iris}\n  a: {sklearn: wine}", "line 3: datasets.a: this key is"),
    ("datasets: {a: {sklearn: iris}, A: {sklearn: wine}}", "would share a folder"),
    ("datasets: {fish: {sklearn: iris}, all: {path: 'data/*'}}", "would share a folder"),
    ("datasets: {'..': {sklearn: iris}}", "a folder's name cannot"),
    ("datasets: {../up: {sklearn: iris}}", "a folder's name cannot"),
    ('datasets: {"a\\nb": {sklearn: iris}}', "a folder's name cannot"),
    (f"datasets: {{{'名' * 70}: {{sklearn: iris}}}}", "longer than 200 bytes"),
    ("datasets: &a {b: *a}", "not a study in YAML"),
    (DATA + "algorithms: {report.md: {algorithm: id3}}", "cannot end as a file's does"),
    (DATA + "algorithms: {/a: {algorithm: id3}}", "a folder's name cannot"),
    (DATA + "evaluation: {method: kfold}", "did you mean k_fold?"),
    (DATA + "evaluation: {metric: acuracy}", "did you mean accuracy?"),
    (DATA + "evaluation: {fold: 5}", "evaluation.fold: unknown key; did you mean folds?"),
    (DATA + "evaluation: {folds: 5}", "folds has no effect without method: k_fold"),
    (DATA + "seed: soon", "seed: expected a valid integer, found 'soon'"),
    (algorithm("{algorithm: C4.5}"), "did you mean c45?"),
    (algorithm("{max_depth: 2}"), "line 3: algorithms.a: give an algorithm"),
    (algorithm("{algorithm: cart, maxdepth: 2}"), "a.maxdepth: unknown key; did you mean max_dep"),
    (algorithm("{algorithm: cart, max_depth: -1}"), "a.max_depth: expected greater than or equal"),
    (algorithm("{algorithm: cart, cp: cvv}"), "a.cp: expected a valid number or 'cv', found"),
    (algorithm("{algorithm: cart, cp: 0.1}"), "cp has no effect without prune: cost_complexity"),
    (algorithm("{algorithm: cart, params: {a: 1}}"), "params has no effect without estimator"),
    (algorithm("{algorithm: cart, grid: {max_dept: [1]}}"), "did you mean max_depth?"),
    (algorithm("{algorithm: cart, tune: {ties: [first, lats]}}"), "did you mean last?"),
    (algorithm("{algorithm: cart, grid: {max_depth: 1}}"), "expected a valid list"),
    (algorithm("{algorithm: cart, grid: {max_depth: [1, 1]}}"), "would share a folder"),
    (algorithm("{algorithm: cart, ties: last, grid: {ties: [first]}}"), "set in two places"),
    (algorithm(f"{{algorithm: cart, grid: {dict.fromkeys('abcdefghi', TEN)}}}"), "over the limit"),
    (algorithm("{estimator: os.system, params: {command: ls}}"), "not a scikit-learn classifier"),
    (algorithm("{estimator: sklearn.svm.SVC, max_depth: 1}"), "its settings go in params"),
    (algorithm("{estimator: sklearn.svm.SVC, params: {c: 1}}"), "the params do not suit"),
]


@pytest.mark.parametrize(("text", "message"), MISTAKES)
def test_a_mistake_is_named_in_one_line(tmp_path, text, message):
    with pytest.raises(DtreeError) as raised:
        Plan.from_file(write_study(tmp_path, text))
    assert message in str(raised.value)
    assert "study.yaml" in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_study_of_too_many_results_is_refused(tmp_path):
    datasets = ", ".join(f"d{i}: {{sklearn: iris}}" for i in range(201))
    grid = f"{{max_depth: {TEN}, min_samples_leaf: {TEN}}}"
    text = f"datasets: {{{datasets}}}\nalgorithms: {{cart: {{grid: {grid}}}}}"
    with pytest.raises(DtreeError, match="over the limit of 20,000"):
        Plan.from_file(write_study(tmp_path, text))


@pytest.mark.parametrize(
    "level",
    ["[*k{0}, *k{0}, *k{0}]", "{{<<: *k{0}, <<: *k{0}, <<: *k{0}}}", "{{<<: [*k{0}, *k{0}]}}"],
)
def test_aliases_cannot_unfold_without_end(tmp_path, monkeypatch, level):
    monkeypatch.setattr("dtree.study.study_file.MAX_VALUES", 1000)
    levels = [f"k{i + 1}: &k{i + 1} {level.format(i)}" for i in range(40)]
    with pytest.raises(DtreeError, match="more than 1,000 values"):
        Plan.from_file(write_study(tmp_path, "\n".join(["k0: &k0 {a: b}", *levels])))
