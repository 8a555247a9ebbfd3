"""Small studies, and running them as a user does."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
STUDY = """
datasets:
  西瓜 2.0: {path: data/watermelon.csv, classes: [是, 否]}
  fish: {path: data/fish.csv}
algorithms:
  id3: {algorithm: id3}
  cart: {algorithm: cart, min_samples_split: 3, min_samples_leaf: 2}
"""


def write_study(folder, text=STUDY):
    if not (folder / "data").exists():
        shutil.copytree(ROOT / "config" / "data", folder / "data")
    (folder / "study.yaml").write_text(text, "utf-8")
    return folder / "study.yaml"


def start(folder, module, *arguments, env=None, **options):
    paths = os.pathsep.join([str(ROOT), str(folder), os.environ.get("PYTHONPATH", "")])
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=folder,
        # Without its bytecode, each process would take a second longer to start.
        env=os.environ | {"PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": ""} | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        **options,
    )


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=400)
    finally:
        process.kill()
    assert process.returncode == status, out + err
    return subprocess.CompletedProcess(process.args, status, out, err)


def dtree(folder, *arguments, status=0, **options):
    return finish(start(folder, "dtree", *arguments, **options), status)


def snakemake(folder, *arguments, status=0):
    return finish(start(folder, "snakemake", *arguments), status)


def outputs(folder):
    """Each result that must be the same in every run."""
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        file.as_posix(): (folder / file).read_bytes()
        for file in files
        if not file.parts[0].startswith(".") and file.stem != "timings"
    }
