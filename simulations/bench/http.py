"""`POST /v1/recommendations` on a running agent and coordinator, beside an empty route, and what memory each holds."""

import json
import shutil
import ssl
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from shared.identity import pseudonym
from shared.web import rates
from simulations.bench import load, network
from simulations.bench.measuring import Bench, Figure, cost
from simulations.bench.shops import email, sizes, trained_shop
from simulations.processes import Service, process_network

PEER = "an empty route"
PASSES = 5
NO_LIMIT = {rates.VARIABLE: str(10**9)}


def measure(bench: Bench) -> Iterator[Figure]:
    random, count = np.random.default_rng(bench.seed), 100 if bench.scale == "quick" else 10_000
    for size in sizes(bench):
        with TemporaryDirectory(dir=bench.folder) as scratch:
            home = Path(shutil.copytree(trained_shop(bench, size), Path(scratch, "shop")))
            agent = Service("highstreet-merchant", home, environment=NO_LIMIT)
            key = agent.command("keys", "create", "--scope", "secret")["key"]
            with _running(agent):
                bodies = [{"customer": {"email": email(each)}} for each in random.integers(size.customers, size=count)]
                yield from _beside(f"The agent's API, known customers, {size}", agent, key, bodies)
                yield _memory(f"An idle agent, {size}", agent, 250 if size == sizes(bench)[0] else None)
    folder = bench.made(f"coordinator-{network.size_of(bench).label}", partial(_run_a_round, bench))
    key, secret = json.loads((folder / "keys.json").read_text())
    with TemporaryDirectory(dir=bench.folder) as scratch:
        home = Path(shutil.copytree(folder / "coordinator", Path(scratch, "coordinator")))
        people = [pseudonym(bytes.fromhex(secret), each) for each in random.choice(network.visitors(bench), count)]
        visitors = [{"customer": {"pseudonym": person}} for person in people]
        with _running(Service("highstreet-server", home, environment=NO_LIMIT)) as coordinator:
            for whom, asked in ("strangers", [{}] * count), ("visitors", visitors[: count // 4]):
                yield from _beside(f"The coordinator's API, {whom}, {network.size_of(bench)}", coordinator, key, asked)
            yield _memory("A serving coordinator", coordinator, 250)


def _run_a_round(bench: Bench, folder: Path) -> None:
    with process_network(folder, network.shop_files(bench)) as running:
        running.round()
        agent = running.agents[network.HOME]
        keys = [agent.command("keys", *which)["key"] for which in (["create", "--scope", "coordinator"], ["network"])]
        (folder / "keys.json").write_text(json.dumps(keys))


@contextmanager
def _running(service: Service) -> Iterator[Service]:
    try:
        service.start()
        yield service
    finally:
        service.stop()


def _beside(work: str, service: Service, key: str, bodies: Sequence[object]) -> Iterator[Figure]:
    """The medians of passes that take turns with the empty route's. A first pass warms both."""
    secure = service.url.startswith("https")
    tls = ssl.create_default_context(cafile=service.home / "ca.pem") if secure else None

    def one_pass(port: int) -> tuple[float, float]:
        start = time.perf_counter()
        seconds = load.latencies(port, key, bodies, tls)
        return (time.perf_counter() - start) / len(bodies), float(np.quantile(seconds, 0.99))

    with load.empty_server(service.home / "tls.pem" if secure else None) as port:
        passes = [(*one_pass(service.port), *one_pass(port)) for _ in range(PASSES + 1)]
    ours, our_p99, theirs, their_p99 = map(median, zip(*passes[1:], strict=True))
    yield Figure(work=f"{work}: a request", value=ours, unit="s", peer=PEER, peer_value=theirs, target=1 / 0.6)
    yield Figure(work=f"{work}: p99", value=our_p99, unit="s", peer=PEER, peer_value=their_p99, target=2)


def _memory(work: str, service: Service, target: float | None) -> Figure:
    assert service.process
    with cost(service.process.pid) as used:
        time.sleep(0.2)
    return Figure(work=work, value=used.megabytes, unit="MB", target=target)
