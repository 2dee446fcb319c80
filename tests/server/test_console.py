import html
import re

import pytest
from selenium.webdriver.common.by import By

from merchant_client.network import joining
from server import attempts, published
from server.console import MENU
from server.snapshot import Snapshot
from shared.errors import UserError
from shared.membership import Invitation
from shared.web.pages.logins import Logins
from tests.browser import chromium, overflows, resize, until
from tests.server.live import live_coordinator

FORMS = ["shops", "invitations", "rounds", "sign-out", "another-device"]


def link(coordinator):
    return Logins(coordinator.store.engine, coordinator.url, "console").new_link()


@pytest.fixture
def post(coordinator):
    """Signs in, and posts forms as a page would."""
    http = coordinator.http()
    home = http.post("/console/sign-in", data={"code": link(coordinator).partition("=")[2]}, follow_redirects=True)
    csrf = re.search(r'name="csrf" value="(\w+)"', home.text)[1]
    return lambda page, **fields: http.post(f"/console/{page}", data={"csrf": csrf, **fields}, follow_redirects=True)


def two_rounds(store):
    done = attempts.start(store)
    attempts.report(store, done.id, "Census: asking the shops")
    published.publish(store, Snapshot(number=1))
    attempts.finish(store, done.id, round=1, shops=["Tom & Jerry's"])
    attempts.start(store)
    attempts.fail(store, "the <b>SuperLink</b> stopped")


def test_pages_need_a_session_and_forms_their_token(coordinator, post):
    stranger = coordinator.http()
    answers = [stranger.get(f"/console/{page}".removesuffix("home")) for page in MENU]
    answers += [stranger.post(f"/console/{page}") for page in FORMS]
    assert {answer.headers["Location"] for answer in answers} == {"./sign-in"}
    assert {post(page, csrf="").status_code for page in FORMS} == {403}


def test_invitations_in_bulk_are_all_made_or_none(coordinator, post):
    for names, days in [("deli\n<b>", 7), ("deli\ndeli", 7), (" ", 7), ("deli", 0), ("deli", 999_999_999)]:
        refused = post("invitations", names=names, days=days, quota=5).text
        assert ("note bad" in refused, "Not yet used" in refused, "<b>" in refused) == (True, False, False)
    made = dict(
        re.findall(r"\n(\w+),(highstreet1-[\w-]+)", post("invitations", names="a\r\n\nb", days=1, quota=5).text)
    )
    joining.join(coordinator.shop("a"), Invitation.parse(made["a"]))
    for name in "ab":
        post("invitations", action="withdraw", name=name)
    with pytest.raises(UserError, match="withdrawn"):
        joining.join(coordinator.shop("b"), Invitation.parse(made["b"]))
    assert [(shop.name, shop.quota) for shop in coordinator.store.shops()] == [("a", 5)]


def test_quotas_rounds_and_removal(coordinator, post):
    coordinator.join(name := "Tom & Jerry's")
    assert "may ask about 77 people" in post("shops", name=name, quota=77).text
    assert "note bad" in post("shops", name="\0", quota=1).text
    assert coordinator.store.shops()[0].quota == 77
    two_rounds(coordinator.store)
    page = post("rounds").text
    assert "<b>" not in page
    assert re.search("Requested.*Failed.*SuperLink</b> stopped.*Round 1.*Census.* s<", html.unescape(page), re.DOTALL)
    post("shops", name=name, action="remove")
    assert coordinator.store.shops() == []


def test_it_works_in_a_browser_at_any_width_with_nothing_from_outside(tmp_path):
    with live_coordinator(tmp_path) as coordinator, chromium() as browser:
        coordinator.join("Tom & Jerry's")
        coordinator.invite("florist")
        two_rounds(coordinator.store)
        browser.get(link(coordinator))
        browser.find_element(By.TAG_NAME, "button").click()
        until(browser, lambda: "Overview" in browser.title)
        assert "Round 1" in browser.find_element(By.TAG_NAME, "main").text
        resize(browser, 360)
        for label in reversed(MENU.values()):
            browser.find_element(By.LINK_TEXT, label).click()
            until(browser, lambda label=label: label in browser.title)
            assert not overflows(browser)
        assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
