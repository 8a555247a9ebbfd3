"""Run by `make test-slurm`, which starts the cluster."""

import subprocess

from tests.study.studies import STUDY, dtree, outputs, write_study

ONE_NODE = [
    *("--workflow-profile", "slurm", "--cores", "2"),
    *("--slurm-no-account", "--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
]


def test_a_cluster_gives_the_results_of_a_local_run(tmp_path):
    write_study(tmp_path, STUDY)
    dtree(tmp_path, "run", "study.yaml", "--out", "local")
    dtree(tmp_path, "run", "study.yaml", "--out", "cluster", "--", *ONE_NODE)

    assert outputs(tmp_path / "cluster") == outputs(tmp_path / "local")
    listing = ["squeue", "--states", "all", "--noheader", "--format", "%T"]
    assert subprocess.check_output(listing, text=True).split() == ["COMPLETED"] * 2
