"""The bytes of a round, as docs/speed.md states them, against the ledger and the wire."""

import math
from collections import Counter

import psutil
import pytest

from merchant_client.network import ledger
from shared.federation import steps
from shared.federation.sum_messages import Open
from simulations import network as networks
from simulations.network import shop_files, simulated_network
from simulations.synthetic import Synthetic

SHOPS, CUSTOMERS, PRODUCTS = 3, 500, 120


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    town = Synthetic(shops=SHOPS, customers=CUSTOMERS, reach=2, orders=8, products=PRODUCTS, overlap=1)
    return shop_files(town.write(tmp_path_factory.mktemp("town")))


def test_a_shop_sends_and_receives_what_the_formula_says(files):
    received, asked = Counter(), {}

    def meter(shop, request, deliver):
        received[shop] += len(request.body)
        if request.kind == Open.step:
            opening = Open.unpack(request.body)
            asked[opening.request_step] = opening.request
        return deliver(request)

    with simulated_network(files, method="ecf") as network:
        table = network.round(hook=meter).table
        sent = Counter()
        for entry in ledger.read(network.stores["shop0"])[1]:
            sent[entry.kind] += entry.size

    shard = steps.Shard.unpack(asked[steps.Shard.step])
    slots, tokens, shared = table.slots, len(shard.tokens), len(shard.products)
    assert (shared, slots) == (PRODUCTS, pytest.approx(4 * 2 * CUSTOMERS, rel=0.03))
    masked = 320 * slots + 1548 * tokens + 664 * shared + 2 * shared * (shared - 1) + 216_904
    assert sum(size for kind, size in sent.items() if kind.endswith("masked upload")) == masked
    up = masked + 2 * sent["catalogue"] + 432 * PRODUCTS + 15_000
    assert 0.97 * up < sent.total() <= up

    filled = slots * (1 - math.exp(-2 * CUSTOMERS / slots))
    assert len(table.filled) == pytest.approx(filled, rel=0.03)
    key = 4 + sum(map(len, shard.tokens)) / tokens
    weights = 512 * tokens + 128 * shared + 66_816 + key * (tokens + shared)
    pairs = 8 * shared * (min(shared, 100) + min(shared, 300))
    down = 324 * filled + 3 * weights + 512 * tokens + 268 * shared + pairs + key * (4 * tokens + 8 * shared) + 30_000
    assert 0.85 * down < received["shop0"] <= down


def test_a_large_network_keeps_no_store_open(files, monkeypatch):
    def count_open(shop, request, deliver):
        held.update(file.path for file in psutil.Process().open_files() if file.path.startswith(str(folder)))
        return deliver(request) if request.kind == steps.Census.step else None

    monkeypatch.setattr(networks, "OPEN_STORES", SHOPS - 1)
    with simulated_network(files) as network:
        held, folder = set(), network.stores["shop0"].home.resolve().parent
        network.round(hook=count_open)
        assert not held
        assert ledger.read(network.stores["shop0"])[1]
