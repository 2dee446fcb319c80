"""Rounds in process, through the real stores, masked sums and Flower apps."""

import numpy as np
import pytest

from merchant_client.artefacts import PairSums, RoundResults
from merchant_client.contribution import Contribution
from merchant_client.importers import import_rows
from merchant_client.network import ledger
from server import round as rounds
from shared.federation import steps
from shared.ranking.request import Customer, ListRequest, ShopRequest
from simulations.network import simulated_network
from tests.end_to_end import shops as made_up

VISITORS = [0, 4, 8, 12, 16, 20]  # none has been to shop 0


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    shops = {f"shop{number}": made_up.write_shop(folder, number)[:2] for number in range(4)}
    return shops | {"opening": shops["shop1"][:1]}


def tastes_shown(items):
    return {item.product_id.split("-")[0] for item in items}


def test_a_round_averages_the_shards_and_serves_visitors_on_both_paths(files, monkeypatch):
    shards, shard = [], Contribution.shard
    monkeypatch.setattr(Contribution, "shard", lambda *arguments: shards.append(shard(*arguments)) or shards[-1])
    with simulated_network(files) as network:
        snapshot = network.round()
        assert (snapshot.shops, snapshot.contributors) == (sorted(files), sorted(files)[1:])
        kinds = [entry.kind for entry in ledger.read(network.stores["opening"])[1]]
        assert kinds == ["catalogue", "headcount abstention", "storefront"]
        for part in "pp2vec", "bncf_products", "bncf_towers":
            rows = np.array([arrays[part][0] for arrays in shards[-4:]])
            assert rows[:, -1].tolist() == [1] * 4
            assert not np.allclose(rows[0], rows[1])
            assert snapshot.commons.weights[part].values[0] == pytest.approx(rows[:, :-1].mean(axis=0), abs=1e-5)

        for shop in "shop0", "opening":
            for person in VISITORS:
                request = ShopRequest(customer=Customer(email=made_up.email(person)), n=3)
                from_agent = network.shop(shop).recommend(request).items
                for items in from_agent, network.ask_coordinator(shop, request, made_up.email(person)):
                    assert tastes_shown(items) == {made_up.taste(person)}
                    assert {item.source for item in items} == {"network"}
        assert {item.source for item in network.ask_coordinator("shop0", ListRequest(), "new@example.com")} == {
            "cold_start"
        }
        with_trowel = network.shop("opening").recommend(ShopRequest(products=["garden-1-2"], n=3)).items
        assert tastes_shown(with_trowel) == {"garden"}

        import_rows(network.stores["shop0"], "customers", [{"email": made_up.email(0), "opt_out": True}])
        opted_out = network.shop("shop0").recommend(ShopRequest(customer=Customer(email=made_up.email(0))))
        assert opted_out.items == network.shop("shop0").recommend(ShopRequest()).items


def test_a_shop_that_misses_a_round_keeps_its_storefront_but_not_its_readout(files):
    with simulated_network(files) as network:
        assert "readout" in network.round().storefronts["shop0"].model.scorers
        snapshot = network.round(hook=lambda shop, request, deliver: None if shop == "shop0" else deliver(request))
        assert "shop0" not in snapshot.shops
        assert "readout" not in snapshot.storefronts["shop0"].model.scorers
        assert RoundResults.find(network.stores["shop0"].home).round == 1
        items = network.ask_coordinator("shop0", ListRequest(n=3), made_up.email(4))
        assert tastes_shown(items) == {made_up.taste(4)}  # from the shared read-out


def test_an_order_enters_four_sums_of_pairs_however_often_the_coordinator_asks(files, monkeypatch):
    monkeypatch.setattr(rounds, "PAIRS_EVERY_DAYS", 0)
    monkeypatch.setattr(rounds, "SHARD_EXCHANGES", 1)
    with simulated_network({name: files[name] for name in ("shop0", "shop1", "shop2")}, method="ecf") as network:
        days = [network.round().commons.pairs.day for _ in range(steps.MAX_PAIR_SUMS + 1)]
        assert len(set(days)) == len(PairSums.find(network.stores["shop0"].home).until) == 4


def test_shops_with_too_few_customers_do_not_count_toward_the_floor(files):
    with simulated_network({name: files[name] for name in ("shop0", "shop1", "opening")}) as network:
        snapshot = network.round()
        assert (snapshot.contributors, snapshot.table, len(snapshot.storefronts)) == ([], None, 3)
        assert "3" in snapshot.note
        assert len(network.ask_coordinator("opening", ListRequest())) == 10


def test_a_seed_repeats_a_round(files):
    def answers(seed):
        with simulated_network({name: files[name] for name in ("shop0", "shop1", "shop2")}, seed, "ecf") as network:
            network.round()
            return network.shop("shop0").recommend(ShopRequest(customer=Customer(email=made_up.email(4)))).items

    assert answers(1) == answers(1) != answers(2)
