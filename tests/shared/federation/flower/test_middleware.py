"""Polls are held until there is news. The real SuperLink runs with this in test_superlink.py."""

import asyncio
from types import SimpleNamespace

from shared.federation.flower import fleet, middleware


def test_an_empty_poll_is_answered_once_its_own_message_is_whole_or_the_round_ends(monkeypatch):
    monkeypatch.setattr(middleware, "HOLD_SECONDS", 600)
    monkeypatch.setattr(middleware, "HOLD_SECONDS_BETWEEN_ROUNDS", 600)
    answered = []

    async def flower(scope, receive, send):
        await send({"type": "http.response.start"})

    async def call(path, name=None, messages=(), **request):
        async def send(_):
            answered.extend([name] if name else [])

        state = {
            "protobuf_request": SimpleNamespace(**request),
            "protobuf_response": SimpleNamespace(messages_list=messages),
        }
        task = asyncio.create_task(app({"path": path, "state": state}, None, send))
        await asyncio.sleep(0.01)
        for _ in range(10):  # for those that it woke
            await asyncio.sleep(0)
        return task

    async def story():
        poll = f"{fleet.PREFIX}pull-messages"
        for node in 1, 2:
            await call(poll, node, node=SimpleNamespace(node_id=node))
        await call(poll, 3, ["a message"], node=SimpleNamespace(node_id=3))
        head = SimpleNamespace(metadata=SimpleNamespace(dst_node_id=2))
        tree = SimpleNamespace(object_id="whole")
        await call("/v1/runtime/push-messages", messages_list=[head], message_object_trees=[tree])
        await call("/v1/runtime/push-object", object_id="part")
        assert answered == [3]
        await call("/v1/runtime/push-object", object_id="whole")
        assert answered == [3, 2]
        await call("/v1/control/stop-run")
        assert answered == [3, 2, 1]

    app = middleware.HeldPolls(flower)
    asyncio.run(story())
