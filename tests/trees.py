"""Trees of every shape, and small datasets, for tests that need no learner."""

import numpy as np

from dtree.data.schema import Column, Dataset, Schema
from dtree.tree.model import NO_BRANCH, Kind, Node, NodeRecord, Route, TestRecord, Tree
from dtree.tree.model import Test as Question

AWKWARD = ("R&D<5", '6"', "C:\\", "O'Neil", "a|b", "<script>", "=1+1", "好瓜", "01", "1", "None")
FEATURES = (
    Column("x", "numeric"),
    Column('t_weight "kg"', "numeric"),
    Column("O'Neil; --", "nominal", AWKWARD[:4]),
    Column("色泽 {0}", "nominal", AWKWARD[4:]),
    Column("when", "date"),
    Column("age", "nominal", ("young", "middle", "old"), edges=(18.0, 65.1)),
    Column("flag", "nominal", (False, True)),
)
CLASSES = Column("y", "nominal", ("it's", "=1+1", "否"))
NUMBER = Column("y", "numeric")
NOON = 1_704_283_200.0


def from_nodes(schema, nodes):
    records = []
    tests = []
    routes = []
    for node in nodes:
        fallback = NO_BRANCH if node.fallback is None else node.fallback
        links = (len(tests), len(node.tests), node.children.start, len(node.children))
        records.append((*links, fallback, node.weight, node.impurity))
        for test in node.tests:
            pairs = [(value, side) for side, group in enumerate(test.groups) for value in group]
            tests.append((test.feature, test.kind, len(routes), len(pairs), test.threshold))
            routes += sorted(pairs)
    predictions = np.array([node.prediction for node in nodes], np.float64)
    return Tree(
        schema,
        np.array(records, NodeRecord.dtype),
        np.array(tests, TestRecord.dtype),
        np.array(routes, Route.dtype),
        predictions,
    )


def random_tree(seed, target=CLASSES, size=40):
    random = np.random.default_rng(seed)

    def question(multiway_too):
        feature = int(random.integers(len(FEATURES)))
        column = FEATURES[feature]
        if column.kind != "nominal":
            number = random.choice([random.normal(), round(random.normal(), 2), 1e-8, 20240100.5])
            moment = NOON + random.choice([0, 43_200, 0.5, 86_400 * random.normal()])
            kind = Kind.AT_MOST if multiway_too or random.random() < 0.5 else Kind.ABOVE
            return Question(feature, kind, float(moment if column.kind == "date" else number))
        order = random.permutation(len(column.values)).tolist()
        kind = Kind(random.integers(Kind.MULTIWAY if multiway_too else Kind.SUBSET, 5))
        cut = int(random.integers(1, len(order)))
        groups = {
            Kind.MULTIWAY: (),
            Kind.SUBSET: (tuple(sorted(order[:cut])), tuple(sorted(order[cut : cut + 2]))),
            Kind.ONE_VS_REST: ((order[0],), ()),
        }
        return Question(feature, kind, groups=groups[kind])

    def prediction():
        if target.kind != "nominal":
            return (float(random.choice([0, random.normal(), 1e9 + random.normal()])),)
        counts = random.multinomial(random.integers(1, 4), [1 / 3] * 3)
        return tuple(counts / counts.sum())

    nodes, waiting = [], [(9.0, prediction())]
    for weight, outputs in waiting:
        if not weight or len(waiting) >= size or (nodes and random.random() < 0.2):
            nodes.append(Node(weight, 0.0, outputs))
            continue
        tests = [question(multiway_too=True)]
        multiway = tests[0].kind == Kind.MULTIWAY
        n_branches = len(FEATURES[tests[0].feature].values) if multiway else 2
        tests += [question(False) for _ in range(0 if multiway else random.integers(3))]
        fallback = (
            int(random.integers(n_branches)) if not multiway and random.random() < 0.4 else None
        )
        children = range(len(waiting), len(waiting) + n_branches)
        nodes.append(Node(weight, 0.5, outputs, tuple(tests), children, fallback))
        weights = np.append(1, random.integers(0 if multiway else 1, 4, n_branches - 1))
        waiting += [(w, prediction() if w else outputs) for w in weight * weights / weights.sum()]
    return from_nodes(Schema(FEATURES, target), nodes)


def chain(depth, fallback=0):
    """The tree for y = x mod 2 on x = 0 ... depth."""
    nodes = []
    for x in range(depth):
        test = Question(0, Kind.AT_MOST, x + 0.5)
        children = range(2 * x + 1, 2 * x + 3)
        nodes.append(Node(depth + 1 - x, 0.5, (0.5, 0.5), (test,), children, fallback))
        nodes.append(Node(1, 0, (1 - x % 2, x % 2)))
    nodes.append(Node(1, 0, (1 - depth % 2, depth % 2)))
    return from_nodes(Schema(FEATURES[:1], Column("y", "nominal", ("even", "odd"))), nodes)


def dataset_of(cells, targets, classes=()):
    """A dataset of numeric features, for regression unless it has classes."""
    features = tuple(Column(f"x{index}", "numeric") for index in range(len(cells)))
    target = Column("y", "nominal", tuple(classes)) if classes else NUMBER
    cells, targets = np.array(cells, float), np.array(targets, float)
    return Dataset(Schema(features, target), cells, targets, np.ones(len(targets)))


def probing_cells(tree, seed=0, n_rows=300):
    """Missing and unseen values, thresholds and their neighbours. Bins hold raw numbers."""
    random, cells = np.random.default_rng(seed), []
    for index, column in enumerate(tree.schema.features):
        limits = np.append(tree.tests["threshold"][tree.tests["feature"] == index], column.edges)
        if column.kind == "date":
            micros = np.round(np.append(limits, NOON) * 1e6)
            options = np.concatenate([micros - 1, micros, micros + 1]) / 1e6
        elif column.kind == "numeric" or column.edges:
            options = [0, *limits, *np.nextafter(limits, np.inf), *np.nextafter(limits, -np.inf)]
        else:
            options = np.arange(len(column.values) + (column.values != (False, True)))
        cells.append(np.where(random.random(n_rows) < 0.15, np.nan, random.choice(options, n_rows)))
    return np.array(cells)
