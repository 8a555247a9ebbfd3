"""What must hold in every database. A subclass gives the fixture `run`, and the column types."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import dtree
from dtree.data.prepare import prepare
from dtree.data.schema import Column, Notation, Schema
from dtree.data.spec import DatasetSpec
from dtree.export.exporters import export
from dtree.learn.fit import fit
from dtree.learn.options import Options
from dtree.tree.model import Kind, Node
from dtree.tree.model import Test as Question
from tests.export.running import assert_agrees, stump, with_costs
from tests.trees import AWKWARD, CLASSES, NUMBER, chain, from_nodes, probing_cells, random_tree

MIDNIGHT = datetime(2024, 1, 5, tzinfo=UTC)
STEPS = [timedelta(microseconds=n) for n in (-1, 0, 1, 500_000, -(6 * 10**7), 6 * 10**7, 10**11)]
OFFSETS = [timezone(timedelta(minutes=n)) for n in (0, 480, 345, -30, -210, -720, 840)]


def until(moment):
    return stump(Column("x", "date"), Question(0, Kind.AT_MOST, moment.timestamp()))


def sides(values, threshold):
    return ["a" if value <= threshold else "b" for value in values]


def echo(labels, name="x", missing_values=()):
    """A tree that predicts each label itself, `unseen` for any other, and the first if missing."""
    column = Column(name, "nominal", tuple(labels), notation=Notation(missing_values))
    shares, split = np.eye(len(labels) + 1), Question(0, Kind.MULTIWAY)
    nodes = [Node(len(labels), 0, shares[-1], (split,), range(1, len(labels) + 1))]
    nodes += [Node(1, 0, share) for share in shares[:-1]]
    target = Column("y", "nominal", (*map(str, labels), "unseen"))
    return from_nodes(Schema((column,), target), nodes)


def iso_forms(moment):
    """The ways that tools write a moment."""
    full = moment.isoformat()
    local, offset = full[:-6], full[-6:]
    clocks = [local, local.replace("T", " "), moment.isoformat(timespec="microseconds")[:-6]]
    clocks += [local[:16]] * (moment.second == moment.microsecond == 0)
    zones = [offset, offset.replace(":", ""), f" {offset}", offset.removesuffix(":00")]
    zones += ["", "Z", " UTC"] * (offset == "+00:00")
    return [clock + zone for clock, zone in product(clocks, zones)]


class DialectChecks:
    DECIMALS = ("DECIMAL(12, 4)", "DECIMAL(38, 20)")
    SINGLES = ()
    ZONED = ()
    # Types of text whose own comparison is loose.
    COLLATED = ()

    @pytest.mark.parametrize("target", [CLASSES, NUMBER], ids=["classes", "number"])
    def test_generated_trees(self, run, target):
        for seed in range(10):
            tree = random_tree(seed, target, size=6 * seed)
            assert_agrees(run, tree, probing_cells(tree, seed, n_rows=150))

    def test_generated_trees_with_costs(self, run):
        for seed in range(8):
            tree = with_costs(random_tree(seed, size=6 * seed), seed)
            assert_agrees(run, tree, probing_cells(tree, seed, n_rows=150))

    @pytest.mark.parametrize(("depth", "fallback"), [(1000, 0), (60, None)])
    def test_deep_trees(self, run, depth, fallback):
        tree = chain(depth, fallback)
        assert_agrees(run, tree, probing_cells(tree, n_rows=20))

    @pytest.mark.parametrize("algorithm", ["c45", "cart"])
    def test_a_learned_tree_in_every_type_of_number(self, run, algorithm):
        frame, classes = load_wine(return_X_y=True, as_frame=True)
        frame = frame.round(2).mask(np.random.default_rng(0).random(frame.shape) < 0.15)
        model = dtree.TreeClassifier(algorithm=algorithm).fit(frame, classes)
        columns = frame.astype(object).where(frame.notna(), None).to_dict("list")
        for kind in (*self.DECIMALS, *self.SINGLES):
            answers = run(model.tree_, columns, **dict.fromkeys(columns, kind))
            assert answers == model.predict(frame).tolist(), kind

    @pytest.mark.parametrize("value", [0.043, 0.1, 0.4, 0.7, -2.45, 1234.567, 3.0])
    def test_decimals_and_single_precision_at_a_threshold(self, run, value):
        values = [round(value + step, 3) for step in (-0.001, 0, 0.001)]
        for threshold in np.nextafter(value, [-np.inf, value, np.inf]).tolist():
            tree = stump(Column("x", "numeric"), Question(0, Kind.AT_MOST, threshold))
            for kind in (*self.DECIMALS, *self.SINGLES):
                assert run(tree, {"x": values}, x=kind) == sides(values, threshold), kind

    def test_a_threshold_learned_in_single_precision(self, run):
        for kind, value in product(self.SINGLES or self.DECIMALS[:1], np.float32([0.1, 0.7])):
            tree = stump(Column("x", "numeric"), Question(0, Kind.AT_MOST, float(value)))
            values = [float(value), float(value) + 0.001]
            assert run(tree, {"x": values}, x=kind) == ["a", "b"]

    def test_a_code_for_missing_in_every_type_of_number(self, run):
        column = Column("x", "numeric", notation=Notation(("-99.9", "unknown")))
        for kind in (*self.DECIMALS, *self.SINGLES):
            tree = stump(column, Question(0, Kind.AT_MOST))
            assert run(tree, {"x": [-99.9, -99.8, None]}, x=kind) == ["b", "a", "b"]

    @pytest.mark.parametrize("threshold", [MIDNIGHT, MIDNIGHT + timedelta(seconds=84_600.5)])
    def test_dates_as_text_with_t_z_and_offsets(self, run, threshold):
        moments = [(threshold + step).astimezone(zone) for step in STEPS for zone in OFFSETS]
        pairs = [(text, moment) for moment in moments for text in iso_forms(moment)]
        texts, moments = zip(*pairs, strict=True)
        assert list(pd.to_datetime(texts, format="mixed", utc=True)) == list(moments)
        expected = [
            side if run.dialect or not moment.utcoffset() else None
            for side, moment in zip(sides(moments, threshold), moments, strict=True)
        ]
        assert run(until(threshold), {"x": texts}) == expected

    def test_dates_in_their_own_types(self, run):
        moments = [MIDNIGHT + step for step in STEPS]
        tree, expected = until(MIDNIGHT), sides(moments, MIDNIGHT)
        assert run(tree, {"x": [each.replace(tzinfo=None) for each in moments]}) == expected
        assert run(tree, {"x": [date(2024, 1, 5), date(2024, 1, 6), None]}) == ["a", "b", "b"]
        for kind, zone in product(self.ZONED, OFFSETS[:3]):
            assert run(tree, {"x": [each.astimezone(zone) for each in moments]}, x=kind) == expected

    def test_a_date_in_another_form_gets_no_answer(self, run):
        texts = ["05.01.2024", "2024/1/5", "2024-01-04 9:00", "2024-01-04 09:00 PM", "0000-00-00"]
        texts += ["2024-01-04 09:00 EST", "2024-31-01"]
        assert run(until(MIDNIGHT), {"x": [*texts, "", "?"]}) == [None] * len(texts) + ["b", "b"]

    def test_names_and_labels_stay_text(self, run):
        labels = [*AWKWARD, "a\\'; --", "\\n", "a\r\nb", "%s", "😀", "😁", "/* x", "`", "$$"]
        for name in ["x", "a\"b`c'd", "back\\", "select", "a\n-- b", "色泽"]:
            assert run(echo(labels, name), {name: labels}) == labels

    def test_labels_are_exact_under_any_collation(self, run):
        labels, others = ["a", "A", "e", "é", "1", "ss", "b ", "b"], ["E", "ß", "１", "a ", "na"]
        for kind in ("TEXT", *self.COLLATED):
            answers = run(echo(labels, "x", ("NA",)), {"x": [*labels, *others, "NA"]}, x=kind)
            assert answers == labels + ["unseen"] * len(others) + ["a"], kind
            assert run(echo(["1", "2"]), {"x": ["2", "２", "02"]}, x=kind) == ["2", *["unseen"] * 2]

    def test_a_padded_label_gets_no_answer(self, run):
        values = ["q", "q ", " q", "q\r", "\tq", "q\u3000", "q\xa0"]
        for kind in ("TEXT", *self.COLLATED):
            assert run(echo(["p", "q"]), {"x": values}, x=kind) == ["q"] + [None] * 6, kind

    def test_labels_in_the_type_that_a_loader_gave_them(self, run):
        for labels, kind in product([("1", "2"), (1, 2), ("01", "02")], ["INT", *self.DECIMALS]):
            expected = [str(labels[1]), "unseen", str(labels[0])]
            assert run(echo(labels), {"x": [2, 3, None]}, x=kind) == expected, kind
        assert run(echo(["01", "1"]), {"x": [1]}, x="INT") == ["1"]
        assert run(echo([1, 2]), {"x": ["2", "2.0", "NA"]}) == ["2", "2", None]
        assert run(echo(["2", "4", "more"]), {"x": [4, 0]}) == ["4", "unseen"]
        for kind in (*self.DECIMALS, *self.SINGLES):
            stored = ["0.7", "0.1"] if kind in self.DECIMALS else [0.7, 0.1]
            assert run(echo(["0.1", "0.7"]), {"x": stored}, x=kind) == ["0.7", "0.1"]
        if run.dialect != "postgres":  # which refuses to compare integers with '2.5'
            assert run(echo(["1", "2.5"]), {"x": [1, 2, 3]}) == ["1", "unseen", "unseen"]
        long = [str(2**60), str(2**60 + 1)]
        assert run(echo(long), {"x": [2**60 + 1, 2**60 + 2]}) == [long[1], "unseen"]
        for labels in (["FALSE", "TRUE"], ["no", "yes"], ["0", "1"]):
            assert run(echo(labels), {"x": [True, False]}) == labels[::-1]

    def test_text_or_a_time_is_not_taken_for_a_number(self, run):
        column = Column("x", "numeric", notation=Notation(unit="h:mm"))
        tree = stump(column, Question(0, Kind.AT_MOST, 2.0))
        assert "1:30 is 1.5" in export(tree, "sql", run.dialect)
        for kind in ("TEXT", "TIME"):
            try:
                answers = run(tree, {"x": ["01:30:00"]}, x=kind)
            except Exception as error:
                assert re.search("No function matches|operator does not exist", str(error))
            else:
                assert answers == [None]

    def test_a_missing_column_gets_no_answer(self, run):
        if run.dialect is None and not run.usual_types:
            assert run(echo(["p", "q"]), {"z": ["p"]}) == [None]
        else:
            with pytest.raises(Exception, match=r"(?i)column"):
                run(echo(["p", "q"]), {"z": ["p"]})

    def test_the_comment_names_the_dialect(self, run):
        model = dtree.TreeClassifier().fit([[0], [1]], [0, 1])
        assert self.TITLE in model.export("sql", dialect=run.dialect).splitlines()[0]


class ServerChecks(DialectChecks):
    @pytest.mark.parametrize("algorithm", ["c45", "cart"])
    @pytest.mark.parametrize("name", ["soybean", "hypothyroid", "credit-g"])
    def test_trees_learned_from_real_data(self, run, corpus, name, algorithm):
        dataset = prepare(DatasetSpec(path=corpus / "datasets" / f"{name}.arff")).dataset
        tree = fit(dataset, Options(algorithm=algorithm))
        assert_agrees(run, tree, np.hstack([dataset.cells[:, :400], probing_cells(tree, 0, 100)]))

    def test_the_default_sql_is_refused_and_not_misread(self, run):
        numbers = stump(Column("x", "numeric"), Question(0, Kind.AT_MOST, 0.5))
        for tree, value in [(numbers, 0.0), (echo("pq"), "p"), (until(MIDNIGHT), "2024-01-01")]:
            with pytest.raises(Exception, match=r"(?i)typeof|syntax|collation"):
                replace(run, dialect=None)(tree, {"x": [value]})
