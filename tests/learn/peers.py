"""The public datasets, and the peers' printed trees as data."""

import re
from functools import cache

import pandas as pd

from dtree.data.frames import infer_dataset
from dtree.data.reading import read_table

LARGE = ["adult", "hypothyroid", "kr-vs-kp", "letter", "mushroom", "nursery", "segment", "splice"]
SMALL = [
    *["breast-cancer", "breast-w", "contact-lenses", "credit-g", "diabetes", "ecoli", "glass"],
    *["iris", "labor", "soybean", "tic-tac-toe", "vote", "weather.nominal", "weather.numeric"],
    *["wine", "zoo"],
]
CLASSIFICATION = [*SMALL, "car", *LARGE]
REGRESSION = ["abalone", "autoMpg", "cpu.with.vendor", "servo"]


@cache
def load(corpus, name):
    """A dataset as the peers saw it. `NAME+id` keeps its identifier column."""
    index = pd.read_csv(corpus / "datasets" / "datasets.tsv", sep="\t", index_col="name")
    entry = index.loc[name.removesuffix("+id")]
    frame = read_table(corpus / "datasets" / entry.file)
    targets = frame.pop(entry.target)
    if pd.notna(entry.id_column) and not name.endswith("+id"):
        del frame[entry.id_column]
    return infer_dataset(frame, targets, entry.task)


def lines(corpus, path):
    return (corpus / "reference" / path).read_text("utf-8").splitlines()


def weka_tree(corpus, learner, name):
    """Per branch: its depth, feature, relation, value or threshold, class, weight and errors."""
    branches = []
    for line in lines(corpus, f"weka/{learner}/{name}.txt"):
        pattern = r"([| ]*)(.+?) (=|<=|>) (.+?)(?:: (.+?)(?: \(([\d.]+)(?:/([\d.]+))?\))?)?"
        bars, feature, relation, value, label, weight, errors = re.fullmatch(pattern, line).groups()
        value = value if relation == "=" else float(value)
        sizes = [float(weight), float(errors or 0)] if weight else []
        branches.append((bars.count("|"), feature, relation, value, label, *sizes))
    return branches


def rpart_tree(corpus, name):
    """By node number: its condition, its rows, its error and whether it is a leaf."""
    nodes = {}
    for line in lines(corpus, f"rpart/default/{name}.txt"):
        if found := re.match(r" *(\d+)\) (.+?(?<!<)) +(\d+) +([-\d.e+]+) ", line):
            number, condition, n_rows, error = found.groups()
            nodes[int(number)] = (condition, int(n_rows), float(error), line.rstrip().endswith("*"))
    return nodes
