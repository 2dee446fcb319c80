"""The agent's connection to the network: a small loop that hands each message to the installed ClientApp.

A stock SuperNode would run whatever bundle the operator sent, and send exception text back.
"""

import gc
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache, partial

import httpx
from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey
from flwr.app import Message
from flwr.app.message import remove_content_from_message
from flwr.common.constant import SYSTEM_TIME_TOLERANCE, TIMESTAMP_TOLERANCE
from flwr.common.serde import message_to_proto
from flwr.proto.fleet_pb2 import ActivateNodeRequest, DeactivateNodeRequest, PullMessagesRequest, PushMessagesRequest
from flwr.proto.heartbeat_pb2 import SendNodeHeartbeatRequest
from flwr.proto.message_pb2 import ObjectTree
from flwr.proto.node_pb2 import Node
from flwr.supercore.inflatable.inflatable_object import get_all_nested_objects, get_object_tree, no_object_id_recompute
from flwr.supercore.inflatable.inflatable_protobuf_utils import (
    make_confirm_message_received_fn_protobuf,
    make_pull_object_fn_protobuf,
    make_push_object_fn_protobuf,
)
from flwr.supercore.inflatable.inflatable_utils import pull_and_inflate_object_from_tree, push_objects
from flwr.supernode.fleet_http_client import FleetHttpClient
from flwr.supernode.node_auth_http_interceptor import NodeAuthHttpInterceptor

from shared.federation.flower.apps import client_app, empty_context
from shared.federation.flower.fleet import node_public_key
from shared.federation.flower.wire import connect, pause_after
from shared.federation.member import Member

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 15  # the SuperLink counts a node as gone after twice this, and refuses it until then
QUICK_SECONDS = 0.1


def serve_node(
    url: str,
    ca: bytes | None,
    node_key: EllipticCurvePrivateKey,
    member: Member,
    stop: Callable[[], bool],
    report: Callable[[str | None], None] = lambda _: None,
    idle_seconds: float = 3.0,
    prepare: Callable[[], None] = lambda: None,
) -> None:
    """Answer the coordinator at `url` until `stop()` is true, reconnecting whenever it must.

    `report` is told each change: what keeps the agent from the network, in plain words, or None once nothing does.
    `prepare` runs once, after connecting and before the first message, so that slow imports hold up no other shop.
    """
    with connect(FleetHttpClient, url, ca, [NodeAuthHttpInterceptor(node_key, node_key.public_key())]) as fleet:
        node = _Node(fleet, node_public_key(node_key.public_key()), member, cache(partial(_uncollected, prepare)))
        done = threading.Event()
        heartbeat = threading.Thread(target=node.beat_until, args=[done], name="heartbeat", daemon=True)
        heartbeat.start()
        try:
            _poll(node, stop, report, idle_seconds)
        finally:
            done.set()
            heartbeat.join()
            node.leave()


def _uncollected(imports: Callable[[], None]) -> None:
    """Imports make a million objects that last, and looking for garbage among them takes a quarter of the time."""
    gc.disable()
    try:
        imports()
    finally:
        gc.freeze()
        gc.enable()


def _poll(node: "_Node", stop: Callable[[], bool], report: Callable[[str | None], None], idle_seconds: float) -> None:
    last_message = time.monotonic()
    reported: str | None = ""
    while not stop():
        trouble, polled = None, time.monotonic()
        try:
            if node.answer_next():
                last_message = time.monotonic()
        except (httpx.HTTPError, ValueError) as error:  # the second is an answer that is not Flower's
            trouble = _explain(error)
            log.debug("A poll failed", exc_info=True)
        if trouble != reported:
            log.log(logging.WARNING if trouble else logging.INFO, "Network: %s", trouble or "connected")
            report(reported := trouble)
        wake = polled + QUICK_SECONDS  # the SuperLink holds a poll until it has news
        if trouble:
            wake = time.monotonic() + pause_after(time.monotonic() - last_message, QUICK_SECONDS, idle_seconds)
        while (left := wake - time.monotonic()) > 0 and not stop():
            time.sleep(min(left, QUICK_SECONDS))


def _explain(error: Exception) -> str:
    if not isinstance(error, httpx.HTTPStatusError):
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return "the coordinator's certificate is not one that this agent trusts, or this machine's date is wrong"
        return "the coordinator cannot be reached"
    response = error.response
    if response.status_code == httpx.codes.UNAUTHORIZED:
        with suppress(KeyError, ValueError):
            ahead = time.time() - parsedate_to_datetime(response.headers["date"]).timestamp()
            if not -TIMESTAMP_TOLERANCE < ahead < SYSTEM_TIME_TOLERANCE:
                return f"this machine's clock is {'ahead of' if ahead > 0 else 'behind'} the coordinator's"
        return "the coordinator has restarted, or has removed this shop"
    if error.request.url.path.endswith("/activate-node") and response.status_code not in (502, 503, 504):
        return (
            f"the coordinator does not admit this agent: it may have restarted in the last {2 * HEARTBEAT_SECONDS} "
            "seconds, be running twice, or have been removed"
        )
    return f"the coordinator answers with HTTP status {response.status_code}"


class _Node:
    def __init__(self, fleet: FleetHttpClient, public_key: bytes, member: Member, prepare: Callable[[], None]) -> None:
        self._prepare = prepare
        self._fleet, self._public_key, self._app = fleet, public_key, client_app(member)
        self._node: Node | None = None

    def answer_next(self) -> bool:
        """Poll once, and say whether there was a message."""
        if self._node is None:
            request = ActivateNodeRequest(public_key=self._public_key, heartbeat_interval=HEARTBEAT_SECONDS)
            self._node = Node(node_id=self._fleet.ActivateNode(request).node_id)
            self._prepare()
        try:
            response = self._fleet.PullMessages(PullMessagesRequest(node=self._node))
        except httpx.HTTPStatusError as error:
            if error.response.status_code == httpx.codes.UNAUTHORIZED:  # a new SuperLink gives out new node ids
                self._node = None
            raise
        for head, tree in zip(response.messages_list, response.message_object_trees, strict=False):
            try:
                message = self._receive(self._node, head.metadata.run_id, tree)
                self._send(self._node, self._app(message, empty_context(message.metadata.run_id, self._node.node_id)))
            except Exception as error:  # most often the round has ended; the next must still be served
                log.warning("Gave up on a message of the coordinator: %r", error)
        return bool(response.messages_list)

    def beat_until(self, done: threading.Event) -> None:
        while not done.wait(HEARTBEAT_SECONDS / 2):
            if node := self._node:
                with suppress(httpx.HTTPError, ValueError):  # the polls report the trouble
                    request = SendNodeHeartbeatRequest(node=node, heartbeat_interval=HEARTBEAT_SECONDS)
                    self._fleet.SendNodeHeartbeat(request)

    def leave(self) -> None:
        if self._node:
            with suppress(httpx.HTTPError, ValueError):
                self._fleet.DeactivateNode(DeactivateNodeRequest(node_id=self._node.node_id))

    def _receive(self, node: Node, run_id: int, tree: ObjectTree) -> Message:
        message = pull_and_inflate_object_from_tree(
            tree,
            make_pull_object_fn_protobuf(self._fleet.PullObject, node, run_id),
            make_confirm_message_received_fn_protobuf(self._fleet.ConfirmMessageReceived, node, run_id),
            return_type=Message,
            max_tries_per_object=60,
            initial_backoff=0.05,
            backoff_cap=1,
        )
        message.metadata.__dict__["_message_id"] = tree.object_id
        return message

    def _send(self, node: Node, reply: Message) -> None:
        """The SuperLink asks for a reply's content only if its deadline has not passed, so a late one stays here."""
        with no_object_id_recompute():
            reply.metadata.__dict__["_message_id"] = reply.object_id
            head = message_to_proto(remove_content_from_message(reply))
            request = PushMessagesRequest(
                node=node, messages_list=[head], message_object_trees=[get_object_tree(reply)]
            )
            response = self._fleet.PushMessages(request)
            push_objects(
                get_all_nested_objects(reply),
                make_push_object_fn_protobuf(self._fleet.PushObject, node, reply.metadata.run_id, response.session_id),
                object_ids_to_push=set(response.objects_to_push),
            )
