from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.made_up import TEAS, shop_data


def stars_of_the_last(ratings, sentiments):
    reviews = pd.DataFrame({"customer": 0, "product": 0, "day": 1.0, "rating": ratings, "sentiment": sentiments})
    return replace(shop_data(TEAS), reviews=reviews).verdicts["stars"].iloc[-1]


def test_missing_stars_are_those_that_this_shops_customers_give_with_such_words():
    assert stars_of_the_last([np.nan], [0.5]) == pytest.approx(4)
    generous = stars_of_the_last([*[4, 5] * 200, np.nan], [*[-1, 1] * 200, 0])
    assert generous == pytest.approx(4.5, abs=0.01)
