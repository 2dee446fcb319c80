import numpy as np
import pytest

from shared.errors import UserError
from simulations.research import Synthetic, by_time, last_product, load_shops, run_round, some_ratings
from simulations.research.shops import customers_of
from simulations.research.splits import Trial, cut_day
from tests.made_up import TEAS, shop_data


@pytest.fixture(scope="module")
def shops():
    return load_shops(Synthetic(shops=2, customers=100, reviews=True, events=True))


def pairs(rows):
    return set(zip(rows["customer"], rows["product"], strict=True))


def test_a_customer_has_one_number_in_all_shops_if_their_email_is_the_same(tmp_path):
    orders = {"a": ["ada@example.com,1", ",2", ","], "b": ["bob@example.com,1", ",2", "ADA@example.com,3"]}
    for name, customers in orders.items():
        (tmp_path / "shops" / name).mkdir(parents=True)
        lines = [f"{who},tea,2026-01-0{day}" for day, who in enumerate(customers, 1)]
        text = "\n".join(["email,customer_id,product_id,timestamp", *lines])
        (tmp_path / "shops" / name / "orders.csv").write_text(text)
    numbers = {name: data.purchases["customer"].tolist() for name, data in load_shops(tmp_path).items()}
    assert numbers == {"a": [0, 1, -1], "b": [2, 3, 0]}
    assert list(load_shops(tmp_path / "shops" / "a")) == ["a"]
    assert list(load_shops(tmp_path / "shops" / "a" / "orders.csv")) == ["orders"]
    with pytest.raises(UserError, match="has no data"):
        load_shops(tmp_path / "nothing")


def test_purchases_among_events_become_orders_and_no_row_is_dropped_in_silence(tmp_path, capsys):
    rows = [f"c1,007,{event},2026-01-02" for event in ("view", "purchase", "view", "sneeze")]
    rows += ["c1,unsold,view,2026-01-02"]
    (tmp_path / "log.csv").write_text("\n".join(["customer_id,product_id,event,timestamp", *rows]))
    data = load_shops(tmp_path / "log.csv")["log"]
    assert (len(data.events), len(data.purchases), data.catalogue.ids) == (3, 1, ["007", "unsold"])
    assert all(product.available for product in data.catalogue.products)
    assert "2 skipped" in capsys.readouterr().err


def test_a_file_that_cannot_be_read_is_named_with_its_shop_and_the_command_that_has_the_option(tmp_path):
    (folder := tmp_path / "shops" / "bakery").mkdir(parents=True)
    (folder / "orders.csv").write_text("email,product_id,timestamp\na@example.com,tea,01/02/2026\n")
    with pytest.raises(UserError, match=r"shop bakery: orders.csv.*--dayfirst.*highstreet-merchant import"):
        load_shops(tmp_path)


def test_a_round_takes_reviews_without_dates_and_says_why_it_makes_no_network(tmp_path):
    (tmp_path / "reviews.csv").write_text("customer_id,product_id,rating\nc1,tea,5\n")
    with pytest.raises(UserError, match=r"make no network.*10 customers"):
        run_round({name: Trial(data, {}) for name, data in load_shops(tmp_path).items()})


def test_the_last_product_is_any_one_of_the_last_order():
    orders = [(who, ago, basket) for who in range(30) for ago, basket in ((9, [0]), (1, [1, 2]))]
    trial = last_product({"shop": shop_data(TEAS, [*orders, (30, 1, [3]), (-1, 1, [4, 5])])})["shop"]
    cases = trial.cases["returning"]
    assert sorted(case.who for case in cases) == list(range(30))
    assert {tuple(case.query.history.product) + tuple(case.orders[0]) for case in cases} == {(0, 1, 2), (0, 2, 1)}
    assert len(trial.past.purchases) == 63


def test_a_split_by_time_hides_all_that_is_later_and_all_of_a_visitor(shops):
    cut, forgotten = cut_day(shops), []
    for seed in range(5):
        split = by_time(shops, seed)
        for trial in split.values():
            past = trial.past
            assert max(rows["day"].max() for rows in (past.purchases, past.reviews, past.events)) < cut
            assert trial.cases["visitor"]
            assert not np.isin([case.who for case in trial.cases["visitor"]], customers_of(past)).any()
        forgotten += np.setdiff1d(range(100), customers_of(split["shop0"].past)).tolist()
    assert sorted(forgotten) == list(range(100))


def test_sales_of_one_day_cannot_be_split():
    with pytest.raises(UserError, match="several dates"):
        by_time({"shop": shop_data(TEAS, [(1, 0, [0]), (2, 0, [1])])})


def test_each_rating_is_tested_once_and_never_with_its_own_review_in_sight(shops):
    folds = [some_ratings(shops, seed)["shop0"] for seed in range(5)]
    assert sum(len(fold.ratings) for fold in folds) == len(shops["shop0"].reviews)
    assert not any(pairs(fold.ratings) & pairs(fold.past.reviews) for fold in folds)
