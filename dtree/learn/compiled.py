"""Compiling the kernels ahead of their first use, so that a run can say that it is doing so."""

from dtree.cache import kernel_folder

MARKER = "complete"


def is_compiled() -> bool:
    return (kernel_folder() / MARKER).exists()


def compile_kernels() -> None:
    """Use every kernel once, on a few rows."""
    import numpy as np

    from dtree.data.schema import Column, Dataset, Schema
    from dtree.learn.explain import explain
    from dtree.learn.fit import fit
    from dtree.learn.options import Options
    from dtree.learn.stability import leave_one_out_with_stability
    from dtree.tree.predict import predict

    schema = Schema((Column("x", "numeric"),) * 2, Column("y", "nominal", ("a", "b")))
    cells = np.tile(np.arange(20.0), (2, 1))
    dataset = Dataset(schema, cells, cells[0] // 10, np.ones(20))
    for prune in ("error_based", "cost_complexity", "reduced_error"):
        options = Options(prune=prune)
        tree = fit(dataset, options)
        predict(tree, cells)
        predict(tree, np.asfortranarray(cells))
        explain(dataset, options, tree, [0])
        leave_one_out_with_stability(dataset, options, tree)
    (kernel_folder() / MARKER).touch()
