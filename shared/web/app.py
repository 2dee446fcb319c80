"""A FastAPI app with problem documents (RFC 9457), bounded bodies and rates, CORS, probes, metrics and the widget."""

import errno
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Annotated, Any

import prometheus_client as prometheus
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shared.errors import UserError
from shared.web import widget
from shared.web.keys import digest
from shared.web.rates import RateLimit
from shared.web.shortcut import Shortcuts

MEGABYTE = 1 << 20
PROBLEM = "application/problem+json"

log = logging.getLogger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


async def _key_digest(
    request: Request,
    given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> str:
    if given is None:
        raise UserError("send a key in the header 'Authorization: Bearer KEY'", 401)
    key = digest(given.credentials)
    if request.scope.get("counted") != key:
        request.app.state.rate_limit.count(key)
    return key


KeyDigest = Annotated[str, Depends(_key_digest)]


def make_api(
    title: str,
    origins: Sequence[str],
    body_limits: Mapping[str, int],
    requests_a_minute: int = 12_000,
    check_ready: Callable[[], object] = lambda: None,
) -> FastAPI:
    """`body_limits` are bytes by path prefix; other paths get a megabyte.

    `app.state.metrics` takes collectors, and `app.state.shortcuts` a `Shortcut` for each of the busiest routes.
    `check_ready` raises a UserError while the service cannot do its work.
    """
    refusal = {"description": "A problem document", "content": {PROBLEM: {"schema": Problem.model_json_schema()}}}
    app = FastAPI(  # the stock documentation pages load outside scripts
        title=title, version=version("highstreet"), docs_url=None, redoc_url=None, responses={"4XX": refusal}
    )
    app.state.rate_limit = RateLimit(requests_a_minute)
    app.state.metrics = registry = prometheus.CollectorRegistry()
    prometheus.ProcessCollector(registry=registry)
    for kind in (UserError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.state.shortcuts = []
    app.add_middleware(Shortcuts, shortcuts=app.state.shortcuts, rate_limit=app.state.rate_limit)
    app.add_middleware(_Bounded, limits=body_limits)
    app.add_middleware(_Observed, registry=registry)
    app.add_middleware(_CrossOrigin, origins=origins)
    app.get("/widget.js", include_in_schema=False)(widget.script)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz")
    def readiness() -> dict[str, str]:
        check_ready()
        return {"status": "ready"}

    @app.get("/metrics", response_class=Response)
    def metrics() -> Response:
        return Response(prometheus.generate_latest(registry), media_type=prometheus.CONTENT_TYPE_LATEST)

    return app


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    printable = detail.encode(errors="replace").decode()
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=printable)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else headers
    return Response(document.model_dump_json(), status, headers, PROBLEM)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, UserError):
        return problem(error.status, str(error))
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, error.headers)
    assert isinstance(error, RequestValidationError)
    if isinstance(error.body, bytes):
        return problem(415, "send the body as JSON, with the header 'Content-Type: application/json'")
    return problem(422, "; ".join(map(_describe, error.errors()[:5])))


def _failure(error: Exception) -> Response:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return problem(503, "the disk is full")
    return problem(500, "something failed here; the log says where")


def _describe(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"the body is not JSON: {fault['ctx']['error']} at character {fault['loc'][-1]}"
    return f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))}: {fault['msg']}"


class _CrossOrigin:
    """Any page may call the widget's routes, and only `origins` the rest."""

    def __init__(self, app: ASGIApp, origins: Sequence[str]) -> None:
        self._open, self._listed = (CORSMiddleware(app, each, ["GET", "POST"], ["*"]) for each in (["*"], origins))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._open if scope["path"].startswith(f"{widget.PREFIX}/") else self._listed)(scope, receive, send)


class _Bounded:
    """Refuses a body past its limit: at once if its length is declared, else as soon as that much has arrived."""

    def __init__(self, app: ASGIApp, limits: Mapping[str, int]) -> None:
        @lru_cache
        def limit(path: str) -> tuple[int, str]:
            size = next((size for prefix, size in limits.items() if path.startswith(prefix)), MEGABYTE)
            return size, f"the body is over the limit of {size // MEGABYTE} MB"

        self._app, self._limit = app, limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        (limit, refusal), received = self._limit(scope["path"]), 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, refusal)
            return message

        too_long = int(dict(scope["headers"]).get(b"content-length", 0)) > limit
        await (problem(413, refusal) if too_long else self._app)(scope, counted, send)


class _Observed:
    """Times each request by route, and answers an unforeseen failure without its text."""

    def __init__(self, app: ASGIApp, registry: prometheus.CollectorRegistry) -> None:
        self._app = app
        seconds = prometheus.Histogram(
            "highstreet_request_seconds",
            "Time to answer a request",
            ["route", "status"],
            registry=registry,
            buckets=[0.0002, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
        )
        self._seconds = cache(seconds.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), None

        async def noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noted)
        except HTTPException as error:
            await problem(error.status_code, error.detail)(scope, receive, noted)
        except Exception as error:
            log.exception("A request failed")
            if status is None:
                await _failure(error)(scope, receive, noted)
        route = getattr(scope.get("route"), "path", "other")
        self._seconds(route, status).observe(time.perf_counter() - start)
