import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.catalogue import Catalogue, Product
from shared.ranking.blend import Blend
from shared.ranking.history import Action, History
from shared.ranking.model import Model
from shared.ranking.pipeline import Recommender
from shared.ranking.policy import NO_POLICY, Policy
from shared.ranking.request import ListRequest
from shared.ranking.scorers import Neighbours, Prior, Readout, Repeats
from shared.ranking.sparse import Sparse
from tests.made_up import TEAS, TODAY, catalogue

SITUATIONS = "returning", "discover", "visitor", "basket", "similar"
IDS = st.lists(st.integers(0, 25).map(str), max_size=4)
PRODUCTS = st.lists(
    st.fixed_dictionaries(
        {
            "category": st.sampled_from(["", "Tea", "Pots"]),
            "price": st.none() | st.integers(1, 5),
            "available": st.sampled_from([True, True, True, False]),
            "parent_id": st.sampled_from(["", "", "", "mug", "0"]),
        }
    ),
    max_size=20,
).map(lambda rows: [Product(id=str(number), **row) for number, row in enumerate(rows)])
POLICIES = st.builds(
    Policy,
    hidden=IDS,
    pins=IDS,
    hidden_categories=st.sampled_from([[], ["pots"]]),
    boosts=st.dictionaries(st.sampled_from("0123"), st.sampled_from([0.5, 3])),
    category_cap=st.none() | st.integers(1, 3),
    repeats=st.booleans(),
)
REQUESTS = st.builds(
    ListRequest,
    kind=st.sampled_from([None, "customer", "discover", "basket"]),
    products=IDS,
    exclude=IDS,
    n=st.integers(1, 7),
    offset=st.just(0),
    category=st.sampled_from([None, None, "tea"]),
    min_price=st.none(),
    max_price=st.none() | st.just(3),
)


def history(*rows):
    """From (product, days ago, action)."""
    product, ago, action = np.array(rows, int).reshape(-1, 3).T
    return History(product.astype(np.intp), TODAY - ago, action.astype(np.int8))


def recommender(products, scorers, blend=None, policy=NO_POLICY):
    blends = dict.fromkeys(SITUATIONS, blend or Blend(weights=dict.fromkeys(scorers, 1)))
    return Recommender(Model(scorers=scorers, blends=blends, now=TODAY), products, policy)


def prior(values, reason="Popular"):
    return Prior(source="cold_start", reason=reason, values=np.array(values, float))


@given(PRODUCTS, POLICIES, REQUESTS, st.lists(st.tuples(st.integers(0, 19), st.sampled_from(Action)), max_size=4))
@settings(derandomize=True, max_examples=400, deadline=None)
def test_pages_hold_every_eligible_family_once_and_nothing_else(products, policy, request, actions):
    actions = [(product, action) for product, action in actions if product < len(products)]
    lists = recommender(Catalogue(products=products), {"popular": prior(np.arange(len(products)) % 3)}, policy=policy)
    fresh_only = request.kind == "discover" or not policy.repeats
    barred = {
        *request.products,
        *(str(p) for p, did in actions if did == Action.DISLIKE or (fresh_only and did <= Action.REVIEW)),
    }
    family = {product.id: product.parent_id or product.id for product in products}
    eligible = {
        product.id
        for product in products
        if product.available
        and product.id not in {*policy.hidden, *request.exclude}
        and family[product.id] not in {family.get(id_) for id_ in barred}
        and product.category.lower() not in policy.hidden_categories
        and request.category in (None, product.category.lower())
        and (request.max_price is None or (product.price or 9) <= request.max_price)
    }
    families, shown = {family[id_] for id_ in eligible}, []
    for offset in range(0, 21, request.n):
        page = lists.recommend(
            request.model_copy(update={"offset": offset}), history(*((p, 0, did) for p, did in actions))
        )
        assert len(page) == max(0, min(request.n, len(families) - offset))
        shown += [item.product_id for item in page]
    assert set(shown) <= eligible
    assert sorted(family[id_] for id_ in shown) == sorted(families)


def test_pins_boosts_and_the_category_cap_order_a_list():
    products = Catalogue(products=[Product(id=id_, category=id_[0]) for id_ in ("a1", "a2", "a3", "b1", "b2", "c1")])

    def listed(**rules):
        lists = recommender(products, {"popular": prior([6, 5, 4, 3, 2, 1])}, policy=Policy(**rules))
        return " ".join(item.product_id + "*" * (item.reason == "Our pick") for item in lists.recommend(ListRequest()))

    assert listed(pins=["c1", "b1"]) == "c1* b1* a1 a2 a3 b2"
    assert listed(boosts={"b2": 2.2, "a1": 0.1}) == "a2 b2* a3 b1 c1 a1"
    assert listed(category_cap=1) == "a1 b1 c1 a2 b2 a3"


def test_each_reason_is_that_of_the_signal_that_lifted_the_product():
    links = np.zeros((6, 6))
    links[0, 2], links[1, 2] = 0.1, 0.9
    scorers = {
        "popular": prior([0.1] * 6),
        "repeats": Repeats(source="history", reason="Bought before"),
        "together": Neighbours(source="related", reason="Often bought with", table=Sparse.strongest(links, 2)),
        "readout": Readout(source="network", reason="Similar taste", centre=np.zeros(1), weights=np.eye(6)[:, 3:4]),
        "trend": prior([0, 0, 0, 0, -1, 0], "Selling well"),
    }
    blend = Blend(weights={"popular": 1, "repeats": 1, "together": 1}, powers={"readout": 1, "trend": -1})
    bought = history((0, 27, 0), (0, 18, 0), (0, 9, 0), (1, 1, 0))
    items = recommender(catalogue(TEAS), scorers, blend).recommend(ListRequest(), bought, 0, lambda: np.ones(1))
    assert {item.product_id: (item.source, item.reason) for item in items} == {
        "p0": ("history", "Usually bought every 9 days"),
        "p1": ("history", "Bought before"),
        "p2": ("related", "Often bought with Black tea"),
        "p3": ("network", "Similar taste"),
        "p4": ("cold_start", "Popular"),
        "p5": ("cold_start", "Popular"),
    }
