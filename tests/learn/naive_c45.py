"""C4.5 for complete numeric features, from its published rules, with or without J48's slack.

J48 offers no cut between values at most 1e-5 apart, and compares with thresholds to within 1e-6.
A tree is None for a leaf, or (feature, threshold, left, right).
"""

import numpy as np
from scipy.special import xlogy

DEVIATE = 0.6744897501960817


def bits(counts):
    total = counts.sum(axis=-1)
    return (xlogy(total, total) - xlogy(counts, counts).sum(axis=-1)) / np.log(2)


def expected_errors(n, errors):
    if errors == 0:
        return n and n * (1 - 0.25 ** (1 / n))
    rate, z = (errors + 0.5) / n, DEVIATE
    root = np.sqrt(rate / n - rate**2 / n + z**2 / (4 * n**2))
    return n * (rate + z**2 / (2 * n) + z * root) / (1 + z**2 / n)


class NaiveC45:
    def __init__(self, dataset, prune, like_j48):
        self.cells, self.targets = dataset.cells, dataset.targets.astype(int)
        self.marks = np.eye(len(dataset.schema.target.values))[self.targets]
        self.least_gap, self.slack = (1e-5, 1e-6) if like_j48 else (0, 0)
        self.rows = np.arange(len(dataset))
        self.tree = self.grow(self.rows)[0]
        if prune == "error_based":
            self.tree = self.prune(self.tree, self.rows)

    def errors(self, rows):
        return len(rows) - self.marks[rows].sum(axis=0).max()

    def sides(self, tree, rows):
        left = self.cells[tree[0], rows] <= tree[1] + self.slack
        return rows[left], rows[~left]

    def offer(self, feature, rows):
        rows = rows[np.argsort(self.cells[feature, rows])]
        values, counts, n = self.cells[feature, rows], self.marks[rows].cumsum(axis=0), len(rows)
        least, sizes = max(2, min(25, 0.1 * n / counts.shape[1])), np.arange(1, n)
        roomy = np.minimum(sizes, n - sizes) >= least - 1e-6
        cuts = np.flatnonzero(roomy & (values[:-1] + self.least_gap < values[1:]))
        if not len(cuts):
            return None
        gains = (bits(counts[-1]) - bits(counts[cuts]) - bits(counts[-1] - counts[cuts])) / n
        cut = cuts[np.argmax(gains >= gains.max() - 1e-6)]
        gain = gains[cuts == cut][0] - np.log2(len(cuts)) / n
        middle = (values[cut] + values[cut + 1]) / 2
        column, threshold = self.cells[feature], -np.inf
        below = column[column <= middle + (self.slack or 1e-15 * abs(middle))]
        for value in below[below == np.maximum.accumulate(below)]:
            threshold = value if value - threshold > self.slack else threshold
        ratio = gain * n / bits(np.array([cut + 1, n - cut - 1]))
        return (gain, ratio, feature, threshold) if gain > 1e-6 else None

    def grow(self, rows):
        """A collapsed tree and its training errors."""
        features = range(len(self.cells) if self.errors(rows) else 0)
        offers = [offer for feature in features if (offer := self.offer(feature, rows))]
        if not offers:
            return None, self.errors(rows)
        average = np.mean([offer[0] for offer in offers])
        offers = [offer for offer in offers if offer[0] >= average - 1e-3]
        best = max(offer[1] for offer in offers)
        split = next(offer[2:] for offer in offers if offer[1] >= best - 1e-6)
        subtrees, errors = zip(*map(self.grow, self.sides(split, rows)), strict=True)
        return (*split, *subtrees) if sum(errors) < self.errors(rows) else None, sum(errors)

    def estimate(self, tree, rows):
        if tree is None:
            return expected_errors(len(rows), self.errors(rows))
        return sum(map(self.estimate, tree[2:], self.sides(tree, rows)))

    def prune(self, tree, rows):
        if tree is None:
            return None
        left, right = self.sides(tree, rows)
        tree = (*tree[:2], self.prune(tree[2], left), self.prune(tree[3], right))
        heaviest = tree[2 + (len(right) >= len(left))]
        as_leaf, kept, raised = (self.estimate(each, rows) for each in (None, tree, heaviest))
        if as_leaf <= min(kept, raised) + 0.1:
            return None
        return self.prune(heaviest, rows) if raised <= kept + 0.1 else tree

    def thresholds(self, tree):
        """From left to right, each split's threshold once for each of its branches."""
        return [t for sub in tree[2:] for t in (tree[1], *self.thresholds(sub))] if tree else []

    def predict(self, cells):
        tree, rows = self.tree, self.rows
        while tree:
            side = int(cells[tree[0]] > tree[1] + self.slack)
            tree, rows = tree[2 + side], self.sides(tree, rows)[side]
        return self.marks[rows].sum(axis=0).argmax()
