"""tree.json: a tree as plain data, in the format that docs/trees.md describes.

The file holds counts, never offsets: those are worked out on loading, so a damaged file cannot
point outside an array or form a cycle. What is left to go wrong is checked before a tree is made.
"""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from dtree._numba.arrays import Item, Records
from dtree.data.schema import Column, Floats, Schema
from dtree.errors import DtreeError
from dtree.tree.model import (
    NO_BRANCH,
    Kind,
    NodeRecord,
    Route,
    TestRecord,
    Tree,
    gather_runs,
    starts,
)

FORMAT = "dtree-tree"
VERSION = 2

Count = Annotated[int, Field(ge=0, lt=2**31)]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)


class _Nodes(_Part):
    n_children: list[Count]
    n_tests: list[Count]
    fallback: list[Annotated[int, Field(ge=NO_BRANCH, lt=2**31)]]
    weight: list[Annotated[float, Field(ge=0)]]
    impurity: list[float]


class _Tests(_Part):
    feature: list[Count]
    kind: list[Annotated[int, Field(ge=0, lt=len(Kind))]]
    threshold: list[float]
    n_routes: list[Count]


class _Routes(_Part):
    value: list[Count]
    branch: list[Annotated[int, Field(ge=0, le=1)]]


class _File(_Part):
    format: Literal["dtree-tree"]
    version: Annotated[int, Field(ge=1, le=VERSION)]
    columns: Schema
    nodes: _Nodes
    tests: _Tests
    routes: _Routes
    predictions: list[float]
    # Since version 2.
    observed: list[float] | None = None
    costs: list[Annotated[float, Field(ge=0)]] | None = None
    class_factors: list[Annotated[float, Field(ge=0)]] | None = None
    best_params: dict[str, JsonValue] | None = None


def to_json(tree: Tree) -> str:
    """The text of tree.json. Equal trees give equal text, and every float is kept exactly."""
    tests = gather_runs(tree.tests, tree.nodes["first_test"], tree.nodes["n_tests"])
    routes = gather_runs(tree.routes, tests["first_route"], tests["n_routes"])
    arrays = {name: getattr(tree, name) for name in ("observed", "costs", "class_factors")}
    more = {name: array.ravel().tolist() for name, array in arrays.items() if array is not None}
    if tree.best_params:
        more["best_params"] = tree.best_params
    file = _File.model_construct(
        format=FORMAT,
        version=VERSION,
        columns=tree.schema,
        nodes=_to_lists(tree.nodes, _Nodes),
        tests=_to_lists(tests, _Tests),
        routes=_to_lists(routes, _Routes),
        predictions=tree.predictions.ravel().tolist(),
        **more,
    )
    return file.model_dump_json(exclude=_File.model_fields.keys() - file.model_fields_set) + "\n"


def from_json(text: str | bytes, name: str = "tree.json") -> Tree:
    """The tree in `text`, or an error that calls the file `name` and says what is wrong with it."""
    try:
        return _assemble(_File.model_validate_json(text))
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("version",) and first["type"] == "less_than_equal":
            raise DtreeError(
                f"{name} has format version {first['input']}, and this dtree reads up to version "
                f"{VERSION}: upgrade dtree"
            ) from None
        fault = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
    except _Damaged as error:
        fault = str(error)
    raise DtreeError(f"{name} is damaged, or is not a tree that dtree saved ({fault})")


def load_tree(path: str | Path) -> Tree:
    try:
        return from_json(Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf"), str(path))
    except OSError as error:
        raise DtreeError(f"cannot read {path}: {error.strerror}") from error


class _Damaged(Exception):
    pass


def _require(holds: Any, fault: str) -> None:
    if not np.all(holds):
        raise _Damaged(fault)


def _to_lists(records: Records[Item], part: type[_Part]) -> Any:
    return part.model_construct(**{field: records[field].tolist() for field in part.model_fields})


def _to_records(part: _Part, kind: type[Item]) -> Records[Item]:
    lengths = {len(column) for _, column in part}
    _require(len(lengths) == 1, f"the lists {', '.join(dict(part))} differ in length")
    records = kind.zeros(lengths.pop())
    for field, column in part:
        records[field] = column
    return records


def _shaped(numbers: list[float] | None, name: str, *shape: int) -> Floats | None:
    if numbers is None:
        return None
    _require(0 < len(numbers) == np.prod(shape), f"{name} does not match the nodes and classes")
    return np.reshape(numbers, shape)


def _assemble(file: _File) -> Tree:
    nodes = _to_records(file.nodes, NodeRecord)
    tests = _to_records(file.tests, TestRecord)
    routes = _to_records(file.routes, Route)
    _require(nodes["n_children"].sum() == len(nodes) - 1, "n_children does not count the nodes")
    _require(nodes["n_tests"].sum() == len(tests), "n_tests does not count the tests")
    _require(tests["n_routes"].sum() == len(routes), "n_routes does not count the routes")
    nodes["first_child"] = 1 + starts(nodes["n_children"])
    nodes["first_test"] = starts(nodes["n_tests"])
    tests["first_route"] = starts(tests["n_routes"])

    classifies = file.columns.task == "classification"
    width = len(file.columns.target.values) if classifies else 1
    predictions = np.array(file.predictions)
    _require(0 < len(predictions) == width * len(nodes), "predictions do not match the nodes")
    n_classes = len(file.columns.target.values)
    tree = Tree(
        file.columns,
        nodes,
        tests,
        routes,
        predictions.reshape(-1, width),
        _shaped(file.observed, "observed", len(nodes), width),
        _shaped(file.costs, "costs", n_classes, n_classes),
        _shaped(file.class_factors, "class_factors", n_classes),
        file.best_params or {},
    )
    if classifies:
        for shares in (tree.predictions, tree.means):
            add_up = (shares >= 0).all() and np.allclose(shares.sum(axis=1), 1)
            _require(add_up, "shares do not add up to 1")
    _check_nodes(tree)
    _check_tests(tree)
    return tree


def _check_nodes(tree: Tree) -> None:
    nodes = tree.nodes
    splits = nodes["n_children"] > 0
    _require(tree.parents < np.arange(len(tree)), "a node does not descend from the root")
    _require(splits == (nodes["n_tests"] > 0), "a split has no test, or a leaf has one")
    _require(nodes["fallback"] < nodes["n_children"], "a fallback is not a branch of its node")
    weights = nodes["weight"][splits]
    below = np.bincount(tree.parents[1:], nodes["weight"][1:], len(tree))[splits]
    _require(abs(below - weights) < 1e-4 * weights, "a split does not weigh what its branches do")


def _check_tests(tree: Tree) -> None:
    tests, routes, features = tree.tests, tree.routes, tree.schema.features
    _require(len({column.name for column in features}) == len(features), "a feature is repeated")
    _require(all(map(_bins_fit, features)), "a column's edges do not match its values")
    _require(tests["feature"] < len(features), "a test names no feature")
    nominal = np.array([column.kind == "nominal" for column in features], bool)[tests["feature"]]
    n_values = np.array([len(column.values) for column in features], int)[tests["feature"]]
    kind, n_routes = tests["kind"], tests["n_routes"]
    _require(nominal == (kind >= Kind.MULTIWAY), "a test does not suit its feature's type")
    owners = np.repeat(tree.nodes, tree.nodes["n_tests"])
    n_branches = np.where(kind == Kind.MULTIWAY, n_values, 2)
    _require(owners["n_children"] == n_branches, "a test does not have one branch for each child")
    is_alone = (owners["n_tests"] == 1) & (owners["fallback"] == NO_BRANCH)
    _require(is_alone[kind == Kind.MULTIWAY], "a multiway test has a surrogate or a fallback")
    _require((n_routes > 0) == (kind >= Kind.SUBSET), "a test's routes do not suit its kind")
    _require(routes["value"] < np.repeat(n_values, n_routes), "a route names no value")
    test_of = np.repeat(np.arange(len(tests)), n_routes)
    _require((np.diff(routes["value"]) > 0) | (np.diff(test_of) > 0), "routes are out of order")
    n_first = np.bincount(test_of, routes["branch"] == 0, len(tests))
    _require(((n_first > 0) & (n_first < n_routes))[kind == Kind.SUBSET], "a subset is empty")
    is_lone = (n_first == 1) & (n_routes == 1)
    _require(is_lone[kind == Kind.ONE_VS_REST], "a test does not set one value apart")


def _bins_fit(column: Column) -> bool:
    in_order = all(low < high for low, high in pairwise(column.edges))
    return not column.edges or (in_order and len(column.values) == len(column.edges) + 1)
