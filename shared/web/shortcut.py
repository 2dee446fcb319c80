"""A short way to a list. FastAPI's routing, dependencies and threads cost several times what a list does.

It answers only a sound request that needs no waiting. Any other goes on to the ordinary route of the same path, so
errors are worded in one place.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shared.errors import UserError, WouldWaitError
from shared.web.keys import digest
from shared.web.rates import RateLimit

LONGEST_BODY = 2000
"""A longer request may take long enough to hold up the others."""
_JSON = b"content-type", b"application/json"


@dataclass(frozen=True)
class Shortcut:
    path: str
    request: type[BaseModel]
    answer: Callable[[str, Any], BaseModel]
    """From a key's digest and a request. It runs in the event loop, so it raises WouldWaitError rather than wait."""


class Shortcuts:
    def __init__(self, app: ASGIApp, shortcuts: list[Shortcut], rate_limit: RateLimit) -> None:
        self._app, self._rate_limit = app, rate_limit
        self._by_path = {shortcut.path: shortcut for shortcut in shortcuts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        shortcut = self._by_path.get(scope["path"])
        if shortcut is None or scope["method"] != "POST":
            return await self._app(scope, receive, send)
        unread = [await receive()]
        while unread[-1].get("more_body") and len(unread) < 3:  # a client may send its headers ahead of the body
            unread.append(await receive())
        if (body := self._answer(shortcut, scope, unread)) is None:

            async def again() -> Message:
                return unread.pop(0) if unread else await receive()

            return await self._app(scope, again, send)
        scope["route"] = shortcut
        headers = [_JSON, (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        return await send({"type": "http.response.body", "body": body})

    def _answer(self, shortcut: Shortcut, scope: Scope, messages: list[Message]) -> bytes | None:
        headers, body = dict(reversed(scope["headers"])), b"".join([each.get("body", b"") for each in messages])
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        whole = not messages[-1].get("more_body") and len(body) <= LONGEST_BODY
        if whole and scheme == b"Bearer" and headers.get(_JSON[0], b"").partition(b";")[0] == _JSON[1]:
            with suppress(HTTPException, ValueError, UserError, WouldWaitError):
                self._rate_limit.count(key_digest := digest(key.decode("latin-1")))
                scope["counted"] = key_digest
                request = shortcut.request.__pydantic_validator__.validate_python(from_json(body))  # as FastAPI does
                answer = shortcut.answer(key_digest, request)
                return answer.__pydantic_serializer__.to_json(answer)
        return None
