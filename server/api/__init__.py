"""The coordinator's one port: lists for storefronts, membership for agents, and Flower's messages."""

from collections.abc import Callable, Sequence
from pathlib import Path

from fastapi import FastAPI

from server import published
from server.api import fleet, lists, membership
from server.api.metrics import NetworkMetrics
from server.store import Store
from shared.federation.flower.fleet import MAX_BODY_BYTES, PREFIX
from shared.federation.tokens import TokenIssuer
from shared.web.app import make_api


def make_worker_app(store: Store, origins: Sequence[str] = ()) -> FastAPI:
    """Only the lists, which any number of processes can serve."""

    def check_ready() -> None:
        store.is_set_up()
        published.serving(store.home).current()

    limits = {PREFIX: MAX_BODY_BYTES, "/v1/membership/amendment": membership.MAX_AMENDMENT_BYTES}
    app = make_api("Highstreet network API", origins, limits, check_ready=check_ready)
    router, shortcut = lists.routes(store, TokenIssuer(store.token_seed()))
    app.include_router(router)
    app.state.shortcuts.append(shortcut)
    app.state.metrics.register(NetworkMetrics(store))
    return app


def make_app(store: Store, superlink_url: Callable[[], str], ca: Path, origins: Sequence[str] = ()) -> FastAPI:
    app = make_worker_app(store, origins)
    app.include_router(membership.routes(store, TokenIssuer(store.token_seed())))
    app.include_router(fleet.routes(superlink_url, ca))
    return app
