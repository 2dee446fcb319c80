"""The widget in a real browser, on a page of another origin than the agent or the coordinator."""

import hmac
import html
import time
from types import SimpleNamespace

import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from selenium.webdriver import Keys

from merchant_client.importers import import_rows
from merchant_client.network import backend
from merchant_client.payoff.attribution import attribute
from merchant_client.service import keys
from merchant_client.service.api import make_app
from merchant_client.serving import _untrained
from merchant_client.shop import Shop
from merchant_client.store import Store
from server import published
from server.snapshot import Snapshot
from shared.federation.steps import Storefront
from shared.ranking.history import Action
from shared.ranking.request import Customer
from tests.browser import chromium, overflows, resize, serving, until
from tests.server.live import live_coordinator

CSS = "css selector"
ODD = "<img src=x onerror=alert(1)> & tea"
PRODUCTS = [
    {"product_id": "odd", "product_name": ODD, "url": "javascript:alert(1)", "price": 2.5},
    *({"product_id": f"0{n}/x", "product_name": f"Tea {n}", "url": f"/products/{n}"} for n in range(7)),
]


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser):
    """Opens a shop's page, which has a strict security policy, with one tag in it."""
    app, tags = FastAPI(), []

    @app.get("/{path:path}")
    def any_page(path: str):
        policy = "default-src 'self' http://127.0.0.1:* https://127.0.0.1:*"
        body = f"<!doctype html><html lang=en><h1>Shop</h1>{'' if path else tags[-1]}<p>End</p>"
        return HTMLResponse(body, headers={"Content-Security-Policy": policy})

    def open_(url, **options):
        data = " ".join(f'data-{name}="{html.escape(value)}"' for name, value in options.items())
        tags.append(f'<script async src="{url}/widget.js" {data}></script>')
        browser.get_log("browser")
        browser.get(site)

    with serving(app) as site:
        yield open_


@pytest.fixture
def agent(tmp_path):
    with Store(tmp_path) as store:
        import_rows(store, "products", PRODUCTS)
        import_rows(store, "orders", [{"product_id": "05/x", "email": "ada@example.com", "timestamp": "2026-01-05"}])
        shop = Shop(store, None)
        with serving(app := make_app(store, lambda: shop)) as url:
            yield SimpleNamespace(store=store, url=url, key=keys.widget_key(store), flush=app.state.meter.flush)


def token(store, seconds=600):
    claim = f"{int(time.time()) + seconds}:email:ada@example.com"
    return f"{hmac.new(keys.signing_key(store).encode(), claim.encode(), 'sha256').hexdigest()}:{claim}"


def shown(browser, selector="a"):
    [host] = until(browser, lambda: browser.find_elements(CSS, ".highstreet"))
    return host.shadow_root.find_elements(CSS, selector)


def names(browser):
    return [name.get_property("textContent") for name in shown(browser, "strong")]


def test_a_guest_browses_clicks_and_signs_in(browser, page, agent):
    resize(browser, 375)
    page(agent.url, key=agent.key, product="00/x", currency="GBP")
    assert sorted(names(browser)) == [ODD, *(f"Tea {n}" for n in range(1, 7))]
    odd = shown(browser)[names(browser).index(ODD)]
    assert (odd.get_attribute("href"), shown(browser, "img")) == (None, [])
    assert "£2.50" in odd.get_property("textContent")
    assert shown(browser, "section")[0].accessible_name == "You may also like"
    assert not overflows(browser)
    shown(browser, "button")[1].click()
    until(browser, lambda: shown(browser, "ul")[0].get_property("scrollLeft"))

    shown(browser)[names(browser).index("Tea 3")].send_keys(Keys.ENTER)
    until(browser, lambda: browser.current_url.endswith("/products/3") and agent.store.counts().events == 2)
    assert attribute(agent.store).by_kind["similar"].clicks == 1

    page(agent.url, key=agent.key, token=token(agent.store))
    assert names(browser)[0] == "Tea 5"
    agent.flush()
    history = agent.store.history(agent.store.find_customer(Customer(email="ada@example.com")))
    assert sorted(history.action) == [Action.PURCHASE, Action.VIEW, Action.CLICK]

    page(agent.url, key=agent.key, token=token(agent.store, -5))
    assert names(browser)[0] != "Tea 5"


def test_without_consent_it_stores_and_records_nothing(browser, page, agent):
    page(agent.url, key=agent.key, basket='["01/x", null]', track="off", n="3", link="/find?q={id}")
    assert len(names(browser)) == 3
    assert "Tea 1" not in names(browser)
    shown(browser)[0].click()
    assert (browser.execute_script("return localStorage.length"), agent.store.counts().events) == (0, 0)


@pytest.mark.parametrize("fault", ["revoked key", "bad basket", "agent down"])
def test_a_failure_leaves_the_page_as_it_was(browser, page, agent, fault):
    url = agent.url
    if fault == "revoked key":
        keys.revoke(agent.store, agent.key)
    if fault == "agent down":  # after the browser has cached the script
        with serving(make_app(agent.store, lambda: Shop(agent.store))) as url:
            page(url, key=agent.key)
            shown(browser)
    page(url, key=agent.key, basket="[" if fault == "bad basket" else "[]")
    log = []
    until(browser, lambda: log.extend(browser.get_log("browser")) or "Highstreet:" in str(log))
    assert "Uncaught" not in str(log)
    assert browser.find_element(CSS, "body").text == "Shop\nEnd"


def test_the_coordinator_serves_a_page_and_hears_of_nobody(browser, page, agent, tmp_path):
    with live_coordinator(tmp_path / "network") as coordinator:
        shop = coordinator.join("Teas")
        storefront = Storefront(catalogue=agent.store.catalogue(), model=_untrained())
        published.publish(coordinator.store, Snapshot(storefronts={"Teas": storefront}))
        key = backend.create_key(shop, "coordinator-public")
        page(coordinator.url, key=key, product="00/x", token=token(agent.store))
        assert shown(browser)[names(browser).index("Tea 1")].get_attribute("href").endswith("/products/1")
        assert browser.execute_script("return localStorage.length") == 0

        http, named = coordinator.http(key), {"customer": {"pseudonym": "0" * 64}}
        assert http.post("/v1/recommendations", json=named).status_code == 403
        assert http.post("/v1/widget/list", json=named).status_code == 422
        assert http.get("/v1/membership/notice").status_code == 403
        backend.revoke_key(shop, key)
        assert http.post("/v1/widget/list", json={}).status_code == 401
