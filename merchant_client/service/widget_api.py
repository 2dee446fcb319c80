"""What the widget asks of the agent."""

from datetime import UTC, datetime
from typing import Literal

from fastapi import APIRouter, Depends
from pydantic import Field

from merchant_client.importers import import_rows
from merchant_client.payoff.meter import Meter
from merchant_client.service import keys, tokens
from merchant_client.store import Store
from merchant_client.store.sql import ANY, listed
from shared.catalogue import Product
from shared.errors import UserError
from shared.ranking.request import Customer, ListRequest, ShopRequest, Strict, Text
from shared.web import widget
from shared.web.app import KeyDigest
from shared.web.shortcut import Shortcut


class Browser(Strict):
    visitor_id: Text | None = None
    token: str | None = Field(None, max_length=2000)


class WidgetRequest(ListRequest, Browser):
    pass


class WidgetEvent(Browser):
    event: Literal["view", "click", "cart"]
    product_id: Text
    recommendation_id: Text | None = None


def routes(store: Store, meter: Meter) -> tuple[APIRouter, Shortcut]:
    def any_key(key: KeyDigest) -> None:
        keys.is_secret(store, key)

    router = APIRouter(prefix=widget.PREFIX, dependencies=[Depends(any_key)])

    def customer(browser: Browser, wait: bool = True) -> Customer:
        signed = tokens.verify(browser.token, keys.signing_key(store, wait)) if browser.token else Customer()
        return signed.model_copy(update={"visitor_id": browser.visitor_id})

    @router.post("/list")
    def widget_list(request: WidgetRequest) -> widget.Cards:
        """A list with what a page needs to show it. It is a customer's own if a signed token names them."""
        return cards(request, wait=True)

    def cards(request: WidgetRequest, wait: bool) -> widget.Cards:
        asked = ShopRequest(**request.model_dump(exclude={*Browser.model_fields}), customer=customer(request, wait))
        answer = meter.recommend(asked, bool(request.token), wait)
        return widget.cards(answer, _products(store, [item.product_id for item in answer.items]))

    def at_once(key: str, request: WidgetRequest) -> widget.Cards:
        any_key(key)
        return cards(request, wait=False)

    @router.post("/event", status_code=204)
    def widget_event(event: WidgetEvent) -> None:
        """Record what a visitor has just done, by the agent's clock."""
        who = customer(event).model_dump(exclude_none=True)
        if not store.product_ids([event.product_id]):
            raise UserError("the shop has no product with that id: `export products` lists the ids")
        what = event.model_dump(exclude={*Browser.model_fields}, exclude_none=True)
        import_rows(store, "events", [{**what, **who, "timestamp": datetime.now(UTC).isoformat()}])

    return router, Shortcut(f"{widget.PREFIX}/list", WidgetRequest, at_once)


def _products(store: Store, ids: list[str]) -> list[Product]:
    query = f"""SELECT product.id, price, url, image_url FROM alias JOIN product ON number = product
        WHERE alias.id IN {ANY}"""
    with store.glancing as db:
        rows = db.execute(query, [listed(ids)]).fetchall()
    return [Product(id=id_, price=price, url=url, image_url=image) for id_, price, url, image in rows]
