"""The compile cache, running without the JIT, and running short of memory."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dtree

ROOT = Path(dtree.__file__).parents[1]
# Compiles one small kernel, and prints how many signatures were not in the cache.
ONE_KERNEL = """
import numpy as np
from dtree.learn.encode.hashing import add_to_hashes, hash_rows
assert len(set(hash_rows(np.eye(3)))) == 3
print(add_to_hashes.compiled.stats.cache_misses.total())
"""
FINGERPRINT = "from dtree.learn.compiled import _marker; print(_marker())"


def python(*words, cwd=ROOT, **variables):
    environment = os.environ | {"PYTHONPATH": str(cwd)} | variables
    done = subprocess.run(
        [sys.executable, *words], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def test_the_property_tests_pass_as_plain_python():
    assert "3 passed" in python("-m", "pytest", "tests/learn/without_jit.py", NUMBA_DISABLE_JIT="1")


def test_a_damaged_cache_is_mended(tmp_path):
    assert python("-c", ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)) == "1"
    [file] = (tmp_path / "kernels").iterdir()
    file.write_bytes(file.read_bytes()[:500])
    assert [python("-c", ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)] == ["1", "0"]


def test_an_unwritable_home_still_gets_a_cache(tmp_path):
    (home := tmp_path / "home").write_text("a file, which not even root can write into")
    places = {
        "HOME": str(home),
        "XDG_CACHE_HOME": "",
        "NUMBA_CACHE_DIR": "",
        "TMPDIR": str(tmp_path),
    }
    assert [python("-c", ONE_KERNEL, **places) for _ in range(2)] == ["1", "0"]


def test_the_cache_goes_by_what_is_compiled_and_not_by_where(tmp_path):
    shutil.copytree(ROOT / "dtree", tmp_path / "dtree")

    def after_editing(name, old, new):
        file = tmp_path / "dtree" / "learn" / name
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
        return python("-c", FINGERPRINT, cwd=tmp_path)

    original = python("-c", FINGERPRINT)
    assert (
        after_editing("explain.py", "MOST_VALUES_LISTED = ", "MOST_VALUES_LISTED = 1 + ")
        == original
    )
    assert after_editing("split/criteria.py", "\n@step", "\n# A comment.\n@step") == original
    constant = after_editing("split/subsets.py", "MOST_REFINEMENTS = ", "MOST_REFINEMENTS = 1 + ")
    formula = after_editing("split/criteria.py", "amount * amount", "amount**2")
    assert len({original, constant, formula}) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="limits the data segment")
def test_memory_is_reserved_in_step_with_use_and_a_shortage_is_one_line():
    program = """
import resource, numpy as np, dtree
random = np.random.default_rng(0)
X = random.normal(size=(50_000, 10))
y = X[:, 0] + random.normal(size=len(X)) > 0
model = dtree.TreeClassifier(n_jobs=2, max_depth=10)
dtree.leave_one_out(model, X[:3000], y[:3000])
def allow(megabytes):
    used = int(next(line for line in open("/proc/self/status") if "VmData" in line).split()[1])
    resource.setrlimit(resource.RLIMIT_DATA, (used * 1024 + megabytes * 2**20, -1))
allow(700)
print(len(dtree.leave_one_out(model, X, y)))
more = np.tile(X, (10, 1)), np.tile(y, 10)
allow(100)
try:
    model.fit(*more)
except dtree.DtreeError as error:
    print(error)
"""
    count, message = python("-c", program).splitlines()
    assert count == "50000" and "not enough memory" in message
