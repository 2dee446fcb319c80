import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from merchant_client.models import pp2vec
from simulations.research import Synthetic, by_time, evaluate, load_shops, method
from simulations.research.splits import only, pasts
from simulations.studies.ecf.pooled import Pooled

SCRIPT = Path(__file__).parents[3] / "simulations" / "run_ecf.py"


def test_the_quick_run_gives_every_table_and_passes_its_control(tmp_path):
    done = subprocess.run([sys.executable, SCRIPT, "--quick", "--out", tmp_path], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    results = json.loads((tmp_path / "results.json").read_text())
    tables = {name: table["rows"] for name, table in results["tables"].items()}
    assert {file.stem for file in tmp_path.glob("*.csv")} == tables.keys()
    assert all(table["title"] in done.stdout for table in results["tables"].values())
    assert [row["shop"] for row in tables["table-1"]] == ["L1", "L2", "M", "S", "Total"]
    assert all(0 < row["also elsewhere"] <= row["customers"] for row in tables["table-1"][:4])
    assert [row["verdict"] for row in tables["verdicts"] if row["from"] == "control"] == ["holds", "holds"]
    assert tables["returning"][-1]["served / best sellers low"] > 1
    assert tables["visitors"][0]["coordinator"] > tables["visitors"][0]["best sellers"] * 0.8
    assert (tmp_path / "report.html").read_text().count("<img") == 5
    assert (results["settings"]["seeds"], results["versions"]["numpy"]) == ([0], np.__version__)


def test_the_pooled_model_finds_a_planted_taste_for_visitors():
    split = only(by_time(load_shops(Synthetic(shops=2, customers=500, orders=8, products=80))), "visitor")
    pooled, last = Pooled(pasts(split), 0), list(split)[-1]
    scores = evaluate({last: split[last]}, {"pooled": pooled.at(last)}, pooled.networks)
    scores += evaluate({last: split[last]}, {"single": method("ecf-hybrid")})
    assert scores.compare("NDCG@10", "pooled", "single").value > 1.2


def test_the_pooled_model_reads_as_much_as_the_shops_do_together(monkeypatch):
    read, build = [], pp2vec.PP2Vec

    def watched(lesson, tokens_a_pass):
        read.append(tokens_a_pass)
        return build(lesson, tokens_a_pass)

    monkeypatch.setattr(pp2vec, "PP2Vec", watched)
    Pooled(load_shops(Synthetic(shops=3, customers=10)), 0)
    assert read == [3 * pp2vec.TOKENS_A_PASS]
