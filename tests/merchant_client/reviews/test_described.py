import numpy as np
import pytest

from merchant_client.models import described
from merchant_client.models.lesson import Lesson
from merchant_client.reviews.reading import read
from shared.ranking.query import Query
from tests.merchant_client.reviews.shops import shop_data

KINDS = "The strap has soft leather.", "The cable has gold plugs.", "The tuner has a bright display."


def test_products_that_nobody_bought_together_are_linked_by_their_reviews_words():
    rows = [(number, number % 9, 5, f"{KINDS[number % 3]} Great, order {number}.") for number in range(45)]
    data = read(shop_data(rows, products=10))
    scorer = described.alike(Lesson(data))
    strap, unreviewed = (Query("similar", data.catalogue, data.now, products=np.array([each])) for each in (0, 9))
    assert scorer.score(strap) == pytest.approx([0, 0, 0, 0.5, 0, 0, 0.5, 0, 0, 0])
    assert not scorer.score(unreviewed).any()


@pytest.mark.parametrize("texts", [[""], ["👍"], ["Sturdy."] * 4])
def test_too_few_words_give_no_links(texts):
    data = read(shop_data([(number, 0, 5, text) for number, text in enumerate(texts)], products=2))
    scorer = described.alike(Lesson(data))
    assert scorer is None or not len(scorer.table.values)
