"""Where compiled kernels are kept."""

import hashlib
import os
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).parent
SOURCES = (
    "compiler.py",
    "jit.py",
    "reference.py",
    "tree/model.py",
    "tree/predict.py",
    "learn/**/*.py",
)


@cache
def kernel_folder() -> Path:
    """A folder of the user's, named after everything that compiled code depends on.

    Numba alone would miss an edit to a function that a kernel calls from another file.
    """
    digest = hashlib.sha256(f"{PACKAGE} {sys.version} {version('numba')}".encode())
    for pattern in SOURCES:
        for source in sorted(PACKAGE.glob(pattern)):
            digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("dtree")
    return Path(root) / f"kernels-{digest.hexdigest()[:16]}"
