"""A baseline that cannot learn would flatter whatever is compared with it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from simulations.research import evaluate_ratings, some_ratings
from simulations.research.baselines import stars
from simulations.research.libraries import absent
from simulations.research.splits import Trial
from tests.made_up import shop_data

NEEDS = {
    "user_cf": ["surprise"],
    "lfm": ["surprise"],
    "svd_plus_plus": ["surprise"],
    "pmf": ["cornac"],
    "hft": ["cornac"],
    "deep_fm": ["torch_rechub"],
    "conv_mf": ["cornac", "tensorflow"],
    "narre": ["cornac", "tensorflow"],
}


@pytest.mark.parametrize("name", NEEDS)
def test_a_baseline_learns_that_every_other_product_is_poor(name, monkeypatch):
    if missing := absent(*NEEDS[name]):
        pytest.skip(f"needs {missing}")
    customer, product = np.divmod(np.arange(60 * 30), 30)
    rows = {"customer": customer, "product": product, "day": 1.0, "rating": 3.0 + 2 * (product % 2)}
    reviews = pd.DataFrame(rows | {"text": np.array(["weak stale tea", "lovely fresh tea"])[product % 2]})
    shop = replace(shop_data([f"Tea {number}" for number in range(30)], []), reviews=reviews)
    monkeypatch.setattr(Trial, "data", property(lambda trial: trial.past))  # no baseline needs the reviews read
    scores = evaluate_ratings(some_ratings({"shop": shop}), {name: getattr(stars, name), "mean": stars.mean_rating})
    assert scores.compare("RMSE", name, "mean").high < 0.9
