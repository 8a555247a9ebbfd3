"""A short, slow learner written straight from the definitions, as an oracle for unpruned trees.

A row is (cells, target, weight). A tree is a prediction, or (feature, question, subtrees).
"""

import math
from itertools import combinations

TIE = 1e-9


def weight(rows):
    return sum(row[2] for row in rows)


def entropy(parts):
    return -sum(part / sum(parts) * math.log2(part / sum(parts)) for part in parts if part > TIE)


def summary(rows, n_classes):
    if not n_classes:
        return [sum(y * w for _, y, w in rows) / weight(rows)]
    return [sum(w for _, y, w in rows if y == k) / weight(rows) for k in range(n_classes)]


def impurity(rows, n_classes, criterion):
    if not rows:
        return 0
    shares = summary(rows, n_classes)
    if criterion == "squared_error":
        return sum(w * (y - shares[0]) ** 2 for _, y, w in rows) / weight(rows)
    return 1 - sum(p * p for p in shares) if criterion == "gini" else entropy(shares)


def questions(values, column, splits):
    """Each possible split, as a description and the values that go down each branch."""
    if not column.values:
        for at in range(1, len(values)):
            yield (values[at - 1] + values[at]) / 2, [values[:at], values[at:]]
    elif splits == "multiway":
        yield "multiway", [[value] for value in range(len(column.values))]
    else:
        for size in [1] if splits == "one_vs_rest" else range(1, len(values)):
            for group in combinations(values, size):
                yield group, [group, [value for value in values if value not in group]]


def offers(rows, schema, options, used=()):
    """Per feature, its best split: (gain, gain ratio, feature, question, branches)."""

    def cost(part):
        return weight(part) * impurity(part, len(schema.target.values), options.criterion)

    for feature, column in enumerate(schema.features):
        known = [row for row in rows if not math.isnan(row[0][feature])]
        best = None
        values = sorted({row[0][feature] for row in known})
        for question, groups in questions(values, column, options.splits):
            branches = [[row for row in known if row[0][feature] in group] for group in groups]
            sizes = [weight(branch) for branch in branches]
            if sum(size >= options.min_samples_leaf - 1e-6 for size in sizes) < 2:
                continue
            gain = (cost(known) - sum(map(cost, branches))) / weight(rows)
            if best is None or gain > best[0] + TIE:
                ratio = gain / entropy([*sizes, weight(rows) - weight(known)])
                best = (gain, ratio, feature, question, branches)
        if best and feature not in used:
            yield best


def choose(found, schema, options, n_training):
    key, tie = 0, TIE
    if options.criterion == "gain_ratio":
        few = [len(column.values) < 0.3 * n_training - 1e-6 for column in schema.features]
        gains = [offer[0] for offer in found if few[offer[2]] or not any(few)]
        found = [offer for offer in found if gains and offer[0] >= sum(gains) / len(gains) - 1e-3]
        key, tie = 1, 1e-6
    tied = [offer for offer in found if offer[key] >= max(other[key] for other in found) - tie]
    winner = tied and tied[0 if options.ties == "first" else -1]
    return winner if winner and winner[0] >= options.min_gain - TIE else None


def grow(rows, schema, options, n_training, depth=0, used=()):
    n_classes = len(schema.target.values)
    leaf = summary(rows, n_classes)
    if (
        impurity(rows, n_classes, options.criterion) <= options.min_impurity + TIE
        or depth == options.max_depth
        or weight(rows) < options.min_samples_split - 1e-6
    ):
        return leaf
    winner = choose(list(offers(rows, schema, options, used)), schema, options, n_training)
    if winner is None:
        return leaf
    _, _, feature, question, branches = winner
    unknown = [row for row in rows if math.isnan(row[0][feature])]
    used = () if options.reuse_features else (*used, feature)
    subtrees = []
    for branch in branches:
        share = weight(branch) / sum(map(weight, branches))
        part = branch + [(cells, y, w * share) for cells, y, w in unknown]
        subtrees.append(
            grow(part, schema, options, n_training, depth + 1, used) if branch else leaf
        )
    return feature, question, subtrees
