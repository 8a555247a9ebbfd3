"""Run by `make test-slurm`, which starts the cluster."""

import subprocess

from tests.study.studies import STUDY, dtree_process, outputs, write_study

ONE_NODE = [
    *("--workflow-profile", "slurm", "--cores", "2"),
    *("--slurm-no-account", "--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
]


def test_a_cluster_gives_the_results_of_a_local_run(tmp_path):
    more = """
  grid: {algorithm: cart, grid: {max_depth: [1, 2], min_samples_leaf: [2]}}
  bad: {estimator: sklearn.svm.SVC, params: {C: -1}}"""
    write_study(tmp_path, STUDY.replace("  id3: {algorithm: id3}\n", "") + more)
    dtree_process(tmp_path, "run", "study.yaml", "--out", "local", status=1)
    dtree_process(tmp_path, "run", "study.yaml", "--out", "cluster", "--", *ONE_NODE, status=1)

    assert outputs(tmp_path / "cluster") == outputs(tmp_path / "local")
    listing = ["squeue", "--states", "all", "--noheader", "--format", "%T"]
    states = sorted(subprocess.check_output(listing, text=True).split())
    assert states == ["COMPLETED"] * 2 + ["FAILED"] * 2
