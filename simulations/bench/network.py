"""Three made-up shops that share products and most customers, for lists that need a network."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from merchant_client.importers import import_files
from merchant_client.store import Store
from simulations.bench.measuring import Bench
from simulations.bench.shops import Size, email, order_lines
from simulations.network import SimulatedNetwork

HOME = "shop0"


def size_of(bench: Bench) -> Size:
    return Size(200, 100, 2000) if bench.scale == "quick" else Size(4000, 3000, 60_000)


def visitors(bench: Bench) -> list[str]:
    """The customers of the other shops whom `HOME` has never seen: every third."""
    return [email(customer) for customer in range(0, size_of(bench).customers, 3)]


def shop_files(bench: Bench) -> dict[str, list[Path]]:
    def write(folder: Path) -> None:
        lines = order_lines(size_of(bench), bench.seed)
        for number in range(3):
            theirs = lines.sample(frac=0.8, random_state=bench.seed + number).sort_index()
            if number == 0:
                theirs = theirs[~theirs["email"].isin(visitors(bench))]
            theirs.to_csv(folder / f"shop{number}.csv", index=False)

    folder = bench.made(f"three-shops-{size_of(bench).label}", write)
    return {file.stem: [file] for file in sorted(folder.glob("*.csv"))}


@contextmanager
def after_a_round(bench: Bench) -> Iterator[SimulatedNetwork]:
    """The three in this process. The seed gives the network the same keys each time it is opened."""
    files = shop_files(bench)

    @contextmanager
    def opened(folder: Path) -> Iterator[SimulatedNetwork]:
        with ExitStack() as stack:
            yield SimulatedNetwork({name: stack.enter_context(Store(folder / name)) for name in files}, bench.seed)

    def make(folder: Path) -> None:
        with opened(folder) as shops:
            for name, store in shops.stores.items():
                import_files(store, files[name])
            shops.round()

    with opened(bench.made(f"in-process-{size_of(bench).label}", make)) as shops:
        yield shops
