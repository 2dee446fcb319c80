import re
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from merchant_client import training
from merchant_client.dashboard import app as dashboard
from merchant_client.dashboard.visits import Agent
from merchant_client.importers import import_rows
from merchant_client.reviews.standings import Standings
from merchant_client.service.api import make_app
from merchant_client.service.contact import Contact
from merchant_client.service.foreman import Foreman
from merchant_client.store import Store
from tests.merchant_client.reviews.shops import invented

URL = "http://testserver"


def sell(store, product, category, *days):
    named = {"product_id": product, "product_name": f"<b>{product}", "category": category}
    rows = [named | {"order_id": f"{product}{day}", "timestamp": f"2026-01-{day:02}T12:00:00Z"} for day in days]
    import_rows(store, "orders", rows)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as store:
        yield store


@pytest.fixture
def http(store):
    """Signed in."""
    contact = Contact(store)
    app, foreman = make_app(store, lambda: contact.shop), Foreman(store, contact, URL, timedelta(hours=1))
    dashboard.mount(app, agent := Agent(store, lambda: contact.shop, foreman, URL))
    http = TestClient(app, f"{URL}/dashboard/")
    http.post("sign-in", data={"code": agent.logins.new_link().partition("=")[2]})
    return http


def test_standings_show_each_products_three_factors_as_of_the_latest_training(store, http):
    def rows(**asked):
        found = re.findall(r"<tr><th>\d.*?</tr>", http.get("standings", params=asked).text, re.DOTALL)
        return [" ".join(re.sub("<.*?>", " ", row).split()) for row in found]

    sell(store, "tea", "Drinks", 1, 6, 11)
    sell(store, "jam", "Food", 2, 4)
    assert rows() == []
    training.train(store)
    assert rows() == [
        "1. &lt;b&gt;tea 3 high 10 long no reviews 1.00",
        "2. &lt;b&gt;jam 2 low 2 short no reviews 0.13",
    ]
    worked_out = (store.home / Standings.file).stat().st_mtime_ns
    assert [rows(category="Food")[0][:15], rows(q="JAM")[0][:15]] == ["1. &lt;b&gt;jam", "2. &lt;b&gt;jam"]
    assert (store.home / Standings.file).stat().st_mtime_ns == worked_out

    import_rows(store, "reviews", [{"product_id": "jam", "rating": 5}])
    training.train(store)
    assert "100% high" in rows()[0]


def test_a_topic_is_renamed_on_the_page(store, http):
    import_rows(store, "reviews", invented(16))
    training.load(store)
    form = {"csrf": re.search(r'name="csrf" value="(\w+)"', http.get("reviews").text)[1], "topic": "1"}
    assert "<summary>&lt;b&gt;Make" in http.post("reviews", data=form | {"name": "<b>Make"}).text
    assert "Make" not in http.post("reviews", data=form | {"name": ""}).text
    assert "no topic 99" in http.post("reviews", data=form | {"topic": "99"}).text
