"""The shop API."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from fastapi import Body, Depends, FastAPI

from merchant_client.importers import Report, import_rows
from merchant_client.intake import webhooks
from merchant_client.intake.routes import routes as webhook_routes
from merchant_client.payoff.meter import Meter
from merchant_client.service import keys, rights_api, widget_api
from merchant_client.service.ratings_api import ratings_router
from merchant_client.shop import Shop
from merchant_client.store import Store
from shared.errors import UserError
from shared.ranking.request import Answer, ShopRequest
from shared.web.app import MEGABYTE, KeyDigest, make_api
from shared.web.shortcut import Shortcut

REQUESTS_A_MINUTE = 60_000
MAX_ROWS = 100_000
MAX_PUBLIC_ROWS = 1000
ROWS_BYTES = 32 * MEGABYTE
UPLOAD_BYTES = 1024 * MEGABYTE

PUBLIC_EVENT_FIELDS = frozenset({"event", "product_id", "timestamp", "visitor_id", "event_id", "recommendation_id"})
"""An event that also named a customer would tie a stranger's browser to that customer's list."""

Rows = Annotated[list[dict[str, Any]], Body(max_length=MAX_ROWS)]


def make_app(store: Store, shop: Callable[[], Shop], origins: Sequence[str] = ()) -> FastAPI:
    """Whoever runs the app must call `app.state.meter.flush` now and then."""
    limits = {f"/v1/{kind}": ROWS_BYTES for kind in ("orders", "events", "reviews", "products")}
    limits[webhooks.PREFIX] = webhooks.MAX_BYTES
    limits["/dashboard/import"] = UPLOAD_BYTES
    app = make_api("Highstreet shop API", origins, limits, REQUESTS_A_MINUTE, store.revision)
    app.state.meter = meter = Meter(store, shop)
    widget_routes, widget_shortcut = widget_api.routes(store, meter)
    app.include_router(widget_routes)
    app.state.shortcuts.append(widget_shortcut)

    def has_secret(key: KeyDigest) -> bool:
        return keys.is_secret(store, key)

    def secret_only(secret: Annotated[bool, Depends(has_secret)]) -> None:
        if not secret:
            raise UserError("this needs a secret key", 403)

    @app.post("/v1/recommendations")
    def recommendations(secret: Annotated[bool, Depends(has_secret)], request: ShopRequest | None = None) -> Answer:
        """A list of products. With a public key, the customer can be named by `visitor_id` alone."""
        return answer(secret, request or ShopRequest(), wait=True)

    def answer(secret: bool, request: ShopRequest, wait: bool) -> Answer:
        if not secret and request.customer and request.customer.model_dump(exclude={"visitor_id"}, exclude_none=True):
            raise UserError("a named customer's list needs a secret key", 403)
        return meter.recommend(request, secret, wait)

    app.state.shortcuts.append(
        Shortcut("/v1/recommendations", ShopRequest, lambda key, request: answer(has_secret(key), request, wait=False))
    )

    @app.post("/v1/events")
    def events(secret: Annotated[bool, Depends(has_secret)], rows: Rows) -> Report:
        """Store events. With a public key, they can name a `visitor_id` but no customer."""
        if not secret and len(rows) > MAX_PUBLIC_ROWS:
            raise UserError(f"a public key may send {MAX_PUBLIC_ROWS:,} events at a time", 413)
        if not secret and any(row.keys() - PUBLIC_EVENT_FIELDS for row in rows):
            raise UserError(f"with a public key, an event may have only {', '.join(sorted(PUBLIC_EVENT_FIELDS))}", 403)
        return import_rows(store, "events", rows)

    def accept(kind: Literal["orders", "reviews", "products"]) -> None:
        @app.post(f"/v1/{kind}", dependencies=[Depends(secret_only)], name=kind)
        def store_rows(rows: Rows) -> Report:
            """Store rows. It is safe to retry, and they are on disk when it answers."""
            return import_rows(store, kind, rows)

    accept("orders")
    accept("reviews")
    accept("products")
    app.include_router(ratings_router(store, shop), dependencies=[Depends(secret_only)])
    app.include_router(rights_api.routes(store), dependencies=[Depends(secret_only)])
    app.include_router(webhook_routes(store))

    return app
