"""Compiling the kernels ahead of their first use, so that a run can say that it is doing so."""

import subprocess
import sys

from dtree.cache import kernel_folder

MARKER = "complete"


def is_compiled() -> bool:
    return (kernel_folder() / MARKER).exists()


def compile_kernels() -> None:
    """Numba compiles on one core, so a second process takes all but the largest kernel."""
    if is_compiled():
        return
    with subprocess.Popen([sys.executable, "-m", "dtree.learn.warm_up"]):
        from dtree.learn.warm_up import use_all

        use_all()
    (kernel_folder() / MARKER).touch()
