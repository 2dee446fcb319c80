"""Each benchmark runs, on tiny inputs. Nothing here asserts a speed."""

import json
import subprocess
import sys

import pytest

from simulations.bench import CASES
from simulations.bench.measuring import Figure

PEERS = {
    "lists": "implicit",
    "http": "an empty route",
    "importing": "a process that calls read_csv",
    "training": "the first",
    "growth": "a tenth of the size",
    "masked_sum": "Flower's SecAgg+",
    "bncf": "the paper's",
}


def bench(*arguments):
    program = [sys.executable, "-c", "from simulations.cli import main; main()", "--json", "bench"]
    return subprocess.run([*program, *arguments], capture_output=True, text=True)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return tmp_path_factory.mktemp("bench")


@pytest.mark.parametrize("case", CASES)
def test_a_case_measures_its_work_beside_its_peer(case, inputs):
    done = bench(case, "--quick", "--keep", inputs)
    assert done.returncode == 0, done.stderr
    figures = json.loads(done.stdout)["figures"]
    assert min(figure["value"] for figure in figures) > 0
    if peer := PEERS.get(case):
        assert any(figure["peer"].startswith(peer) and figure["peer_value"] > 0 for figure in figures)


def test_a_target_is_a_multiple_of_the_peer_or_else_an_amount():
    def met(**given):
        return Figure(work="", value=3, unit="s", **given).met

    assert [met(), met(target=2), met(target=3)] == [None, False, True]
    assert [met(target=0.5, peer_value=5), met(target=0.5, peer_value=6)] == [False, True]


def test_the_help_names_the_cases_and_escapes_nothing():
    shown = bench("--help").stdout
    assert [case for case in CASES if shown.count(case) != 1] == []
    assert "\\" not in shown


def test_an_unknown_case_is_named():
    done = bench("lits")
    assert (done.returncode, "there is no case 'lits'" in done.stderr) == (1, True)
