"""How many of the leave-one-out trees share each split of the tree."""

from dtree.learn.options import Options
from dtree.study.work import STABILITY, Files, Work
from dtree.tree.storage import load_tree


def stability(work: Work) -> Files:
    from dtree.learn.stability import stability

    options = Options.model_validate_json((work.folder / "options.json").read_bytes())
    tree = load_tree(work.folder / "tree.json")
    shares = stability(
        work.prepared().dataset, options, tree, threads=work.threads, progress=work.progress
    )
    return {"stability.json": STABILITY.dump_json(shares) + b"\n"}
