"""A study whose every name is Chinese, so that any English on its pages is ours."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from dtree.learn.options import Options
from dtree.report.methods import REFERENCES
from tests.study.studies import dtree, write_study

STUDY = """
datasets:
  随访: {path: 随访.csv, costs: {死亡: 3}, test: 随访.csv}
  西瓜: {path: data/watermelon.csv}
  住院: {path: 住院.csv}
algorithms:
  甲: {algorithm: c45}
  乙: {algorithm: compact}
  丙: {algorithm: cart, grid: {max_depth: [1, 12]}}
  丁: {estimator: sklearn.linear_model.LogisticRegression, evaluation: {method: k_fold, folds: 2}}
"""
# Names, symbols, files, commands, and the keys and values of a study.
LATIN = """
    AUC ROC RMSE MAE OR MOVER Kappa Brier Friedman Iman Davenport Holm Wilcoxon CART
    Python NumPy Numba SciPy scikit learn sklearn linear_model LogisticRegression
    dtree export to rules tree report scores timings provenance predictions log results
    json csv tex svg dot html md parquet datasets estimator numeric encoding gb watermelon
    cart compact gini gain_ratio squared_error subset multiway none error_based
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random, n = tmp_path_factory.mktemp("zh"), np.random.default_rng(0), 120
    table = pd.DataFrame(
        {
            "住院号": np.arange(n) + 1,
            "年龄": np.where(random.random(n) < 0.1, np.nan, random.integers(30, 90, n)),
            "分期": random.choice([*"一二三四"], n),
        }
    )
    risk = table.年龄.fillna(60) / 10 + 2 * table.分期.isin([*"三四"]) + random.normal(size=n)
    table.assign(天数=risk.round(2)).to_csv(folder / "住院.csv", index=False)
    outcome = [None, *np.where(risk[1:] > 8, "死亡", "存活")]
    table.assign(结局=outcome).to_csv(folder / "随访.csv", index=False, encoding="gbk")
    write_study(folder, STUDY)
    return folder


def english_in(text):
    text = html.unescape(re.sub(r"<[^<>]*>", " ", text)).replace("\\", "")
    for reference in REFERENCES.values():
        text = text.replace(reference, "")
    return set(re.findall(r"[A-Za-z][A-Za-z_]+", text)) - {*LATIN.split(), *Options.model_fields}


def test_a_study_turns_chinese_without_training_again(folder):
    def dates():
        made = ("prepared.npz", "tree.json", "scores.json")
        return {path: path.stat().st_mtime_ns for name in made for path in folder.rglob(name)}

    dtree(folder, "run", "study.yaml")
    assert "recommended" in english_in((folder / "results/datasets/随访/report.md").read_text())
    before = dates()
    shown = dtree(folder, "run", "study.yaml", "--language", "zh")
    assert dates() == before
    assert "已排除住院号" in shown.stderr
    assert english_in(shown.stdout + shown.stderr) == set()

    pages = [path for path in (folder / "results").rglob("*") if path.suffix in (".html", ".svg")]
    assert len(pages) > 30
    for path in pages:
        text = re.sub(r"(?s)<(style|script)>.*?</\1>", "", path.read_text("utf-8"))
        assert english_in(text) <= {"nodes", "unfolded"}, path
    page = (folder / "results/datasets/西瓜/甲/report.html").read_text("utf-8")
    for term in ("信息增益", "增益率", "留一法", "准确率", "灵敏度", "特异度", 'lang="zh-CN"'):
        assert term in page
    assert "叶结点数" in (folder / "results/datasets/住院/sizes.svg").read_text("utf-8")
    assert "leave-one-out" in (folder / "results/scores.csv").read_text("utf-8")
