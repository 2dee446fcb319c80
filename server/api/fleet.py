"""The only way in to the SuperLink: Flower's Fleet operations, forwarded from the coordinator's own port."""

import ssl
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path

import httpx
from fastapi import APIRouter, Request, Response
from starlette.types import Receive, Scope, Send

from shared.errors import UserError
from shared.federation.flower import fleet
from shared.web.keys import digest


def routes(superlink_url: Callable[[], str], ca: Path) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    limits = httpx.Limits(keepalive_expiry=4)  # the SuperLink closes an idle connection after 5 s
    # A client would tie each answer into a cycle, which keeps both bodies in memory until the next full collection.
    transport = httpx.AsyncHTTPTransport(ssl.create_default_context(cafile=ca), trust_env=False, limits=limits)
    timeout = {"timeout": httpx.Timeout(60).as_dict()}

    @router.post(fleet.PREFIX + "{operation}")
    async def forward(operation: str, request: Request) -> Response:
        if operation not in fleet.OPERATIONS:
            raise UserError("there is no such operation", 404)
        request.app.state.rate_limit.count(digest(f"node {request.headers.get('flwr-public-key')}"))
        headers = [(name, value) for name, value in request.headers.raw if name.decode() in fleet.HEADERS]
        url, body = f"{superlink_url()}{fleet.PREFIX}{operation}", await request.body()
        try:
            sent = httpx.Request("POST", url, content=body, headers=headers, extensions=timeout)
            answer = await transport.handle_async_request(sent)
        except (httpx.HTTPError, httpx.InvalidURL):
            raise UserError("the SuperLink is not running", 503) from None
        return _Relayed(answer)

    return router


class _Relayed(Response):
    """Passed on as it arrives. All shops fetch a round's results at once, in parts of megabytes."""

    def __init__(self, answer: httpx.Response) -> None:
        kept = {name: answer.headers[name] for name in ("content-type", "content-length") if name in answer.headers}
        super().__init__(status_code=answer.status_code, headers=kept)
        self._answer = answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._answer):
            await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
            async for chunk in self._answer.aiter_raw():
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await send({"type": "http.response.body"})
