"""Small studies, and running them as a user does."""

import io
import os
import runpy
import shutil
import signal
import subprocess
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest

from dtree.study.run import Run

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


@contextmanager
def as_a_process():
    """Afterwards, undo what a run leaves for the end of its process to undo."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    spy = patch.object(Run, "__init__", autospec=True, side_effect=Run.__init__)
    with spy as runs, patch.dict(os.environ), patch("dtree.study.dag.Dag.launched", None):
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
            for run in (call.args[0] for call in runs.call_args_list):
                for pool, *_ in run.workers._idle:
                    pool.shutdown()
                if run.results.is_claimed:
                    run.results._lock.release()


def in_process(folder, module, *arguments, status=0):
    """Saves a command the seconds that its libraries and its workers' take to load."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        as_a_process(),
        chdir(folder),
        patch("sys.argv", [module, *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as end,
    ):
        runpy.run_module(module, run_name="__main__")
    out, err = (each.buffer.getvalue().decode() for each in (out, err))
    assert end.value.code == status, out + err
    return subprocess.CompletedProcess(arguments, status, out, err)


def dtree(folder, *arguments, status=0):
    return in_process(folder, "dtree", *arguments, status=status)


def dtree_process(folder, *arguments, status=0, **options):
    """Where the environment matters, or all that reaches the terminal."""
    return finish(start(folder, "dtree", *arguments, **options), status)


def snakemake(folder, *arguments, status=0):
    return in_process(folder, "snakemake", *arguments, status=status)


def outputs(folder):
    """Each result that must be the same in every run."""
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        file.as_posix(): (folder / file).read_bytes()
        for file in files
        if not file.parts[0].startswith(".") and file.stem != "timings"
    }
