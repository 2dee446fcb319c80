"""One list from many shops. They take turns, so that a large shop gets no more places than a small one."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import count, islice

from server.snapshot import Snapshot
from shared.catalogue import Product
from shared.ranking.request import Item, ListRequest
from shared.web.widget import Card, card


@dataclass(slots=True, kw_only=True)
class Offer(Card):
    shop: str


def across(snapshot: Snapshot, names: Mapping[str, str], request: ListRequest, token: bytes | None) -> list[Offer]:
    """`names` has the listed shops by handle. A product that several sell appears once, from the first to offer it."""
    shops = sorted(names.keys() & snapshot.storefronts, key=lambda shop: _lot(snapshot, shop))

    def offers() -> Iterator[Offer]:
        seen = set()
        for shop, item in _in_turns(snapshot, shops, request, token):
            product = _product(snapshot, shop, item)
            if (key := product.key or (shop, product.id)) not in seen:
                seen.add(key)
                offer = Offer(**asdict(card(item, product)), shop=names[shop])
                if offer.url.startswith("/"):  # it would lead to whichever site shows the list
                    offer.url = ""
                yield offer

    return list(islice(offers(), request.offset, request.offset + request.n))


def _in_turns(
    snapshot: Snapshot, shops: list[str], request: ListRequest, token: bytes | None
) -> Iterator[tuple[str, Item]]:
    """Every shop's best, then every shop's second. In each turn, what the customer's taste picked out goes first."""
    depth = (request.offset + request.n) // (len(shops) or 1) + 1
    for offset in count(0, depth):
        page = request.model_copy(update={"offset": offset, "n": depth})
        lists = {shop: items for shop in shops if (items := snapshot.recommend(shop, page, token))}
        if not (shops := list(lists)):
            return
        for place in range(depth):
            turn = [(shop, items[place]) for shop, items in lists.items() if place < len(items)]
            yield from sorted(turn, key=lambda each: -each[1].score if each[1].source == "network" else 0)


def _lot(snapshot: Snapshot, shop: str) -> bytes:
    """The shops' order is drawn again in each round."""
    return hashlib.sha256(f"{snapshot.number} {shop}".encode()).digest()


def _product(snapshot: Snapshot, shop: str, item: Item) -> Product:
    catalogue = snapshot.storefronts[shop].catalogue
    [product] = catalogue.only(catalogue.numbers([item.product_id])).products
    return product
