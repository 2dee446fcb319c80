import csv
import json

import pytest

from simulations.reports.findings import Claim, Plot, Point, Report, Table
from simulations.reports.output import Output
from simulations.research.scores import Comparison


def found(low, high, seeds=()):
    return Comparison(value=(low + high) / 2, low=low, high=high, seeds=seeds or [(low + high) / 2])


@pytest.mark.parametrize(
    ("evidence", "expect", "verdict"),
    [
        ([found(1.1, 1.3)], "higher", "holds"),
        ([found(1.1, 1.3)], "lower", "does not hold"),
        ([found(0.8, 0.9)], "lower", "holds"),
        ([found(0.9, 1.3)], "higher", "unclear"),
        ([found(1, 1)], "higher", "does not hold"),
        ([found(1.1, 1.3, [1.5, 0.9])], "higher", "unclear"),
        ([found(1.1, 1.3), None], "higher", "unclear"),
        ([found(1.1, 1.3), found(0.8, 0.9), None], "higher", "does not hold"),
        ([], "higher", "unclear"),
        ([found(0.98, 1.01)], "no gain", "holds"),
        ([found(0.99, 1.04)], "no gain", "unclear"),
        ([found(1.01, 1.03)], "no gain", "does not hold"),
    ],
)
def test_verdicts(evidence, expect, verdict):
    assert Claim("It is so.", dict(enumerate(evidence)), expect).verdict == verdict


def test_a_papers_column_is_left_out_where_it_has_no_figure():
    rows = [{"ours": None, "paper: a": None, "paper: b": None}, {"ours": None, "paper: a": None, "paper: b": 1.0}]
    assert Table("t", "T", "", rows).columns == ["ours", "paper: b"]


def test_a_shops_name_stays_text_in_every_form(tmp_path):
    name = r"=1+1 <b>[/red] $\x$ :tea:"
    table = Table("gains", "Gains", "", [{"shop": name, "gain": found(1, 2)}, {"shop": "b", "gain": None}])
    plot = Plot("Gains", "gain", [Point(name, name, name, found(1, 2)), Point(name, "b", "b", 1.2)])
    output = Output(Report("Study", [table, plot, Plot("Empty", "", [])], []), {"seeds": [0]}, {"numpy": "2"})
    output.write(tmp_path)
    assert list(csv.reader((tmp_path / "gains.csv").read_text().splitlines())) == [
        ["shop", "gain", "gain low", "gain high"],
        [f"'{name}", "1.5", "1.0", "2.0"],
        ["b", "", "", ""],
    ]
    assert json.loads((tmp_path / "results.json").read_text())["tables"]["gains"]["rows"][0]["shop"] == name
    page = (tmp_path / "report.html").read_text()
    assert "<b>" not in page
    assert page.count("src=") == page.count('src="data:image/svg') == 1
    assert name in output.text()


def test_synthetic_data_is_labelled_and_settles_no_claim_of_accuracy():
    claims = [Claim("It is so.", {"gain": found(2, 3)}, source=source) for source in ("the paper", "us", "control")]
    output = Output(Report("Study", [], claims), {}, {}, synthetic=True)
    assert [row["verdict"] for row in output.verdicts.rows] == ["unclear", "unclear", "holds"]
    assert "Study (synthetic data)" in output.text()
