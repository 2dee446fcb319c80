"""The behaviour paper's method against its worked example and values worked out by hand, and live in a shop."""

import numpy as np
import pytest

from merchant_client import lists, training
from merchant_client.importers import import_rows
from merchant_client.shop import Shop
from merchant_client.store import Store
from shared.ranking.history import Action, History
from shared.ranking.query import Query
from shared.ranking.request import Customer, ShopRequest
from shared.ranking.scorers.behaviour import Behaviour, Counters, count_visits
from tests.made_up import TEAS, catalogue


def history(days=None, **did):
    product = np.concatenate(list(did.values()))
    action = np.repeat([Action[name.upper()] for name in did], [len(products) for products in did.values()])
    return History(product, np.zeros(len(product)) if days is None else np.array(days, float), action)


def test_the_papers_favourites():
    did = history(
        like=[1, 7, 12, 3, 9, 8, 53], purchase=[12, 30, 7], review=[23, 1, 3], view=[8, 23, 17, 7], dislike=[2, 5, 6]
    )
    assert Counters.of(did, 60).favourites().tolist() == [7, 12]


def test_preference_is_the_mean_of_four_arctangents():
    did = history([0, 0.01, 1, 1], view=[0, 0], like=[0], dislike=[1])
    assert count_visits(did.day) == 2
    assert Counters.of(did, 2).preference(2) == pytest.approx([(1 / 2 + 2 / np.pi * np.arctan(1 / 2)) / 4, 0])


def test_guests_get_purchases_then_likes_rating_views_and_fewest_dislikes():
    did = history(purchase=[5], like=[4], view=[0, 1, 2, 2, 3], dislike=[0, 6])
    counters = Counters(Counters.of(did, 7).actions, np.array([0, 0, 0, 4.5, 0, 0, 0]))
    assert counters.guest_list().tolist() == [5, 4, 3, 2, 1, 0]


def test_the_guests_list_turns_between_visits_and_not_within_one():
    scorer = Behaviour(source="history", reason="", guest_list=np.array([0, 1, 2]), poorly_rated=np.array([[7, 4]]))

    def listed(days):
        query = Query("customer", catalogue(TEAS), 9, history(days, view=[5, 5], review=[4]), customer=7)
        return np.argsort(-scorer.score(query))[:4].tolist()

    assert listed([0, 0, 0]) == listed([0, 0.01, 0.02]) == [5, 0, 1, 2]
    assert listed([0, 0, 1]) == [5, 1, 2, 0]


@pytest.mark.parametrize("method", [None, "behaviour"])
def test_events_count_at_once_and_a_dislike_never_returns(tmp_path, method):
    def happen(event, product, **who):
        import_rows(
            store, "events", [{"event": event, "product_id": product, "timestamp": "2026-05-02T10:00:00Z", **who}]
        )

    def listed(customer=None, **request):
        return [item.product_id for item in shop.recommend(ShopRequest(customer=customer, **request)).items]

    with Store(tmp_path) as store:
        import_rows(store, "products", [{"product_id": id_, "product_name": id_} for id_ in "abcd"])
        import_rows(store, "orders", [{"product_id": "a", "email": "b@x.org", "timestamp": "2026-05-01T10:00:00Z"}])
        training.train(store, method)
        shop, guest, ada = Shop(store), Customer(visitor_id="v1"), Customer(email="ada@x.org")
        assert listed(guest) == list("abcd")
        happen("like", "d", visitor_id="v1")
        assert listed(guest) == list("dabc" if method else "adbc")
        assert listed() == list("adbc" if method else "abcd")
        happen("dislike", "a", visitor_id="v1", email="ada@x.org")
        assert listed(ada)[0] == "d"
        for request in {}, {"kind": "discover"}, {"products": ["b"]}, {"kind": "similar", "products": ["b"]}:
            assert "a" not in listed(ada, **request) + listed(guest, **request)
        assert "a" not in [item.product_id for item in shop.recommend(ShopRequest(customer=ada), plain=True).items]
        import_rows(store, "reviews", [{"product_id": "a", "rating": 2, "email": "ada@x.org"}])
        assert [(row["product_id"], row["likes"], row["preference"]) for row in lists.behaviour(store, ada, 5)] == [
            ("d", 1, 0.074),  # one like in two visits
            ("a", 0, 0),
        ]
