"""One list in process, and everyone's, beside implicit's ALS with its default 100 factors on the same orders."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from merchant_client import lists
from merchant_client.importers import import_rows
from merchant_client.shop import Shop
from merchant_client.store import Store
from shared.ranking.request import Customer, ShopRequest
from simulations.bench import implicit_peer, network
from simulations.bench.measuring import Bench, Figure, run_command
from simulations.bench.shops import Size, email, merchant, orders_file, sizes, trained_shop

T = TypeVar("T")
PEER = "implicit"
REQUESTS, PASSES = 500, 5


def measure(bench: Bench) -> Iterator[Figure]:
    for size in sizes(bench):
        folder = bench.made(f"implicit-{size.label}", lambda to, s=size: implicit_peer.fit(orders_file(bench, s), to))  # type: ignore[misc]
        peer = implicit_peer.Peer(folder)
        with TemporaryDirectory(dir=bench.folder) as scratch:
            home = Path(shutil.copytree(trained_shop(bench, size), Path(scratch, "shop")))
            yield from _everyone(home, folder, peer, size)
            with Store(home) as store, threadpool_limits(1):
                yield from _one_list(store, peer, size, bench.seed)
        if size == sizes(bench)[0]:
            yield from _visitor(bench, peer)


def _beside(
    work: str, target: float | None, ask: Callable[[T], object], requests: Sequence[T], peer: implicit_peer.Peer
) -> Figure:
    """The mean over the requests, in the median of passes that take turns with the peer's. A first pass warms both."""
    customers = np.random.default_rng(0).integers(len(peer.emails), size=len(requests)).tolist()
    rows = [(customer, peer.bought[customer]) for customer in customers]
    passes = [(_each(ask, requests), _each(lambda row: peer.model.recommend(*row), rows)) for _ in range(PASSES + 1)]
    ours, theirs = map(median, zip(*passes[1:], strict=True))
    return Figure(work=work, value=ours, unit="s", peer=PEER, peer_value=theirs, target=target)


def _each(ask: Callable[[T], object], requests: Sequence[T]) -> float:
    start = time.perf_counter()
    for request in requests:
        ask(request)
    return (time.perf_counter() - start) / len(requests)


def _one_list(store: Store, peer: implicit_peer.Peer, size: Size, seed: int) -> Iterator[Figure]:
    """Customers are drawn evenly, and products as often as they sell."""
    random, shop = np.random.default_rng(seed), Shop(store)
    people = [Customer(email=email(each)) for each in random.integers(size.customers, size=REQUESTS)]
    baskets = [[peer.ids[each] for each in row] for row in random.choice(peer.bought.indices, (REQUESTS, 3))]
    known = [ShopRequest(customer=each) for each in people]
    for name, target, requests in (
        ("A known customer's list", 0.5, known),
        ("A stranger's list", 1, [ShopRequest(customer=Customer(visitor_id=f"v{n}")) for n in range(REQUESTS)]),
        ("Similar products", 1, [ShopRequest(kind="similar", products=basket[:1]) for basket in baskets]),
        ("A basket of three", 1, [ShopRequest(products=basket) for basket in baskets]),
    ):
        yield _beside(f"{name}, {size}", target, shop.recommend, requests, peer)
    views = [
        {"event": "view", "email": person.email, "product_id": basket[0], "timestamp": "2026-01-01T00:00:00Z"}
        for person, basket in zip(people, baskets, strict=True)
    ]
    import_rows(store, "events", views)
    yield _beside(f"A known customer's list after a view, {size}", None, shop.recommend, known, peer)


def _visitor(bench: Bench, peer: implicit_peer.Peer) -> Iterator[Figure]:
    with network.after_a_round(bench) as shops, threadpool_limits(1):
        requests = [ShopRequest(customer=Customer(email=each)) for each in network.visitors(bench)[:REQUESTS]]
        work = f"A visitor whom the network knows, {network.size_of(bench)}"
        yield _beside(work, 1, shops.shop(network.HOME).recommend, requests, peer)


def _everyone(home: Path, folder: Path, peer: implicit_peer.Peer, size: Size) -> Iterator[Figure]:
    work, out = f"`recommend --all`, {size.customers:,} customers and {size}", home.with_name("lists.csv")
    ours = merchant(home, "recommend", "--all", "--out", out)
    theirs = run_command("python", "-P", implicit_peer.__file__, folder, out)
    script = f"a script that writes {PEER}'s lists"
    yield Figure(work=work, value=ours.seconds, unit="s", peer=script, peer_value=theirs.seconds, target=1)
    yield Figure(work=work, value=ours.megabytes, unit="MB", peer=script, peer_value=theirs.megabytes)
    with Store(home) as store:
        shop = Shop(store)
        shop.recommend(ShopRequest())
        written = _each(lambda request: lists.write_all(store, shop, request, out), [ShopRequest()])
    batch = _each(implicit_peer.Peer.everyone, [peer])
    bare = f"{PEER}'s batch call, writing nothing"
    yield Figure(work=f"{work}, in process", value=written, unit="s", peer=bare, peer_value=batch, target=1)
