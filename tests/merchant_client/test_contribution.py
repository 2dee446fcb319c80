"""What may and may not be in a sum or a storefront."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from merchant_client.blend.priors import PRIORS
from merchant_client.cohorts import cohort_means
from merchant_client.contribution import Contribution, shareable
from merchant_client.cut_offs import CutOffs
from merchant_client.data import NOBODY
from merchant_client.models.lesson import Network
from merchant_client.storefront import storefront
from shared.catalogue import Catalogue, Product
from shared.federation import steps
from shared.federation.commons import Rows
from shared.federation.taste_table import TASTE, TasteTable
from shared.ranking.policy import NO_POLICY, Policy
from tests.made_up import SEEDS, TEAS, TODAY, shop_data, two_tastes, two_tastes_orders

NAMES = [*TEAS, *SEEDS, "Rare ointment"]
KEYS = [f"name:{name.lower()}" for name in NAMES]
CLOCK = (0, 0, [0])


def all_sums(data):
    contribution = Contribution(shareable(data), entropy=bytes)
    tokens = {customer: bytes([customer]) for customer in range(100)}
    arrays = {
        **contribution.headcount(),
        **contribution.shard(steps.Shard(number=1, products=KEYS, tokens=[*KEYS, "word:tea", "word:rare"], weights={})),
        **contribution.sales(steps.Sales(products=KEYS)),
        **contribution.pairs(steps.Pairs(products=KEYS), since=0),
        **contribution.tastes(steps.Tastes(products=KEYS, vectors=Rows.of({}, 1), salt=bytes(16), slots=4096), tokens),
    }
    return {name: array.tolist() for name, array in arrays.items()}


def test_the_latest_days_opt_outs_and_private_products_change_no_sum():
    products = [Product(id=name, name=name, private=name == "Rare ointment") for name in NAMES]
    orders = [*two_tastes_orders(), CLOCK]
    unseen = [(1, 13, [0, 7]), (99, 50, [1, 8]), *((customer, 60, [12]) for customer in range(30))]
    plain = all_sums(shop_data(Catalogue(products=products), orders))
    assert all_sums(shop_data(Catalogue(products=products), orders + unseen, opted_out=frozenset([99]))) == plain
    assert all_sums(shop_data(Catalogue(products=products), [*orders, (1, 15, [0, 7])])) != plain


@pytest.mark.parametrize(("buyers", "vote"), [(9, 0), (10, 1)])
def test_a_vector_is_averaged_only_with_ten_buyers_and_then_counts_once(buyers, vote):
    rare = [(customer, 30 + visit, [12]) for customer in range(buyers) for visit in range(5)]
    sums = all_sums(shop_data(NAMES, [*two_tastes_orders(), *rare, CLOCK]))
    for row in sums["pp2vec"][12], sums["pp2vec"][-1], sums["bncf_products"][12]:
        assert (row[-1], any(row)) == (vote, bool(vote))
    assert sums["pp2vec"][0][-1] == 1


def test_a_product_known_only_from_a_few_orders_is_not_named_and_nor_is_its_price():
    products = [Product(id="a", name="Invoice for Ada", listed=False), Product(id="b", name="Jam", price=3.0)]
    data = shop_data(Catalogue(products=products), [(0, 0, [0, 1])], priced_by_sales=frozenset([1]))
    assert shareable(data).catalogue.products == [Product(id="b", name="Jam")]


def test_an_order_adds_one_over_its_size_to_each_pair():
    contribution = Contribution(shop_data(TEAS, [(0, 50, [0, 2]), (1, 40, [0, 1, 2, 3, 4]), CLOCK]))
    request = steps.Pairs(products=KEYS[:5])
    assert contribution.pairs(request, since=0)["pairs"] == pytest.approx([0.2, 0.45] + [0.2] * 8)
    assert contribution.pairs(request, since=TODAY - 45)["pairs"] == pytest.approx([0.2] * 10)
    assert contribution.pairs(request, since=TODAY - 20) is None
    assert contribution.pairs(request, 0, summed_until=TODAY - 45)["pairs"] == pytest.approx([0.2, 0.2625] + [0.2] * 8)


@pytest.mark.parametrize("at_once", [5, 10**6])
def test_a_customer_adds_at_most_a_quarter_to_a_pair_however_often_they_buy_it(at_once, monkeypatch):
    monkeypatch.setattr("merchant_client.contribution.PAIRS_AT_ONCE", at_once)
    weekly = [(customer, 20 + 7 * week, [0, 2]) for customer in (0, 1, 2) for week in range(9)]
    guests = [(NOBODY, 30, [1, 2])] * 2
    cells = Contribution(shop_data(TEAS, [*weekly, *guests, CLOCK])).pairs(steps.Pairs(products=KEYS[:3]), since=0)
    assert cells["pairs"] == pytest.approx([0, 0.75, 0.5])


def test_one_customer_moves_the_best_sellers_by_little_more_than_the_noise():
    sums = Contribution(shop_data(TEAS, [*[(0, 20, [0, 1])] * 500, CLOCK])).sales(steps.Sales(products=KEYS))
    assert all(0 < np.linalg.norm(shares) <= 0.5 + 1e-6 for shares in sums.values())


def test_the_table_holds_only_means_that_ten_customers_share():
    contribution, tokens = Contribution(two_tastes(47)), {customer: bytes([customer]) for customer in range(47)}
    contribution.shard(steps.Shard(number=1, products=[], tokens=[], weights={}))
    request = steps.Tastes(products=[], vectors=Rows.of({}, 1), salt=bytes(16), slots=100_000)
    table = TasteTable(salt=request.salt, cells=contribution.tastes(request, tokens)["table"])
    tastes, known = table.read(list(tokens.values()))
    _, sharers = np.unique(tastes[known].round(4), axis=0, return_counts=True)
    assert len(sharers) == 4
    assert sharers.min() >= 10


@given(st.integers(10, 300), st.integers(1, 6), st.booleans())
@settings(derandomize=True, max_examples=40, deadline=None)
def test_every_cohort_has_ten_to_nineteen_customers(count, width, identical):
    vectors = np.random.default_rng(count).normal(size=(count, width)) * (not identical)
    means, cohort = cohort_means(vectors)
    assert 10 <= np.bincount(cohort).min() <= np.bincount(cohort).max() < 20
    assert (means @ vectors)[cohort[0]] == pytest.approx(vectors[cohort == cohort[0]].mean(axis=0))


def test_cohorts_keep_like_with_like():
    groups = np.arange(120) % 3
    _, cohort = cohort_means(np.eye(3)[groups] * [1, 2, 4] + np.random.default_rng(0).normal(0, 0.01, (120, 3)))
    assert sum(len(set(groups[cohort == each])) == 1 for each in range(12)) == 12


FIRST_ROUND = CutOffs()
NETWORK = Network(tastes={customer: np.eye(TASTE, dtype=np.float32)[customer % 2] for customer in range(60)})


def published(orders, policy=NO_POLICY, cut_offs=FIRST_ROUND):
    data = shareable(shop_data(NAMES, orders))
    return storefront(data, NETWORK, PRIORS, policy, cut_offs.advanced(data))


def test_a_storefront_is_the_same_whatever_a_product_with_nine_buyers_sold():
    orders = two_tastes_orders()
    nine = [(customer, ago, [*basket, 12] if customer < 9 else basket) for customer, ago, basket in orders]
    ten = [(customer, ago, [*basket, 12] if customer < 10 else basket) for customer, ago, basket in orders]
    assert published(orders).pack() == published(nine).pack() != published(ten).pack()
    assert "readout" in published(orders).model.scorers


def test_a_storefronts_rules_name_no_private_product():
    data = two_tastes()
    secret = Product(id="secret", name="Secret", category="Back room", private=True)
    data = replace(data, catalogue=Catalogue(products=[*data.catalogue.products, secret]))
    policy = Policy(pins=["secret", "p1"], hidden=["secret"], boosts={"secret": 2}, hidden_categories=["Back room"])
    assert storefront(shareable(data), NETWORK, PRIORS, policy, FIRST_ROUND).policy == Policy(pins=["p1"])


TOKENS = {customer: bytes([customer]) for customer in range(200)}
TASTES = steps.Tastes(products=KEYS, vectors=Rows.of({}, 1), salt=bytes(16), slots=4096)
SPRING = [(customer, ago + 150, basket) for customer, ago, basket in two_tastes_orders()]


def night(orders, before=None, products=NAMES, **more):
    """A shop's contribution after its taste step, carrying on from an earlier night's."""
    data = shareable(shop_data(products, [*orders, CLOCK], **more))
    contribution = Contribution(data, cohorts=before and before.cohorts)
    return contribution, {name: array.tolist() for name, array in contribution.tastes(TASTES, TOKENS).items()}


def test_within_a_season_new_orders_change_nothing_in_the_taste_sum():
    first, sums = night(SPRING)
    assert night([*SPRING, (1, 70, [0, 7, 12])], first)[1] == sums


def test_a_new_season_renews_the_means_and_keeps_the_members():
    first, sums = night(SPRING)
    second, later = night([*SPRING, *((customer, 50, [customer % 12]) for customer in range(60))], first)
    assert later["table"] != sums["table"]
    assert second.cohorts.cohort.tolist() == first.cohorts.cohort.tolist()


def test_a_newcomer_joins_the_nearest_cohort_and_does_not_move_it():
    first, sums = night(SPRING)
    second, later = night([*SPRING, (100, 140, [0, 1, 2]), (101, 140, [6, 7, 8])], first)
    assert (later["gram"], later["moments"]) == (sums["gram"], sums["moments"])
    cohort = second.cohorts.cohort
    assert [set(np.flatnonzero(cohort[:60] == each) % 2) for each in cohort[60:]] == [{0}, {1}]


def test_an_opt_out_dissolves_that_cohort_and_leaves_the_others_as_they_were():
    first, _ = night(SPRING)
    second, _ = night(SPRING, first, opted_out=frozenset([7]))
    assert second.cohorts.tastes.tolist() == np.delete(first.cohorts.tastes, first.cohorts.cohort[7], 0).tolist()
    assert 7 not in second.cohorts.customers
    assert np.bincount(second.cohorts.cohort).min() >= 10


def test_the_means_are_renewed_when_a_product_turns_private_or_the_customers_double():
    first, _ = night(SPRING)
    hidden = Catalogue(products=[Product(id=f"p{n}", name=name, private=n == 3) for n, name in enumerate(NAMES)])
    doubled = [*SPRING, *((customer + 60, ago, basket) for customer, ago, basket in SPRING)]
    for later, _ in night(SPRING, first, hidden), night(doubled, first):
        assert not np.isin(later.cohorts.tastes, first.cohorts.tastes).any()


def test_a_cohorts_taste_is_noised_afresh_each_time_it_is_formed():
    one, other = (night(SPRING)[0].cohorts.tastes for _ in range(2))
    assert (one - other).std() / 2**0.5 == pytest.approx(0.02, rel=0.25)


def test_what_one_member_alone_bought_is_not_among_a_cohorts_purchases():
    alike = [(customer, 50, [0, 1]) for customer in range(10)]
    assert not any(night([*alike, (0, 40, [12])])[1]["moments"][12])
    assert any(night([*alike, (0, 40, [12]), (1, 40, [12])])[1]["moments"][12])


@pytest.mark.parametrize(("customers", "moves"), [(9, False), (10, True)])
def test_new_orders_count_only_once_ten_customers_have_placed_them(customers, moves):
    first = FIRST_ROUND.advanced(shop_data(NAMES, [*SPRING, (0, 120, [0])]))
    orders = [*SPRING, (0, 120, [0]), *((each, 100 + visit, [1, 2]) for each in range(customers) for visit in range(3))]
    orders += [(0, 80, [3])]
    assert (first.advanced(shop_data(NAMES, orders)).sums.day > first.sums.day) == moves
    assert (published(orders, cut_offs=first).pack() != published([*SPRING, (0, 120, [0])]).pack()) == moves
    assert first.advanced(shop_data(NAMES, orders)).readout.day == first.readout.day


def test_a_price_known_from_sales_waits_for_the_batch_too():
    def listed(price, orders, cut_offs):
        products = [Product(id="x", private=True), Product(id="a", name="Jam", price=price)]
        data = shareable(shop_data(Catalogue(products=products), orders, priced_by_sales=frozenset([1])))
        cut_offs = cut_offs.advanced(data)
        return cut_offs.priced(data).catalogue.products[0].price, cut_offs

    ten = [(customer, 9, [1]) for customer in range(10)]
    price, first = listed(3.0, ten, FIRST_ROUND)
    assert price == listed(2.5, [*ten, (0, 5, [1])], first)[0] == 3.0
    assert listed(2.5, [*ten, *((customer, 5, [1]) for customer in range(10))], first)[0] == 2.5
