"""Whole rounds: with real agents over the real SuperLink, and with very many shops in one process."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import psutil

from merchant_client.artefacts import ShopModel
from merchant_client.store import Store
from shared.errors import UserError
from simulations.bench.measuring import Bench, Figure, cost
from simulations.bench.networks import Town, imported_town, stalls
from simulations.bench.shops import Size, scratch_home
from simulations.network import SimulatedNetwork
from simulations.processes import ProcessNetwork, Service, process_network

SECONDS_TO_TRAIN = 3600


@dataclass(frozen=True)
class Targets:
    round: float | None = None
    training_and_round: float | None = None
    shop_megabytes: float | None = None
    coordinator_megabytes: float | None = None


def measure(bench: Bench) -> Iterator[Figure]:
    if bench.scale == "quick":
        yield from in_process(bench, stalls(6, 300), Targets())
        return
    shop = Size(1000, 6000, 60_000)
    yield from with_agents(bench, Town([shop] * 4, 20_000, 1500), Targets())
    if bench.scale == "large":
        twenty = Town([shop] * 20, 100_000, 3000)
        yield from with_agents(bench, twenty, Targets(round=180, coordinator_megabytes=2000))
        paper = Town([Size(4386, 10_000, 7_150_000)] * 4, 19_335, 4386)
        yield from with_agents(bench, paper, Targets(training_and_round=600, shop_megabytes=3000), again=False)
    yield from in_process(bench, stalls(97, 1339), Targets())
    if bench.scale == "large":
        yield from in_process(bench, stalls(966, 13_385), Targets(round=300))


def in_process(bench: Bench, town: Town, targets: Targets) -> Iterator[Figure]:
    with scratch_home(bench, imported_town(bench, town)) as folder, ExitStack() as stack:
        stores = {}
        for home in sorted(folder.glob("shop*")):
            stores[home.name] = stack.enter_context(Store(home))
            stores[home.name].close()  # until it is needed
        began = time.process_time()
        with cost() as found:
            snapshot = SimulatedNetwork(stores, bench.seed).round()
        busy = time.process_time() - began
    _check(town, snapshot.shops, snapshot.contributors)
    yield Figure(work=f"A round in process: {town}", value=found.seconds, unit="s", target=targets.round)
    yield Figure(work="  CPU", value=busy, unit="s")
    yield Figure(work="  memory", value=found.megabytes, unit="MB")


def with_agents(bench: Bench, town: Town, targets: Targets, again: bool = True) -> Iterator[Figure]:
    """The shops are of one size, so the first stands for all in CPU and memory."""
    with scratch_home(bench) as folder:
        homes = sorted(shutil.copytree(imported_town(bench, town), folder / "shops").glob("shop*"))
        with process_network(folder, {home.name: [] for home in homes}, start_agents=False) as network:
            with cost() as training:
                network.start_agents()
                _wait_until_trained(homes)
            yield Figure(work=f"Start the agents and train: {town}", value=training.seconds, unit="s")
            yield from (first := list(_round("  the first round", network, town, targets)))
            both = training.seconds + first[0].value
            yield Figure(work="  training and that round", value=both, unit="s", target=targets.training_and_round)
            if again:
                yield from _round("  the second round", network, town, targets)


def _round(work: str, network: ProcessNetwork, town: Town, targets: Targets) -> Iterator[Figure]:
    coordinator, agent = map(_process, (network.coordinator, next(iter(network.agents.values()))))
    coordinator_cpu, agent_cpu = _stopwatch(coordinator), _stopwatch(agent)
    with cost(coordinator.pid) as at_coordinator, cost(agent.pid) as at_shop:
        outcome = network.round()
    _check(town, outcome["shops"], outcome["contributors"])
    yield Figure(work=work, value=at_shop.seconds, unit="s", target=targets.round)
    yield Figure(work="    a shop's CPU", value=agent_cpu(), unit="s")
    yield Figure(work="    a shop's memory", value=at_shop.megabytes, unit="MB", target=targets.shop_megabytes)
    yield Figure(work="    the coordinator's CPU", value=coordinator_cpu(), unit="s")
    yield Figure(
        work="    the coordinator's memory",
        value=at_coordinator.megabytes,
        unit="MB",
        target=targets.coordinator_megabytes,
    )


def _check(town: Town, published: list[str], contributors: list[str]) -> None:
    """A round that leaves shops out is quicker, and does not count."""
    large = sum(size.customers >= 30 for size in town.shops)
    if len(published) < len(town.shops) or len(contributors) < large:
        raise UserError(f"in the round of {town}, {len(contributors)} contributed and {len(published)} published")


def _wait_until_trained(homes: list[Path]) -> None:
    deadline = time.monotonic() + SECONDS_TO_TRAIN
    while untrained := [home for home in homes if not (home / ShopModel.file).exists()]:
        if time.monotonic() > deadline:
            raise UserError(f"{untrained[0].name} has not trained after {SECONDS_TO_TRAIN} seconds")
        time.sleep(0.2)


def _process(service: Service) -> psutil.Process:
    assert service.process
    return psutil.Process(service.process.pid)


def _stopwatch(process: psutil.Process) -> Callable[[], float]:
    """Gives the CPU seconds that a process and its children, living or ended, have used since now."""

    def used() -> float:
        while True:
            try:
                return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))
            except psutil.NoSuchProcess:  # a child has just ended, and now counts toward its parent
                if not process.is_running():
                    raise

    began = used()
    return lambda: used() - began
