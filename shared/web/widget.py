"""The widget's script, and the lists that it draws. The agent and the coordinator serve both alike."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files

from fastapi import Response
from pydantic import BaseModel

from shared.catalogue import Product
from shared.ranking.request import Answer, Item

PREFIX = "/v1/widget"
"""Pages of any origin may call these routes: they take no cookie, and the key that they need is public."""

_SCRIPT = (files("shared.web") / "widget.js").read_bytes()


@dataclass(slots=True)
class Card(Item):
    price: float | None = None
    url: str = ""
    image_url: str = ""


class Cards(BaseModel):
    id: str
    items: list[Card]


def cards(answer: Answer, products: Iterable[Product]) -> Cards:
    by_id = {product.id: product for product in products}
    return Cards(id=answer.id, items=[card(item, by_id.get(item.product_id)) for item in answer.items])


def card(item: Item, product: Product | None) -> Card:
    details = (product.price, product.url, product.image_url) if product else ()
    return Card(item.product_id, item.name, item.score, item.source, item.reason, *details)


async def script() -> Response:
    return Response(_SCRIPT, media_type="text/javascript", headers={"Cache-Control": "max-age=3600"})
