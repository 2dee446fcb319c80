"""Runs a round on the real SuperLink, from a job process that owns the Grid."""

import io
import logging
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from functools import cache
from typing import TypeVar

import httpx
from flwr.app import Error, Message
from flwr.app.message import make_message
from flwr.common.constant import ErrorCode
from flwr.common.serde import run_from_proto
from flwr.common.serde_utils import metadata_from_proto
from flwr.proto.control_pb2 import StartRunRequest, StopRunRequest
from flwr.proto.fab_pb2 import Fab
from flwr.proto.message_pb2 import ConfirmMessageReceivedRequest, ObjectTree
from flwr.proto.runtime_pb2 import (
    AcquireTaskRequest,
    PullAppMessagesRequest,
    PullTaskInputRequest,
    SendTaskHeartbeatRequest,
)
from flwr.supercore.constant import TaskType
from flwr.supercore.control.control_http_client import ControlHttpClient
from flwr.supercore.heartbeat import HeartbeatSender
from flwr.supercore.inflatable.inflatable_object import iterate_object_tree
from flwr.supercore.inflatable.inflatable_protobuf_utils import make_pull_object_fn_protobuf
from flwr.supercore.inflatable.inflatable_utils import ObjectUnavailableError, inflate_object_from_contents
from flwr.supercore.interceptors import RuntimeTokenHttpInterceptor
from flwr.supercore.runtime import RuntimeHttpClient
from flwr.superlink.grid import HttpGrid

from shared.errors import UserError
from shared.federation.federation import Federation
from shared.federation.flower.apps import run_on_grid
from shared.federation.flower.wire import connect, one_line

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_REPLY_OBJECTS = 128  # 630 MB

# Flower starts a run only from a bundle. This one names the installed apps, holds no code, and is never fetched.
_MANIFEST = """
[project]
name = "highstreet"
version = "1.0.0"
[tool.flwr.app]
publisher = "highstreet"
[tool.flwr.app.components]
serverapp = "shared.federation.flower.apps:server_app"
clientapp = "shared.federation.flower.apps:client_app"
"""


def run_on_superlink(address: str, ca: bytes, names: Mapping[int, str], job: Callable[[Federation], T]) -> T:
    """Run `job` with the shops that are online at the SuperLink at `address` (host:port), and return its result."""
    url = f"https://{address}"
    try:
        with ExitStack() as stack:
            control = stack.enter_context(connect(ControlHttpClient, url, ca))
            control.StartRun(StartRunRequest(fab=Fab(content=_bundle())))
            with connect(RuntimeHttpClient, url, ca) as runtime:
                acquired = runtime.AcquireTask(AcquireTaskRequest(supported_task_types=[TaskType.SERVER_APP]))
            stack.callback(_stop_run, control, acquired.task.run_id)
            grid = stack.enter_context(closing(JobGrid(url, ca, acquired.token)))
            heartbeat = HeartbeatSender(grid.beat)
            heartbeat.start()
            stack.callback(heartbeat.stop)
            return run_on_grid(grid, names, job)
    except httpx.HTTPError as error:
        raise UserError(f"the round lost its SuperLink: {one_line(error)}", 503) from error


def _bundle() -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        bundle.writestr(zipfile.ZipInfo("pyproject.toml"), _MANIFEST)
    return buffer.getvalue()


def _stop_run(control: ControlHttpClient, run_id: int) -> None:
    """Of the ways to end a run, this is the one that frees its messages."""
    with suppress(httpx.HTTPError):
        control.StopRun(StopRunRequest(run_id=run_id))


class JobGrid(HttpGrid):
    """Flower's Grid, except that a reply which is half sent or damaged holds up no other."""

    def __init__(self, url: str, ca: bytes, token: str) -> None:
        super().__init__(token=token)
        self._client = connect(RuntimeHttpClient, url, ca, [RuntimeTokenHttpInterceptor(token=token)])
        self.set_run(run_from_proto(self._client.PullTaskInput(PullTaskInputRequest()).run))
        self._pull_object = make_pull_object_fn_protobuf(self._client.PullObject, self.node, self.run.run_id)
        self._arriving: dict[str, tuple[Message, ObjectTree, dict[str, bytes]]] = {}

    def beat(self) -> bool:
        try:
            return self._runtime_client.SendTaskHeartbeat(SendTaskHeartbeatRequest()).success
        except httpx.HTTPError:
            return False

    def pull_messages(self, message_ids: Iterable[str]) -> Iterator[Message]:
        wanted = set(message_ids)
        request = PullAppMessagesRequest(message_ids=wanted - self._arriving.keys())
        response = self._runtime_client.PullMessages(request)
        for head, tree in zip(response.messages_list, response.message_object_trees, strict=True):
            failure = make_message(metadata_from_proto(head.metadata), error=Error(ErrorCode.MESSAGE_UNAVAILABLE))
            self._arriving[head.metadata.reply_to_message_id] = failure, tree, {}
        online = cache(lambda: set(self.get_node_ids()))
        for message_id, (failure, tree, objects) in list(self._arriving.items()):
            try:
                reply = self._fetch(tree, objects) if message_id in wanted else failure
            except ObjectUnavailableError:
                if failure.metadata.src_node_id in online():
                    continue
                reply = failure  # its agent went away as it was sending
            except httpx.HTTPError:
                raise
            except Exception as error:  # Flower's parsers raise all sorts on what a shop may have sent
                log.warning("Could not read a reply: %s", type(error).__name__)
                reply = failure
            del self._arriving[message_id]
            self._runtime_client.ConfirmMessageReceived(
                ConfirmMessageReceivedRequest(node=self.node, run_id=self.run.run_id, message_object_id=tree.object_id)
            )
            yield make_message(failure.metadata, reply.content) if reply.has_content() else failure

    def _fetch(self, tree: ObjectTree, objects: dict[str, bytes]) -> Message:
        ids = [node.object_id for node in iterate_object_tree(tree)]
        if len(ids) > MAX_REPLY_OBJECTS:
            raise ValueError("the reply is too large")
        for object_id in ids:
            if object_id not in objects:
                objects[object_id] = self._pull_object(object_id)
        reply = inflate_object_from_contents(tree.object_id, objects)
        if not isinstance(reply, Message):
            raise TypeError("the reply is no message")
        return reply
