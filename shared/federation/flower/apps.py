"""The one ServerApp and the one ClientApp, which run alike over a SuperLink and in process."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from flwr.app import Context, Message, MessageType, Metadata, RecordDict
from flwr.app.message import make_message
from flwr.clientapp import ClientApp
from flwr.common.constant import SUPERLINK_NODE_ID
from flwr.serverapp import Grid, ServerApp

from shared.federation.federation import Federation
from shared.federation.flower.wire import from_content, pause_after, to_content
from shared.federation.member import Member
from shared.federation.protocol import Envelope

T = TypeVar("T")

GRACE_SECONDS = 10  # for the rest of a reply that began in time; the SuperLink turns away one that begins late


def client_app(member: Member) -> ClientApp:
    app = ClientApp()

    @app.query()
    def answer(message: Message, _: Context) -> Message:
        envelope, message.content = from_content(message.content), RecordDict()  # one copy is enough to train beside
        return Message(to_content(member.handle(envelope)), reply_to=message)

    return app


def server_app(job: Callable[[Federation], None], names: Mapping[int, str]) -> ServerApp:
    """`names` gives the shop of each node id. Other nodes are ignored."""
    app = ServerApp()

    @app.main()
    def main(grid: Grid, _: Context) -> None:
        job(Federation(GridLink(grid, names)))

    return app


def run_on_grid(grid: Grid, names: Mapping[int, str], job: Callable[[Federation], T]) -> T:
    """Run the ServerApp for `job`, and hand back the job's result."""
    results: list[T] = []
    app = server_app(lambda federation: results.append(job(federation)), names)
    app(grid, empty_context(grid.run.run_id, SUPERLINK_NODE_ID))
    return results[0]


def empty_context(run_id: int, node_id: int) -> Context:
    """Both apps keep their state in their own objects, and none in Flower's."""
    return Context(run_id, node_id, node_config={}, state=RecordDict(), run_config={})


class GridLink:
    """A Flower Grid as a `Link`."""

    def __init__(self, grid: Grid, names: Mapping[int, str]) -> None:
        self._grid, self._run, self._names = grid, grid.run, names
        self._nodes = {shop: node for node, shop in names.items()}
        self._due: dict[str, tuple[str, float]] = {}  # the shop and deadline of each message id
        self._unreachable: list[str] = []

    def online(self) -> list[str]:
        return [self._names[node] for node in self._grid.get_node_ids() if node in self._names]

    def send(self, requests: Mapping[str, Envelope], seconds: float) -> None:
        if not requests:
            return
        contents = {envelope: to_content(envelope) for envelope in set(requests.values())}
        messages = [self._message(shop, contents[envelope], seconds) for shop, envelope in requests.items()]
        for shop, message_id in zip(requests, self._grid.push_messages(messages), strict=True):
            if message_id:
                self._due[message_id] = shop, time.monotonic() + seconds + GRACE_SECONDS
            else:
                self._unreachable.append(shop)

    def receive(self) -> Iterator[tuple[str, Envelope | None]]:
        last_heard = time.monotonic()
        while self._due or self._unreachable:
            while self._unreachable:
                yield self._unreachable.pop(), None
            polled = time.monotonic()
            for reply in self._grid.pull_messages(list(self._due)):
                if due := self._due.pop(reply.metadata.reply_to_message_id, None):
                    yield due[0], None if reply.has_error() else from_content(reply.content)
                    last_heard = time.monotonic()
            if last_heard < polled:
                for late in [message_id for message_id, (_, deadline) in self._due.items() if deadline < polled]:
                    yield self._due.pop(late)[0], None
                time.sleep(pause_after(polled - last_heard, 0.05, 1))

    def _message(self, shop: str, content: RecordDict, seconds: float) -> Message:
        """Built from its metadata, because the short form reads an identity that is global to the process."""
        metadata = Metadata(
            run_id=self._run.run_id,
            message_id="",
            src_node_id=SUPERLINK_NODE_ID,
            dst_node_id=self._nodes[shop],
            reply_to_message_id="",
            group_id="",
            created_at=time.time(),
            ttl=seconds,
            message_type=MessageType.QUERY,
            src_task_id=self._run.primary_task_id,
        )
        return make_message(metadata, content)
