"""`train`: a shop's first training, and the next night's after a day's new orders."""

import timeit
from collections.abc import Iterator

from merchant_client import training
from merchant_client.blend.keeping import LearntBlends
from merchant_client.importers import import_file
from merchant_client.store import Store
from simulations.bench.measuring import Bench, Figure
from simulations.bench.shops import (
    LARGE,
    PAPER,
    Size,
    imported_shop,
    merchant,
    next_day_file,
    orders_file,
    scratch_home,
    sizes,
)

SMALLEST = Size(5, 8, 14)
"""The mean shop of the ECF paper's deployment."""
SECONDS = {LARGE: 600}
MEGABYTES = {LARGE: 3000, PAPER: 3000}


def measure(bench: Bench) -> Iterator[Figure]:
    yield _fixed_cost(bench)
    for size in sizes(bench) + [PAPER] * (bench.scale == "large"):
        with scratch_home(bench, imported_shop(bench, size)) as home:
            first = merchant(home, "train")
            merchant(home, "import", next_day_file(bench, size))
            nightly = merchant(home, "train")
        work = f"Train on {size}, {size.customers:,} customers, {size.lines:,} lines"
        yield Figure(work=work, value=first.seconds, unit="s", target=SECONDS.get(size))
        yield Figure(work="  memory", value=first.megabytes, unit="MB", target=MEGABYTES.get(size))
        yield Figure(
            work="  the next night", value=nightly.seconds, unit="s", peer="the first", peer_value=first.seconds
        )
        yield Figure(
            work="  the next night's memory",
            value=nightly.megabytes,
            unit="MB",
            peer="the first",
            peer_value=first.megabytes,
        )


def _fixed_cost(bench: Bench) -> Figure:
    """In process, as a simulated network of many small shops pays it."""
    with scratch_home(bench) as home, Store(home) as store:
        import_file(store, orders_file(bench, SMALLEST))
        times = timeit.repeat(
            lambda: training.train(store), lambda: (home / LearntBlends.file).unlink(missing_ok=True), number=1
        )
    return Figure(work=f"Train on {SMALLEST.lines} lines, in process", value=min(times), unit="s")
