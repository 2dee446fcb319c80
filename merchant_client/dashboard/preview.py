"""The lists that any customer or product would get. They are not counted, and the holdout does not apply."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query, Response

from merchant_client.dashboard.search import search
from merchant_client.dashboard.visits import Visit
from merchant_client.store import Store
from merchant_client.store.sql import DAY, scalar
from merchant_client.store.terms import NAMES
from shared.errors import UserError
from shared.ranking.history import Action
from shared.ranking.request import Customer, ShopRequest

LATEST_PURCHASES = 10
LONGEST = 1000

router = APIRouter()


@router.get("/preview")
def page(visit: Visit, q: str = "", product: Annotated[str, Query(max_length=LONGEST)] = "") -> Response:
    catalogue = visit.agent.shop().catalogue
    if chosen := catalogue.only(catalogue.numbers([product])).products:
        requests = {
            "Similar products": ShopRequest(kind="similar", products=[product]),
            "Goes with it in a basket": ShopRequest(kind="basket", products=[product]),
        }
        return _show(visit, chosen[0].name or product, requests)
    if q:
        return _show(visit, "", {}, q=q, found=search(catalogue, q))
    return _show(visit, "A first-time visitor", {"Their list": ShopRequest()})


@router.post("/preview")
def for_customer(visit: Visit) -> Response:
    """Posted, so that no identity lands in the browser's history."""
    who = _someone(visit.store) if visit.text("action") == "anyone" else visit.text("who")
    if not 0 < len(who) <= LONGEST:
        raise UserError("type a customer's email, phone number or id")
    guesses = [Customer.model_validate({field: who}) for field in ("email", "customer_id", "member_id", "phone")]
    customer = next((guess for guess in guesses if visit.store.find_customer(guess)), None)
    if customer is None and "@" not in who:
        raise UserError("no customer has that phone number or id")
    customer = customer or guesses[0]
    requests = {
        "Picked for them": ShopRequest(customer=customer),
        "New to them": ShopRequest(customer=customer, kind="discover"),
    }
    return _show(visit, who, requests, bought=_latest_purchases(visit, customer))


def _show(visit: Visit, title: str, requests: dict[str, ShopRequest], **more: object) -> Response:
    shop = visit.agent.shop()
    lists = {name: shop.recommend(request).items for name, request in requests.items()}
    values = {"q": "", "found": [], "bought": None, "trained": shop.model is not None} | more
    return visit.show("preview", title=title, lists=lists, **values)


def _someone(store: Store) -> str:
    """The customer on one of the latest orders."""
    query = f"""SELECT name FROM (SELECT coalesce({", ".join(NAMES[:-1])}) AS name FROM orders
        CROSS JOIN contact ON contact.number = contact WHERE customer NOT NULL ORDER BY at DESC LIMIT 200)
        ORDER BY random()"""
    with store.reading() as db:
        if name := scalar(db, query):
            return str(name)
    raise UserError("none of your orders names a customer")


def _latest_purchases(visit: Visit, customer: Customer) -> list[tuple[str, datetime]]:
    if (number := visit.store.find_customer(customer)) is None:
        return []
    labels = visit.agent.shop().catalogue.labels
    history = visit.store.history(number, len(labels))
    bought = history.action == Action.PURCHASE
    latest = list(zip(history.product[bought], history.day[bought], strict=True))[::-1][:LATEST_PURCHASES]
    return [(labels[n], datetime.fromtimestamp(day * DAY, UTC)) for n, day in latest]
