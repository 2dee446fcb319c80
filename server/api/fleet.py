"""The only way in to the SuperLink: Flower's Fleet operations, forwarded from the coordinator's own port."""

import ssl
from collections.abc import Callable
from pathlib import Path

import httpx
from fastapi import APIRouter, Request, Response

from shared.errors import UserError
from shared.federation.flower import fleet
from shared.web.keys import digest


def routes(superlink_url: Callable[[], str], ca: Path) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    limits = httpx.Limits(keepalive_expiry=4)  # the SuperLink closes an idle connection after 5 s
    client = httpx.AsyncClient(verify=ssl.create_default_context(cafile=ca), trust_env=False, timeout=60, limits=limits)

    @router.post(fleet.PREFIX + "{operation}")
    async def forward(operation: str, request: Request) -> Response:
        if operation not in fleet.OPERATIONS:
            raise UserError("there is no such operation", 404)
        request.app.state.rate_limit.count(digest(f"node {request.headers.get('flwr-public-key')}"))
        headers = [(name, value) for name, value in request.headers.raw if name.decode() in fleet.HEADERS]
        url, body = f"{superlink_url()}{fleet.PREFIX}{operation}", await request.body()
        try:
            answer = await client.post(url, content=body, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL):
            raise UserError("the SuperLink is not running", 503) from None
        return Response(answer.content, answer.status_code, media_type=answer.headers.get("Content-Type"))

    return router
