"""The same work in two shops, of which one has ten times the products, customers, orders, reviews and clicks."""

import time
import timeit
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from merchant_client.cohorts import cohort_means
from merchant_client.dashboard.app import MENU
from merchant_client.payoff import holdout
from merchant_client.store import Store
from shared.federation.taste_table import TASTE
from simulations.bench.measuring import Bench, Cost, Figure, cost
from simulations.bench.shops import Size, email, merchant, order_lines, scratch_home
from simulations.processes import Service

SMALLER = {"quick": Size(10, 10, 100), "usual": Size(1000, 2000, 50_000), "large": Size(5000, 20_000, 200_000)}
MOST = 13
"""Work of the order of n log n grows about this many times from 2,000 cohorts to 20,000."""
SEARCHES = "preview?q=make1", "preview?product=p1", "rules?q=make1"
REMARKS = {1: "It broke in a week, and the delivery was late.", 3: "The price is fair.", 5: "Lovely quality!"}

Measured = Iterator[tuple[str, float, Literal["s", "MB"]]]


def measure(bench: Bench) -> Iterator[Figure]:
    small = SMALLER[bench.scale]
    large = Size(10 * small.products, 10 * small.customers, 10 * small.lines)
    before = list(_costs(bench, small))
    for (_, peer, _), (work, value, unit) in zip(before, _costs(bench, large), strict=True):
        work = f"{work}{': memory' * (unit == 'MB')}, with {large.lines:,} lines"
        yield Figure(work=work, value=value, unit=unit, peer="a tenth of the size", peer_value=peer, target=MOST)


def _costs(bench: Bench, size: Size) -> Measured:
    tastes = np.random.default_rng(bench.seed).standard_normal((size.customers, TASTE), np.float32)
    yield from _both("Cohorts", _in_process(partial(cohort_means, tastes)))
    with scratch_home(bench) as home:
        yield from _both("Import", merchant(home, "import", *_files(home.parent, size, bench.seed)))
        _hold_out(home, size)
        yield from _both("Learn the blends and train", merchant(home, "train"))
        yield from _dashboard(home)
        yield from _both("Forget a customer", merchant(home, "forget", "--email", email(0)))


def _both(work: str, found: Cost) -> Measured:
    yield work, found.seconds, "s"
    yield work, found.megabytes, "MB"


def _in_process(work: Callable[[], object]) -> Cost:
    """Its memory is what the work itself allocates."""
    with threadpool_limits(1):
        seconds = _quickest(work)
        tracemalloc.start()
        work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Cost(seconds, peak / 1e6)


def _quickest(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=3))


def _files(folder: Path, size: Size, seed: int) -> list[Path]:
    """Orders that end today, since the dashboard looks at the latest weeks. Some lines were clicked or reviewed."""
    orders = order_lines(size, seed)
    orders["timestamp"] += pd.Timestamp.now("UTC").floor("s") - orders["timestamp"].max()
    clicked, reviewed = (orders[["email", "product_id", "timestamp"]][::step] for step in (5, 100))
    stars = np.random.default_rng(seed).choice(list(REMARKS), len(reviewed))
    tables = {
        "orders": orders,
        "events": clicked.assign(event="click", recommendation_id=[f"customer-{row}" for row in clicked.index]),
        "reviews": reviewed.assign(
            rating=stars, text=[f"{REMARKS[rating]} Order {row}." for row, rating in enumerate(stars.tolist())]
        ),
    }
    for kind, table in tables.items():
        table.to_csv(folder / f"{kind}.csv", index=False)
    return [folder / f"{kind}.csv" for kind in tables]


def _hold_out(home: Path, size: Size) -> None:
    """A holdout that began a month ago, when every customer was shown a list."""
    began = int(time.time()) - 30 * 86_400
    with Store(home) as store:
        holdout.start(store, 20)
        with store.writing() as db:
            db.execute("UPDATE holdout SET started_at = ?", [began])
            entries = (holdout.place(db, [("email", email(customer))])[1] for customer in range(size.customers))
            holdout.keep(db, [entry._replace(at=began) for entry in entries if entry])


def _dashboard(home: Path) -> Measured:
    agent = Service("highstreet-merchant", home)
    try:
        agent.start()
        assert agent.process
        with agent.http() as client, cost(agent.process.pid) as found:
            link = urlsplit(agent.command("dashboard")["link"])
            client.post(link.path, data=dict(parse_qsl(link.query)))

            def load(page: str) -> None:
                client.get(f"/dashboard/{page.removeprefix('home')}").raise_for_status()

            seconds = {page: _quickest(partial(load, page)) for page in (*MENU, *SEARCHES)}
    finally:
        agent.stop()
    yield from ((f"Dashboard, {page}", each, "s") for page, each in seconds.items())
    yield "Dashboard", found.megabytes, "MB"
