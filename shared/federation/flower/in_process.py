"""A whole network in one process, for simulations and tests. Every message is serialised as on the wire."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import TypeVar

from flwr.app import Error, Message, RecordDict
from flwr.app.message import make_message
from flwr.common.constant import SUPERLINK_NODE_ID, ErrorCode
from flwr.common.serde import message_from_proto, message_to_proto
from flwr.serverapp import Grid
from flwr.supercore.run import Run

from shared.federation.federation import Federation
from shared.federation.flower.apps import client_app, empty_context, run_on_grid
from shared.federation.flower.wire import from_content, to_content
from shared.federation.member import Member
from shared.federation.protocol import Envelope

T = TypeVar("T")

Deliver = Callable[[Envelope], Envelope]
Hook = Callable[[str, Envelope, Deliver], Envelope | None]
"""`hook(shop, request, deliver)` stands on the wire. It returns the reply, usually `deliver(request)`, or None for a
shop that drops out, before or after it has seen the request."""


def run_in_process(members: Sequence[Member], job: Callable[[Federation], T], hook: Hook | None = None) -> T:
    """Run `job` on a network of `members`. They answer one after another, so no deadline applies."""
    nodes = dict(enumerate(members, start=SUPERLINK_NODE_ID + 1))
    grid = InProcessGrid(nodes, hook)
    return run_on_grid(grid, {node: member.name for node, member in nodes.items()}, job)


class InProcessGrid(Grid):
    """Runs one ClientApp for each pull, so that only one reply is held at a time."""

    def __init__(self, nodes: dict[int, Member], hook: Hook | None = None) -> None:
        self._apps = {node: (member.name, client_app(member)) for node, member in nodes.items()}
        self._hook = hook or (lambda _, request, deliver: deliver(request))
        self._run = Run.create_empty(run_id=1)
        self._queue: deque[Message] = deque()
        self._ids = map(str, count())

    @property
    def run(self) -> Run:
        return self._run

    def set_run(self, run: Run) -> None:
        self._run = run

    def create_message(
        self, content: RecordDict, message_type: str, dst_node_id: int, group_id: str, ttl: float | None = None
    ) -> Message:
        return Message(content, dst_node_id, message_type, ttl=ttl, group_id=group_id)

    def get_node_ids(self) -> Iterable[int]:
        return list(self._apps)

    def push_messages(self, messages: Iterable[Message]) -> Iterable[str]:
        ids = []
        for message in messages:
            message.metadata.__dict__["_message_id"] = next(self._ids)
            ids.append(message.metadata.message_id)
            self._queue.append(message)
        return ids

    def pull_messages(self, message_ids: Iterable[str]) -> Iterable[Message]:
        return [self._answer(self._queue.popleft())] if self._queue else []

    def send_and_receive(self, messages: Iterable[Message], *, timeout: float | None = None) -> Iterable[Message]:
        return [reply for message_id in self.push_messages(messages) for reply in self.pull_messages([message_id])]

    def _answer(self, message: Message) -> Message:
        node = message.metadata.dst_node_id
        shop, app = self._apps[node]

        def deliver(request: Envelope) -> Envelope:
            received = _over_the_wire(make_message(message.metadata, to_content(request)))
            return from_content(_over_the_wire(app(received, empty_context(self._run.run_id, node))).content)

        reply = self._hook(shop, from_content(message.content), deliver)
        if reply is None:
            return Message(Error(ErrorCode.NODE_UNAVAILABLE), reply_to=message)
        return Message(to_content(reply), reply_to=message)


def _over_the_wire(message: Message) -> Message:
    proto = message_to_proto(message)
    return message_from_proto(proto.FromString(proto.SerializeToString()))
