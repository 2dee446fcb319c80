import numpy as np
import pytest

from merchant_client.models import history
from shared.ranking.history import Action, History
from shared.ranking.query import Query
from tests.made_up import TEAS, TODAY, catalogue


def test_days_of_looking_count_and_a_purchase_settles_them():
    done = [
        (1, 60, Action.VIEW),
        (1, 45, Action.PURCHASE),
        (0, 30, Action.VIEW),
        (1, 30, Action.CART),
        *[(2, 0, Action.VIEW)] * 3,
        (0, 0, Action.LIKE),
        (3, 0, Action.DISLIKE),
    ]
    product, ago, action = np.array(done).T
    query = Query("customer", catalogue(TEAS), TODAY, History(product, TODAY - ago, action.astype(np.int8)))
    assert np.expm1(history.lingering(None).score(query)) == pytest.approx([1.5, 0.5, 1, 0, 0, 0])
