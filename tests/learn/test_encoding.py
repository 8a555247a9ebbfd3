"""One encoding serves all that is learned from a dataset."""

import weakref
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from dtree.data.prepare import prepare
from dtree.data.prepared import load_prepared
from dtree.data.spec import DatasetSpec
from dtree.evaluate.entries import Evaluator
from dtree.evaluate.settings import Evaluation
from dtree.learn.encode import encoding
from dtree.learn.encode.sample import take_sample
from dtree.learn.explain import Explainer
from dtree.learn.fit import fit
from dtree.learn.options import ALGORITHMS, Options
from dtree.threads import ThreadPool
from dtree.tree.storage import to_json


def test_a_studys_algorithms_encode_a_dataset_once_as_given_and_once_merged(tmp_path):
    with (path := tmp_path / "prepared.npz").open("wb") as file:
        prepare(DatasetSpec(sklearn="iris"), None).save(file)
    with patch.object(encoding, "encode", side_effect=encoding.encode) as encode:
        for name in ALGORITHMS:
            evaluator = Evaluator(load_prepared(path), Evaluation(), 0, 1, lambda _: None)
            trained = evaluator.train(Options(algorithm=name))
            evaluator.trees([trained], True, lambda tree: [0])
            Explainer(load_prepared(path).dataset, trained.options, trained.tree)
    assert [len(call.args[0]) for call in encode.call_args_list] == [150, 149]


def test_trees_do_not_depend_on_what_was_learned_before():
    dataset = prepare(DatasetSpec(sklearn="wine"), None).dataset
    first = dataset.schema.target.values[0]
    groups = np.arange(len(dataset)) // 4
    for chosen, keywords in (
        ({"algorithm": "c45"}, {}),
        ({"class_weight": {first: 0}}, {}),
        ({"algorithm": "compact"}, {}),
        ({"algorithm": "compact"}, {"groups": groups}),
        ({"algorithm": "compact"}, {"groups": groups % 9}),
        ({"prune": "reduced_error"}, {}),
        ({"algorithm": "id3"}, {}),
    ):
        shared, fresh = (fit(d, Options(**chosen), **keywords) for d in (dataset, replace(dataset)))
        assert to_json(shared) == to_json(fresh)


def test_an_encoding_ends_with_its_dataset():
    dataset = prepare(DatasetSpec(sklearn="iris"), None).dataset
    order = weakref.ref(take_sample(dataset, [Options()], ThreadPool(0)).order)
    assert order() is not None
    del dataset
    assert order() is None
