"""Each quick run on synthetic data, where a method that works must find the planted tastes."""

import pytest

from simulations.research.libraries import absent
from simulations.studies import behaviour, bncf, haer, need_fit
from simulations.studies.running import conduct


def quick(study, folder):
    if missing := set(absent(*study.libraries)) - {"tensorflow"}:
        pytest.skip(f"needs {missing} from the research extra")
    output = conduct(study, None, True, 0, None, folder)
    assert output.synthetic
    unmeasured = {name for claim in output.report.claims for name, found in claim.evidence.items() if not found}
    assert all(absent("tensorflow") and ("ConvMF" in name or "NARRE" in name) for name in unmeasured)
    return {table.name: {next(iter(row.values())): row for row in table.rows} for table in output.tables}


def test_bncf(tmp_path):
    tables = quick(bncf.STUDY, tmp_path)
    assert tables["baselines"]["LightGCN"]["NDCG@10"] > tables["baselines"]["best sellers"]["NDCG@10"]
    assert tables["federation"]["federated"]["NDCG@10"] != tables["federation"]["local"]["NDCG@10"]


def test_need_fit(tmp_path):
    none = quick(need_fit.STUDY, tmp_path)["sparsity"]["0%"]
    assert none["PMF"] is none["user CF"] is none["mean rating"] is None
    assert none["need-fit"] < 2


def test_haer(tmp_path):
    errors = {name: row["RMSE"] for name, row in quick(haer.STUDY, tmp_path)["baselines"].items()}
    assert all(errors[name] == pytest.approx(errors["mean rating"], rel=0.15) for name in errors.keys() - {"NARRE"})


def test_behaviour(tmp_path):
    lists = quick(behaviour.STUDY, tmp_path)["interest"]
    assert min(lists[name]["F1"] for name in ("behaviour", "user CF", "item CF")) > lists["best sellers"]["F1"]
