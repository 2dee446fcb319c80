"""Lists for a storefront that calls the coordinator directly."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, Field

from server import members, published
from server.across import Offer, across
from server.quota import Lookups
from server.snapshot import Snapshot
from server.store import Store
from server.tables import Shop
from shared.errors import UserError
from shared.federation.tokens import TokenIssuer
from shared.ranking.request import Answer, ListRequest, Strict, Text
from shared.web import widget
from shared.web.app import KeyDigest
from shared.web.shortcut import Shortcut


class Pseudonymous(Strict):
    pseudonym: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None


class NetworkRequest(ListRequest):
    customer: Pseudonymous | None = None


class Page(Strict):
    n: Annotated[int, ListRequest.model_fields["n"]] = 10
    offset: Annotated[int, ListRequest.model_fields["offset"]] = 0
    category: Text | None = None


class AcrossRequest(Strict):
    customer: Pseudonymous | None = None
    n: int = Field(10, ge=1, le=100)
    offset: int = Field(0, ge=0, le=1000)
    category: Text | None = None
    min_price: float | None = None
    max_price: float | None = None


class Offers(BaseModel):
    id: str
    items: list[Offer]


def routes(store: Store, issuer: TokenIssuer) -> tuple[APIRouter, Shortcut]:
    router, serving, lookups = APIRouter(prefix="/v1"), published.serving(store.home), Lookups(store)

    def caller(key: KeyDigest) -> Shop:
        return members.authenticate(store, key, "coordinator")

    def page_or_caller(key: KeyDigest) -> Shop:
        return members.authenticate(store, key, "coordinator-public", "coordinator")

    def latest(wait: bool = True) -> Snapshot:
        if (snapshot := serving.current(wait)) is None:
            raise UserError("this shop has no storefront here until it has taken part in a round", 404)
        return snapshot

    def answer(shop: Shop, request: ListRequest, token: bytes | None) -> Answer:
        return Answer(items=latest().recommend(shop.handle, request, token))

    def token_for(shop: Shop, customer: Pseudonymous | None, response: Response | None) -> bytes | None:
        """Without a `response`, it does not wait for the database."""
        if not (customer and customer.pseudonym):
            return None
        if lookups.allow(shop, pseudonym := customer.pseudonym.lower(), wait=response is not None):
            return issuer.token(pseudonym)
        assert response
        response.headers["Highstreet-Quota"] = "exhausted"
        return None

    @router.post("/recommendations")
    def recommendations(shop: Annotated[Shop, Depends(caller)], request: NetworkRequest, response: Response) -> Answer:
        """A list from the key's shop: personal for a customer known anywhere in the network."""
        return answer(shop, request, token_for(shop, request.customer, response))

    def at_once(key: str, request: NetworkRequest) -> Answer:
        shop, snapshot = members.recently_authenticated(store, key, "coordinator"), latest(wait=False)
        token = token_for(shop, request.customer, None)
        return Answer(items=snapshot.recommend(shop.handle, request, token))

    @router.post("/network/recommendations")
    def network_recommendations(
        shop: Annotated[Shop, Depends(caller)], request: AcrossRequest, response: Response
    ) -> Offers:
        """Products across the shops that chose to be listed, each with its shop."""
        token, page = token_for(shop, request.customer, response), request.model_dump(exclude={"customer"})
        offers = across(serving.current() or Snapshot(), members.listed_shops(store), ListRequest(**page), token)
        return Offers(id=Answer(items=[]).id, items=offers)

    @router.get("/rankings/cold-start")
    def cold_start(shop: Annotated[Shop, Depends(page_or_caller)], page: Annotated[Page, Query()]) -> Answer:
        """What the key's shop shows a stranger."""
        return answer(shop, ListRequest(**page.model_dump()), None)

    @router.post("/widget/list")
    def widget_list(shop: Annotated[Shop, Depends(page_or_caller)], request: ListRequest) -> widget.Cards:
        """A list for nobody in particular, with what a page needs to show it."""
        snapshot = latest()
        items = snapshot.recommend(shop.handle, request, None)
        catalogue = snapshot.storefronts[shop.handle].catalogue
        shown = catalogue.only(catalogue.numbers(item.product_id for item in items))
        return widget.cards(Answer(items=items), shown.products)

    return router, Shortcut("/v1/recommendations", NetworkRequest, at_once)
