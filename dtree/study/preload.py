"""What every worker needs, loaded once by the process that they are forked from."""

import gc
from contextlib import suppress
from importlib import import_module

from dtree.learn.compiled import is_compiled, load_kernels
from dtree.study import collect_garbage_rarely

collect_garbage_rarely()
# A job that needs what fails here will say so itself.
with suppress(Exception):
    for module in ("data.prepare", "report.algorithm", "report.dataset", "study.run"):
        import_module(f"dtree.{module}")
    for module in ("pyarrow.parquet", "pygraphviz", "scipy.special"):
        import_module(module)
    if is_compiled():
        load_kernels()
# The collector would otherwise copy every page that the workers share.
gc.freeze()
