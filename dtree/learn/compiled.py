"""Compiling the kernels ahead of their first use, so that a run can say that it is doing so."""

import subprocess
import sys
from functools import cache

import dtree.learn.explain
import dtree.learn.refits
import dtree.learn.stability  # noqa: F401  (between them, these import every kernel)
from dtree._numba import cache as kernel_cache
from dtree._numba.jit import DISABLED, KERNELS, Kernel
from dtree.learn.grow.descent import descend


@cache
def _marker() -> str:
    return f"all-{kernel_cache.fingerprint(sorted(KERNELS, key=_name))}"


def _name(kernel: Kernel) -> tuple[str, str]:
    return kernel.function.__module__, kernel.function.__name__


def is_compiled() -> bool:
    return DISABLED or kernel_cache.read(_marker()) is not None


def load_kernels() -> None:
    """Load them all now, the largest first, compiling any that the cache lacks."""
    for kernel in sorted(KERNELS, key=lambda kernel: kernel is not descend):
        kernel.load()


def compile_kernels() -> None:
    """Numba compiles on one core, so a second process takes all but the largest kernel."""
    if not is_compiled():
        with subprocess.Popen([sys.executable, "-m", __name__]):
            load_kernels()
        kernel_cache.write(_marker(), b"")


if __name__ == "__main__":
    for kernel in reversed(KERNELS):
        if kernel is not descend:
            kernel.load()
