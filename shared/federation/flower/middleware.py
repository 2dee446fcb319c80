"""What the SuperLink does around each request, of which a round makes thousands."""

import asyncio
from contextlib import suppress
from typing import Any

from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shared.federation.flower.fleet import PREFIX

HOLD_SECONDS = 5.0
HOLD_SECONDS_BETWEEN_ROUNDS = 1.0
"""An agent cannot leave while its poll is held."""


def arranged(flowers: list[Middleware]) -> list[Middleware]:
    """Flower's own, outermost first. Those of its Control API do nothing elsewhere, but take as long."""
    stack = [Middleware(ForControl, each) if "Control" in repr(each.cls) else each for each in flowers]
    return [*stack, Middleware(HeldPolls)]


class ForControl:
    def __init__(self, app: ASGIApp, middleware: Middleware) -> None:
        self._app, self._wrapped = app, middleware.cls(app, *middleware.args, **middleware.kwargs)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        elsewhere = scope.get("path", "").startswith((PREFIX, "/v1/runtime/"))
        await (self._app if elsewhere else self._wrapped)(scope, receive, send)


class HeldPolls:
    """Holds back the empty answer to an agent's poll until it has a message, for which it then polls again.

    The held answer never carries the message, which would be lost if the connection had broken meanwhile.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._seconds = app, HOLD_SECONDS_BETWEEN_ROUNDS
        self._polls: dict[int, asyncio.Event] = {}
        self._addressees: dict[str, int] = {}  # of the messages whose content is still on its way here

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, state = scope.get("path"), scope.get("state", {})
        request = state.get("protobuf_request")
        if request is None:
            return await self._app(scope, receive, send)
        if path == f"{PREFIX}pull-messages":
            woken = self._polls[request.node.node_id] = asyncio.Event()

        async def answer(message: Message) -> None:
            if message["type"] == "http.response.start" and (response := state.get("protobuf_response")) is not None:
                if path == f"{PREFIX}pull-messages" and not response.messages_list:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(woken.wait(), self._seconds)
                else:
                    self._notice(path, request)
            await send(message)

        return await self._app(scope, receive, answer)

    def _notice(self, path: str | None, request: Any) -> None:
        if path == "/v1/runtime/push-messages":
            self._seconds = HOLD_SECONDS
            for head, tree in zip(request.messages_list, request.message_object_trees, strict=True):
                self._addressees[tree.object_id] = head.metadata.dst_node_id
        elif path == "/v1/runtime/push-object":  # a message's own object is the last of its parts to be sent
            if woken := self._polls.pop(self._addressees.pop(request.object_id, 0), None):
                woken.set()
        elif path == "/v1/control/stop-run":
            self._seconds = HOLD_SECONDS_BETWEEN_ROUNDS
            self._addressees.clear()
            while self._polls:
                self._polls.popitem()[1].set()
