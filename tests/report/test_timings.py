from dtree.report.timings import Timing, timings_report


def test_times_are_tabled_by_dataset_and_algorithm():
    files = timings_report(
        [
            Timing("=a", "", "prepare", 9),
            Timing("=a", "id3", "train", 0.01234),
            Timing("=a", "id3", "evaluate", 0.5),
            Timing("b", "forest", "evaluate", 1200),
        ]
    )
    fits, evaluations = files["timings.md"].split("## ")[1:]
    assert "| dataset | id3 |\n|:--|--:|\n| =a | 0.012 |" in fits
    assert "| =a | 0.500 | – |\n| b | – | 1,200.000 |" in evaluations
    assert "1,200.000" in files["timings.html"]
    assert files["timings.csv"].splitlines()[::2][:2] == [
        "dataset,algorithm,stage,seconds",
        "'=a,id3,train,0.0123",
    ]
