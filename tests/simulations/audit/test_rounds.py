"""The audit replays one shop's nights by itself. Real agents carry the same state from round to round."""

from datetime import UTC, datetime

import numpy as np
import pytest

from merchant_client.artefacts import PairSums
from merchant_client.backup import backup, restore
from merchant_client.cut_offs import CutOffs
from merchant_client.importers import import_rows
from merchant_client.season import Cohorts
from merchant_client.store import Store
from server import round as rounds
from shared.federation import steps
from shared.federation.commons import Commons
from simulations.network import simulated_network
from tests.end_to_end import shops as made_up


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setattr(rounds, "SHARD_EXCHANGES", 1)
    return {f"shop{number}": made_up.write_shop(tmp_path, number)[:2] for number in range(3)}


def test_one_new_order_changes_neither_the_tastes_nor_the_storefronts_cut_off(files):
    with simulated_network(files, method="ecf") as network:
        first = network.round()
        product = first.storefronts["shop0"].catalogue.ids[0]
        home, now = network.stores["shop0"].home, datetime.now(UTC).isoformat()
        cut_offs = CutOffs.find(home)
        order = {"order_id": "new", "email": made_up.email(1), "product_id": product, "timestamp": now}
        import_rows(network.stores["shop0"], "orders", [order])
        second = network.round()
        assert CutOffs.find(home).storefront.day == cut_offs.storefront.day > 0
        tokens = [network.token(made_up.email(person)) for person in range(40)]
    (before, _), (after, _) = (snapshot.table.read(tokens) for snapshot in (first, second))
    assert np.median(np.linalg.norm(before, axis=1)) > 0.2
    assert np.median(np.linalg.norm(after - before, axis=1)) == pytest.approx(0, abs=0.02)


def test_the_same_orders_enter_few_sums_of_best_sellers_and_then_the_old_shares_stand(files, monkeypatch):
    monkeypatch.setattr(steps, "MAX_SALES_SUMS", 2)
    with simulated_network(files, method="ecf") as network:
        first, second, third = (network.round() for _ in range(3))
    assert first.commons.sales.pack() != second.commons.sales.pack() == third.commons.sales.pack()
    assert (len(third.contributors), third.note) == (3, "")


def test_cohorts_and_cut_offs_move_to_a_new_machine_and_damage_to_them_costs_no_round(files, tmp_path):
    with simulated_network(files, method="ecf") as network, Store(tmp_path / "new") as new:
        network.round()
        old = network.stores["shop0"]
        backup(old, tmp_path / "shop.zip")
        restore(new, tmp_path / "shop.zip")
        for kind in Cohorts, CutOffs:
            assert kind.find(new.home).pack() == kind.find(old.home).pack()

        for kind in Cohorts, CutOffs, PairSums:
            (old.home / kind.file).write_bytes(b"damaged")
        network.snapshot = network.snapshot.model_copy(update={"commons": Commons()})  # so that pairs are due
        assert len(network.round().contributors) == 3
        assert len(PairSums.find(old.home).until) == steps.MAX_PAIR_SUMS
