"""What every model must do, whatever the shop."""

from functools import cache

import numpy as np
import pytest

from merchant_client import training
from merchant_client.blend.priors import METHODS
from merchant_client.data import NOBODY
from merchant_client.models import SIGNALS, fit_signals
from merchant_client.models.lesson import ALONE, Lesson, Network
from shared.catalogue import Catalogue, Product
from shared.federation.commons import Commons, PairTables, SalesShares
from shared.federation.taste_table import TASTE
from shared.ranking.blend import Blend
from shared.ranking.history import History
from shared.ranking.model import Model
from shared.ranking.pipeline import Recommender
from shared.ranking.query import Query
from shared.ranking.request import ListRequest
from shared.ranking.sparse import Sparse
from tests.made_up import SEEDS, TEAS, TODAY, shop_data, two_tastes

SHOPS = {
    "nothing": lambda: shop_data([]),
    "no orders": lambda: shop_data(TEAS),
    "one order": lambda: shop_data(TEAS, [(0, 0, [0, 1])]),
    "one product": lambda: shop_data(TEAS[:1], [(customer, customer, [0]) for customer in range(40)]),
    "guests alone": lambda: shop_data(TEAS, [(NOBODY, ago, [0, 1 + ago % 3]) for ago in range(40)]),
    "no names": lambda: shop_data([""] * 3, [(customer, customer, [0, 1]) for customer in range(12)]),
    "two tastes": two_tastes,
}


def taste_of(customer):
    return np.eye(TASTE, dtype=np.float32)[customer % 2]


def network():
    keys, votes = [f"name:{name.lower()}" for name in TEAS + SEEDS], np.arange(12, 0, -1, dtype=np.float32)
    links = Sparse.strongest(0.1 * (np.kron(np.eye(2), np.ones((6, 6))) - np.eye(12)), 5)
    commons = Commons(
        products=keys,
        sales=SalesShares(usual=votes, first=votes, again=votes),
        pairs=PairTables(products=keys, together=links, lift=links, day=TODAY, shops=3),
        readout=np.array([taste_of(product // 6) for product in range(12)]),
    )
    return Network(commons, {customer: taste_of(customer) for customer in range(60)})


@cache
def lesson(shop, joined):
    return Lesson(SHOPS[shop](), network() if joined else ALONE)


def queries(data, catalogue):
    newest = np.arange(len(catalogue))[-1:]
    just_now = History(newest, np.full(len(newest), TODAY + 1), np.zeros(len(newest), np.int8))
    return [
        Query("customer", catalogue, TODAY),
        Query("customer", catalogue, TODAY, customer=10**6, look_up=lambda: taste_of(0)),
        Query("customer", catalogue, TODAY, data.history(0), customer=0),
        Query("discover", catalogue, TODAY, data.history(0), customer=0),
        Query("customer", catalogue, TODAY, just_now, customer=10**6),
        Query("basket", catalogue, TODAY, products=np.arange(len(catalogue))[:2]),
        Query("similar", catalogue, TODAY, products=newest),
    ]


def grown(catalogue):
    return Catalogue(products=[*catalogue.products, Product(id="new", name="Jasmine tea")])


@pytest.mark.parametrize("joined", [False, True], ids=["alone", "joined"])
@pytest.mark.parametrize("shop", SHOPS)
@pytest.mark.parametrize("signal", SIGNALS)
def test_scores_are_finite_and_survive_saving(signal, shop, joined):
    data = lesson(shop, joined).data
    model = Model(scorers=fit_signals(lesson(shop, joined), [signal]), blends={}, now=TODAY)
    loaded, blend = Model.unpack(model.pack()), Blend(weights={signal: 1})
    for catalogue in data.catalogue, grown(data.catalogue):
        for query in queries(data, catalogue):
            scores = model.score(query, blend).total
            assert scores.shape == (len(catalogue),)
            assert np.isfinite(scores).all()
            assert np.array_equal(scores, loaded.score(query, blend).total)


@pytest.mark.parametrize("signal", SIGNALS)
def test_a_signal_has_one_answer_for_both_of_a_customers_lists(signal):
    """Learning the blends relies on it."""
    data = lesson("two tastes", True).data
    usual, discovery = queries(data, data.catalogue)[2:4]
    for scorer in fit_signals(lesson("two tastes", True), [signal]).values():
        assert np.array_equal(scorer.score(usual), scorer.score(discovery))


@pytest.mark.parametrize("shop", SHOPS)
@pytest.mark.parametrize("method", [None, *METHODS])
def test_every_method_fills_its_lists(method, shop):
    data = lesson(shop, True).data
    recommender = Recommender(training.fit(data, network(), method), grown(data.catalogue))
    size = len(recommender.catalogue)
    for request, history, length in [
        (ListRequest(n=50), History(), size),
        (ListRequest(n=50), data.history(0), size),
        (ListRequest(n=50, kind="discover"), data.history(0), size - len(set(data.history(0).product))),
        (ListRequest(n=50, products=["new", "unknown"]), History(), size - 1),
        (ListRequest(n=50, kind="similar", products=["new"]), History(), size - 1),
    ]:
        items = recommender.recommend(request, history, 0, lambda: taste_of(0))
        assert len({item.product_id for item in items}) == len(items) == length
        assert all(item.reason and 0 <= item.score <= 1 for item in items)


COLLABORATIVE = "together lift ease_customers ease_orders lookalikes likely_buyers pp2vec bncf ncf ecf_user ecf_item"


@pytest.mark.parametrize(
    "signal", [*COLLABORATIVE.split(), "ecf_hybrid", "readout", "network_together", "network_lift", "network_readout"]
)
def test_a_model_finds_the_planted_tastes(signal):
    taught = Lesson(two_tastes(200, visits=3), network())
    scorer, data = fit_signals(taught, [signal])[signal], taught.data
    hits = []
    for customer in range(20):
        history = data.history(customer)
        scores = np.zeros(12)
        found = scorer.score(
            Query("discover", data.catalogue, TODAY, history, customer=customer, look_up=lambda c=customer: taste_of(c))
        )
        scores[: len(found)] = found
        theirs = np.arange(12) // 6 == customer % 2
        hits.append(scores[theirs].mean() > scores[~theirs].mean())
    assert all(hits)


@pytest.mark.parametrize("signal", ["pp2vec", "bncf"])
def test_a_seed_repeats_a_training(signal):
    first, again, other = (fit_signals(Lesson(two_tastes(), seed=seed), [signal])[signal].pack() for seed in (1, 1, 2))
    assert first == again != other
