"""Models against values worked out by hand."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from merchant_client.models import ease, popularity, together
from merchant_client.models.lesson import Lesson, Network
from shared.federation.commons import Commons, SalesShares
from shared.ranking.query import Query
from shared.ranking.scorers import PaperEcf, Repeats
from shared.ranking.sparse import Sparse
from tests.made_up import TEAS, TODAY, shop_data


def dense(table):
    return csr_array((table.values, table.columns, table.starts), (len(table), table.width)).toarray()


def test_a_heavy_buyer_has_one_vote_like_anyone():
    orders = [(0, 0, [0])] * 50 + [(1, 0, [1]), (2, 0, [1])]
    assert popularity.usual(Lesson(shop_data(TEAS[:2], orders))).own == pytest.approx([1 / 3, 2 / 3], abs=0.005)


def test_a_shop_takes_less_from_a_network_that_it_is_unlike():
    def borrowed(votes):
        votes = np.array(votes, np.float32)
        commons = Commons(
            products=["name:green tea", "name:black tea"], sales=SalesShares(usual=votes, first=votes, again=votes)
        )
        orders = [(customer, 0, [int(customer % 10 == 0)]) for customer in range(100)]
        return popularity.usual(Lesson(shop_data(TEAS[:2], orders), Network(commons))).borrowed.sum()

    assert borrowed([900, 100]) == pytest.approx(0.75, abs=0.01)
    assert borrowed([100, 900]) < 0.1


def test_repeats_fade_and_share_out_large_orders():
    data = shop_data(TEAS, [(0, 30, [0]), (0, 0, [0, 1, 2, 3])])
    query = Query("customer", data.catalogue, TODAY, data.history(0))
    scorer = Repeats(source="history", reason="", half_life=30)
    assert scorer.score(query) == pytest.approx(np.array([1, 0.5, 0.5, 0.5, 0, 0]) / (2.5 + 3))
    assert scorer.model_copy(update={"regulars": True}).score(query) == pytest.approx([0.5 / 5.5, 0, 0, 0, 0, 0])


def test_together_is_the_excess_over_chance():
    data = shop_data(TEAS[:4], [(0, 0, [0, 1])] * 8 + [(1, 0, [2, 3])] * 8)
    excess = (8 / 4 - 2 * 2 / 8) / (2 + 5)
    assert dense(together.together(Lesson(data)).table)[0] == pytest.approx([0, excess, 0, 0])


def test_ease_is_the_ridge_regression_of_each_product_on_the_others():
    matrix = (np.random.default_rng(0).random((40, 5)) < 0.4).astype(np.float32)
    others = matrix[:, 1:]
    expected = np.linalg.solve(others.T @ others + 3 * np.eye(4), others.T @ matrix[:, 0])
    assert dense(ease.ease(csr_array(matrix), 3))[:, 0] == pytest.approx([0, *expected], abs=1e-5)


@pytest.mark.parametrize(("variant", "expected"), [("user", [3, 4]), ("item", [1, 2, 3, 4]), ("hybrid", [3, 1, 4, 2])])
def test_the_papers_ecf_lists(variant, expected):
    data = shop_data(TEAS[:5], [(0, 0, [0])])
    angles = np.arange(5) / 2
    scorer = PaperEcf(
        source="related",
        reason="",
        variant=variant,
        customers=np.arange(3),
        customer_vectors=np.array([[1, 0], [0, 1], [0.8, 0.6]]),
        tastes=np.zeros((3, 2)),
        purchases=Sparse.strongest(np.array([[1.0, 0, 0, 0, 0], [0, 9, 0, 0, 0], [0, 0, 0, 5, 2]]), 5),
        product_vectors=np.column_stack([np.cos(angles), np.sin(angles)]),
    )
    scores = scorer.score(Query("customer", data.catalogue, TODAY, data.history(0), customer=0))
    assert np.argsort(-scores)[: np.count_nonzero(scores)].tolist() == expected
