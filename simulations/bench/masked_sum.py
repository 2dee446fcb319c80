"""The masked sum beside Flower's SecAgg+, each as a whole protocol, on the same Grid and with as many neighbours."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from shared.errors import UserError
from shared.federation.flower.apps import client_app, empty_context, run_on_grid
from shared.federation.flower.in_process import InProcessGrid
from shared.federation.member import Member
from shared.federation.protocol import Cells, SumRequest
from shared.federation.roster import Roster
from shared.packing import Floats
from simulations.bench.measuring import Bench, Figure, cost

# isort: split
# The adapter has now turned Flower's telemetry off.
from flwr.app import ArrayRecord, ConfigRecord, Message
from flwr.client import Client, NumPyClient
from flwr.client.mod import secaggplus_mod
from flwr.clientapp import ClientApp
from flwr.common import FitRes, NDArrays, Parameters
from flwr.common.constant import SUPERLINK_NODE_ID
from flwr.common.serde import message_from_proto, message_to_proto
from flwr.proto.message_pb2 import Message as ProtoMessage
from flwr.server import LegacyContext
from flwr.server.compat.grid_client_proxy import GridClientProxy
from flwr.server.strategy import FedAvg
from flwr.server.workflow import SecAggPlusWorkflow
from flwr.server.workflow.constant import MAIN_CONFIGS_RECORD, MAIN_PARAMS_RECORD, Key
from flwr.supercore.task_identity import TaskIdentity

SIZES = {"quick": (4, 1000), "usual": (20, 10_000_000), "large": (20, 10_000_000)}
BOUND = 8
"""Flower's default."""
WEIGHT = 1000
"""The number of examples at which Flower does not scale a shop's values down."""


def measure(bench: Bench) -> Iterator[Figure]:
    shops, size = SIZES[bench.scale]
    values = np.random.default_rng(bench.seed).uniform(-BOUND, BOUND, size).astype(np.float32)
    nodes = range(SUPERLINK_NODE_ID + 1, SUPERLINK_NODE_ID + 1 + shops)
    neighbours = len(Roster(map(str, nodes), b"", noised=False).neighbours(str(nodes[0])))
    ours, theirs = _spent(partial(_ours, nodes), values), _spent(partial(_flowers, nodes, neighbours), values)
    figure = partial(Figure, peer="Flower's SecAgg+")
    work = f"Masked sum of {size:,} values, {shops} shops, {neighbours} neighbours: a shop's CPU"
    yield figure(work=work, value=ours.shop, peer_value=theirs.shop, unit="s", target=0.25)
    yield figure(work="  the server's CPU", value=ours.server, peer_value=theirs.server, unit="s", target=0.25)
    yield figure(work="  a shop's bytes", value=ours.traffic, peer_value=theirs.traffic, unit="MB", target=0.55)
    yield figure(work="  memory, all in one process", value=ours.memory, peer_value=theirs.memory, unit="MB")


class MeteredGrid(InProcessGrid):
    """Each side pays for serialising what it sends, and for parsing what it gets."""

    def __init__(self, apps: dict[int, ClientApp]) -> None:
        super().__init__({})
        self._nodes = {node: (app, empty_context(self.run.run_id, node)) for node, app in apps.items()}
        self.shops_seconds, self.bytes = 0.0, 0

    def get_node_ids(self) -> Iterable[int]:
        return list(self._nodes)

    def _answer(self, message: Message) -> Message:
        app, context = self._nodes[message.metadata.dst_node_id]
        down, began = message_to_proto(message).SerializeToString(), time.thread_time()
        up = message_to_proto(app(message_from_proto(ProtoMessage.FromString(down)), context)).SerializeToString()
        self.shops_seconds += time.thread_time() - began
        self.bytes += len(down) + len(up)
        return message_from_proto(ProtoMessage.FromString(up))


@dataclass(frozen=True)
class Spent:
    shop: float
    server: float
    traffic: float
    memory: float


def _spent(protocol: Callable[[Floats], tuple[MeteredGrid, Floats]], values: Floats) -> Spent:
    """Every shop has `values`, so that is also their mean."""
    with cost() as found:
        began = time.thread_time()
        grid, mean = protocol(values)
        seconds = time.thread_time() - began
    if not np.allclose(mean, values, atol=1e-3):
        raise UserError("a sum came out wrong")
    shops = len(list(grid.get_node_ids()))
    return Spent(grid.shops_seconds / shops, seconds - grid.shops_seconds, grid.bytes / shops / 1e6, found.megabytes)


class Add(SumRequest):
    step: ClassVar = "benchmark"
    purpose: ClassVar = "Add up made-up values"
    size: int

    def layout(self) -> dict[str, Cells]:
        return {"values": Cells((self.size,), BOUND)}


def _ours(nodes: range, values: Floats) -> tuple[MeteredGrid, Floats]:
    members = {
        node: Member(str(node), Ed25519PrivateKey.generate(), lambda *_: True, lambda *_: None) for node in nodes
    }
    for member in members.values():
        member.contributes(Add, lambda _: {"values": values})
    grid = MeteredGrid({node: client_app(member) for node, member in members.items()})
    total = run_on_grid(
        grid, {node: str(node) for node in nodes}, lambda shops: shops.masked_sum(Add(size=len(values)))
    )
    return grid, total.arrays["values"] / np.float32(len(nodes))


class Holder(NumPyClient):
    def __init__(self, values: Floats) -> None:
        self._values = values

    def fit(self, *_: object, **__: object) -> tuple[NDArrays, int, dict[str, bool | bytes | float | int | str]]:
        return [self._values], WEIGHT, {}


class TakeTheMean(FedAvg):
    """SecAgg+ gives each shop's result the mean. FedAvg would average those again, which is no part of the sum."""

    def aggregate_fit(self, _: int, results: list[tuple[object, FitRes]], __: object) -> tuple[Parameters, dict]:  # type: ignore
        return results[0][1].parameters, {}


def _flowers(nodes: range, neighbours: int, values: Floats) -> tuple[MeteredGrid, Floats]:
    def client_fn(context: object) -> Client:
        return Holder(values).to_client()

    logging.getLogger("flwr").setLevel(logging.ERROR)
    grid = MeteredGrid({node: ClientApp(client_fn, mods=[secaggplus_mod]) for node in nodes})
    run = grid.run.run_id
    TaskIdentity.run_id, TaskIdentity.node_id, TaskIdentity.task_id = run, SUPERLINK_NODE_ID, 1
    context = LegacyContext(empty_context(run, SUPERLINK_NODE_ID), strategy=TakeTheMean())
    for node in nodes:
        context.client_manager.register(GridClientProxy(node, grid, run))
    context.state[MAIN_CONFIGS_RECORD] = ConfigRecord({Key.CURRENT_ROUND: 1})
    context.state[MAIN_PARAMS_RECORD] = ArrayRecord()
    SecAggPlusWorkflow(num_shares=neighbours + 1, reconstruction_threshold=neighbours // 2 + 1)(grid, context)
    return grid, context.state.array_records[MAIN_PARAMS_RECORD].to_numpy_ndarrays()[0]
