"""The shortcuts of training against the plain sums that they stand for."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from merchant_client.data import NOBODY
from merchant_client.models import together
from merchant_client.models.lesson import Lesson
from merchant_client.models.pp2vec import PP2Vec
from tests.made_up import TEAS, shop_data

BASKETS = st.lists(st.integers(0, len(TEAS) - 1), min_size=1, unique=True)
ORDERS = st.lists(st.tuples(st.sampled_from([NOBODY, 0, 3, 70_000]), st.integers(0, 50), BASKETS), max_size=12)


@given(ORDERS)
@settings(derandomize=True, deadline=None, max_examples=50)
def test_matrices_and_histories_hold_each_sale_once(orders):
    data = shop_data(TEAS, orders)
    lesson, sales = Lesson(data), data.sales
    weights = np.arange(len(sales)) + 1.0
    expected = np.zeros((lesson.voter.max(initial=-1) + 1, len(TEAS)))
    np.add.at(expected, (lesson.voter, lesson.product), weights)
    lesson.by_voter(0 * weights).eliminate_zeros()  # which must not reach the next matrix
    assert np.array_equal(lesson.by_voter(weights).toarray(), expected)
    known = sales[sales["customer"] != NOBODY]
    assert lesson.customers.tolist() == sorted(set(known["customer"]))
    assert np.array_equal(lesson.by_customer(weights).toarray(), expected[: len(lesson.customers)])
    assert np.array_equal(lesson.first, ~sales.duplicated(["customer", "product"]) | (sales["customer"] == NOBODY))
    assert np.array_equal(data.buyers, (expected[: len(lesson.customers)] > 0).sum(axis=0))
    for customer, theirs in known.groupby("customer"):
        assert data.history(customer).product.tolist() == theirs["product"].tolist()


def test_lift_keeps_the_strongest_links_whether_or_not_a_pair_ever_sold():
    random, size = np.random.default_rng(0), 400
    chances = 1 / np.arange(5, size + 5)
    orders = [(NOBODY, 0, random.choice(size, 4, False, chances / chances.sum())) for _ in range(3000)]
    table = together.lift(Lesson(shop_data([""] * size, orders))).table
    held = np.array([np.bincount(products, minlength=size) for _, _, products in orders], float)
    margins = 0.75 * held.sum(axis=0)
    lifts = np.log((held.T @ held / 4 + 1) / (np.outer(margins, margins) / margins.sum() + 1))
    np.fill_diagonal(lifts, 0)
    kept = csr_array((table.values, table.columns, table.starts), lifts.shape).toarray()
    assert np.allclose(kept[kept != 0], lifts[kept != 0], atol=1e-5)
    assert np.abs(kept).sum(axis=1) == pytest.approx(np.sort(np.abs(lifts))[:, -200:].sum(axis=1), abs=1e-4)


def test_a_pass_of_pp2vec_reads_each_customers_latest_sales():
    orders = [(customer, ago, [0]) for customer, visits in enumerate([100, 5, 60]) for ago in range(visits)]
    lesson = Lesson(shop_data(TEAS, orders))
    rows = PP2Vec(lesson, tokens_a_pass=66)._recent
    assert (lesson.now - lesson.day[rows]).tolist() == [*range(29, -1, -1), *range(4, -1, -1), *range(29, -1, -1)]
