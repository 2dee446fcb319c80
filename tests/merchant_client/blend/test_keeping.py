import time

import numpy as np
import pandas as pd
import pytest

from merchant_client import rights, training
from merchant_client.artefacts import RoundResults
from merchant_client.blend import keeping
from merchant_client.blend.keeping import LearntBlends
from merchant_client.blend.priors import of_method
from merchant_client.importers import import_rows
from merchant_client.store import Store
from shared.federation.commons import Commons, SalesShares
from shared.ranking.request import Customer
from tests.made_up import SEEDS, TEAS, two_tastes_orders

NAMES = TEAS + SEEDS


def sell(store, orders):
    rows = [
        {
            "email": f"c{customer}@example.com",
            "product_name": NAMES[product],
            "timestamp": f"{pd.Timestamp('2025-06-01') - pd.Timedelta(days=ago):%Y-%m-%dT%H:%M:%S}",
        }
        for customer, ago, products in orders
        for product in products
    ]
    import_rows(store, "orders", rows)


def finish_round(store, number, votes=10.0):
    shares = np.linspace(votes, 2 * votes, len(NAMES))
    commons = Commons(products=store.catalogue().keys, sales=SalesShares(usual=shares, first=shares, again=shares))
    RoundResults(round=number, commons=commons, elsewhere=None).keep(store.home)


def blends(store, **options):
    return training.train(store, **options).model.blends


def afresh(store, seed=0):
    data = training.load(store)
    return training.fit(data, training.network_of(store, data, RoundResults.find(store.home)), seed=seed).blends


@pytest.fixture
def store(tmp_path):
    """A day after its first training, with new orders from which it would learn other blends."""
    with Store(tmp_path) as store:
        sell(store, two_tastes_orders(100, 5))
        finish_round(store, 1)
        store.first = blends(store)
        assert store.first == afresh(store)
        sell(store, [(customer, -1, [0, 7]) for customer in range(6)])
        assert store.first != afresh(store)
        yield store


def test_the_next_night_keeps_the_blends_and_fits_the_signals_on_the_new_orders(store):
    finish_round(store, 2, votes=10.2)
    trained, data, network = training.run(store)
    assert trained.model.blends == store.first
    assert (trained.model.now, trained.round) == (data.now, 2)
    assert trained.model.pack() == training.fit(data, network, learn=lambda *_: store.first).pack()


CHANGES = {
    "growth": lambda store, _: sell(store, two_tastes_orders(100, 1, seed=1)),
    "a week of orders": lambda store, _: sell(store, [(0, -7.5, [1])]),
    "a week of waiting": lambda _, patch: patch.setattr(time, "time", lambda: time.time_ns() / 1e9 + 7 * 86400),
    "forget": lambda store, _: rights.forget(store, Customer(email="c9@example.com")),
    "a larger network": lambda store, _: finish_round(store, 2, votes=15),
    "a smaller network": lambda store, _: finish_round(store, 2, votes=5),
    "no network": lambda store, _: (store.home / RoundResults.file).unlink(),
    "an upgrade": lambda _, patch: patch.setattr(keeping, "_recipe", lambda: "later"),
    "damage": lambda store, _: (store.home / LearntBlends.file).write_bytes(b"?"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_they_are_learnt_afresh_after(change, store, monkeypatch):
    CHANGES[change](store, monkeypatch)
    assert blends(store) == afresh(store) != store.first


def test_leaving_deletes_what_was_learnt_with_the_network(store):
    training.forget_network(store)
    assert LearntBlends.find(store.home).blends == afresh(store) != store.first


def test_a_method_or_a_seed_neither_takes_nor_leaves_another_ones_blends(store):
    assert blends(store, method="together") == of_method("together")
    assert blends(store) == store.first
    assert blends(store, seed=1) == afresh(store, seed=1)
    assert blends(store) == afresh(store)
