import weakref
from dataclasses import replace

import numpy as np
import pytest

from merchant_client.blend.cases import Case, Cases, held_back_from
from merchant_client.blend.fitting import Fitting
from merchant_client.blend.learning import learn_blends
from merchant_client.blend.priors import PRIORS
from merchant_client.models.lesson import ALONE
from shared.ranking.blend import Blend
from shared.ranking.query import Query
from tests.made_up import TEAS, TODAY, catalogue, shop_data, two_tastes

RANDOM = np.random.default_rng(0)
SHARES = {name: RANDOM.dirichlet(np.full(30, 0.3)) for name in ("usual", "hidden", "useless")}
FACTORS = {name: RANDOM.normal(size=30) for name in ("boost", "noise")}


def fitted(cases, prior, challengers=None):
    chances = (SHARES["usual"] + 2 * SHARES["hidden"]) * np.exp(0.8 * FACTORS["boost"])
    query, fitting = Query("customer", catalogue([""] * 30), TODAY), Fitting(prior, challengers)
    bought = np.random.default_rng(1).choice(30, (cases, 1), p=chances / chances.sum())
    return fitting.fit(fitting.observe(SHARES | FACTORS, Case(query, [products], 0)) for products in bought)


def test_planted_weights_are_found_and_useless_signals_get_none():
    challengers = Blend(weights={"hidden": 0.02, "useless": 0.02}, powers={"boost": 0, "noise": 0})
    blend = fitted(3000, Blend(weights={"usual": 1}), challengers)
    assert blend.signals == ["hidden", "usual", "boost"]
    assert blend.weights["hidden"] / blend.weights["usual"] == pytest.approx(2, rel=0.15)
    assert blend.powers["boost"] == pytest.approx(0.8, abs=0.06)


def test_little_evidence_moves_the_prior_little():
    prior = Blend(weights={"usual": 1, "hidden": 1}, powers={"boost": 0})
    assert abs(fitted(2, prior).powers["boost"]) < 0.25
    assert learn_blends(two_tastes(customers=10), ALONE, 0) == PRIORS


def test_cases_know_nothing_of_the_days_that_answer_them():
    data = shop_data(TEAS, [(0, 40, [0]), (0, 5, [0, 1]), (1, 0, [2])])
    start = held_back_from(data)
    cases = Cases(data.before(start), data.sales[data.sales["day"] >= start], ALONE, 0).by_situation()
    assert start == TODAY - 14
    assert cases["returning"][0].query.history.product.tolist() == [0]
    assert [order.tolist() for order in cases["discover"][0].orders] == [[1]]
    assert [case.who for case in cases["visitor"]] == [1]
    assert {(case.query.products[0], case.orders[0][0]) for case in cases["basket"]} == {(0, 1), (1, 0)}


def test_a_slow_shop_tests_on_more_days_but_old_reviews_do_not_make_it_slow():
    slow = shop_data(TEAS, [(customer, 100 * visit, [0]) for customer in range(330) for visit in range(4)])
    assert TODAY - held_back_from(slow) == pytest.approx(14 * 100 / 20, rel=0.02)
    brisk = two_tastes(visits=12)
    reviews = slow.purchases.assign(day=slow.purchases["day"] - 900, rating=5.0, text="")[brisk.reviews.columns]
    assert held_back_from(replace(brisk, reviews=reviews)) == brisk.now - 14


def test_a_case_holds_on_to_nothing_that_was_worked_out_for_it():
    case = Case(Query("customer", catalogue(TEAS), TODAY), [], 0)
    worked_out = weakref.ref(case.query.once(case, lambda _: np.zeros(1)))
    assert worked_out() is None
