"""Accuracy on a small slice of real data, pinned tightly enough that a broken signal shows."""

import numpy as np
import pandas as pd
import pytest

from merchant_client import training
from merchant_client.artefacts import RoundResults
from merchant_client.blend.cases import Cases
from merchant_client.importers import import_files
from merchant_client.metrics import ndcg
from merchant_client.models import fit_signals
from merchant_client.models.lesson import Lesson
from shared.ranking.blend import Blend
from shared.ranking.model import Model
from shared.ranking.rules import ruled_out
from shared.ranking.sparse import best
from simulations import complete_journey
from simulations.network import simulated_network

CUT = pd.Timestamp("2017-05-01")
SHOPS = 6


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Fresh food from January to June, dealt by order among six shops. The first is tested on May and June."""
    lines = complete_journey.order_lines()
    lines = lines[(lines["shop"] == "L2") & (lines["timestamp"] < "2017-07-01") & lines["email"].str.contains("[0-3]@")]
    lines = lines.assign(shop=pd.factorize(lines["order_id"])[0] % SHOPS)
    past = complete_journey.write_shops(lines[lines["timestamp"] < CUT], tmp_path_factory.mktemp("past"))
    whole = complete_journey.write_shops(lines[lines["shop"] == 0], tmp_path_factory.mktemp("whole"))
    with simulated_network(past) as network:
        network.round()
        store = network.stores["0"]
        data = training.load(store)
        joined = training.network_of(store, data, RoundResults.find(store.home))
        model = network.shop("0").model.model
        import_files(store, whole["0"][1:])
        sales = training.load(store).sales
    later = sales[(sales["day"] > data.now) & (sales["product"] < len(data.catalogue))]
    return model, Lesson(data, joined), Cases(data, later, joined, 0).by_situation()


def accuracy(model, cases, blend=None):
    def listed(query):
        scores = model.score(query, blend).total
        scores[ruled_out(query)] = -1
        return best(scores, 10).tolist()

    return float(np.mean([ndcg(listed(case.query), [set(order.tolist()) for order in case.orders]) for case in cases]))


BLENDS = {"returning": 0.2602, "discover": 0.1717, "visitor": 0.1693, "basket": 0.1772}
SIGNALS = {
    ("best_sellers", "visitor"): 0.1701,
    ("network_best_sellers", "visitor"): 0.1658,
    ("first_buys", "discover"): 0.1317,
    ("favourites", "returning"): 0.2162,
    ("regulars", "returning"): 0.1451,
    ("ease_customers", "discover"): 0.144,
    ("lookalikes", "discover"): 0.1494,
    ("bncf", "returning"): 0.2061,
    ("pp2vec", "basket"): 0.0767,
    ("together", "basket"): 0.149,
    ("network_together", "basket"): 0.1516,
    ("ease_orders", "basket"): 0.1597,
    ("likely_buyers", "basket"): 0.1373,
    ("same_kind", "basket"): 0.0729,
}
TRAINED_AT_RANDOM = "bncf", "pp2vec"


@pytest.mark.parametrize("situation", BLENDS)
def test_the_default_lists(shop, situation):
    model, _, cases = shop
    assert accuracy(model, cases[situation]) == pytest.approx(BLENDS[situation], rel=0.02)


@pytest.mark.parametrize(("signal", "situation"), SIGNALS)
def test_each_signal_on_its_own(shop, signal, situation):
    _, lesson, cases = shop
    model = Model(scorers=fit_signals(lesson, [signal]), blends={}, now=lesson.now)
    tolerance = 0.1 if signal in TRAINED_AT_RANDOM else 0.02
    assert accuracy(model, cases[situation], Blend(weights={signal: 1})) == pytest.approx(
        SIGNALS[signal, situation], rel=tolerance
    )
