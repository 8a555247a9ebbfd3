"""A study: its YAML, the jobs that it calls for, and the folder that holds their results."""

import atexit
import gc
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel has the workflow inside the package, and a checkout has it beside the package.
HOME = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parent
SNAKEFILE = str(HOME / "Snakefile")
# By its file, or a folder named `default` where the command is given would stand in for it.
PROFILE = str(HOME / "profiles" / "default" / "config.yaml")


def collect_garbage_rarely() -> None:
    """In a process that only runs one command, rescanning the imports' objects is time lost."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
