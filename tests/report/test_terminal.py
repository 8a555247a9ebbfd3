from dtree.evaluate.scores import Interval, Scores
from dtree.report.inputs import Design, Entry, Score, Summary
from dtree.report.terminal import print_scores


def test_the_recommended_tree_has_its_interval_and_the_word_file_is_named(capsys, tmp_path):
    measured = Scores(metrics={"accuracy": 0.9}, intervals={"accuracy": Interval(0.85, 0.94, 0.02)})
    summary = Summary("d", [Score("cart", measured=measured, leaves=3)], classes=2)
    (paper := tmp_path / "datasets/d/report.docx").parent.mkdir(parents=True)
    paper.touch()
    print_scores([summary], Design([Entry("cart")]), tmp_path)
    said = capsys.readouterr().out
    assert "cart, 3 leaves, accuracy 0.900 (95% interval 0.850 to 0.940): " in said
    assert said.endswith(f"Word: {paper}\n")
