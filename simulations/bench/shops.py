"""Made-up shops whose sales are as uneven as real ones: a few products sell most, and a few customers buy most."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from shared.ranking.sparse import Numbers
from simulations.bench.measuring import Bench, Cost, run_command
from simulations.synthetic import FIRST_DAY

AISLE = 50
"""Products in a category. Each customer has three categories that they mostly buy from."""
LINES_AN_ORDER = 4
DAYS = 365


@dataclass(frozen=True)
class Size:
    products: int
    customers: int
    lines: int

    def __str__(self) -> str:
        return f"{self.products:,} products"

    @property
    def label(self) -> str:
        return f"{self.products}-{self.customers}-{self.lines}"


TINY = Size(200, 100, 2000)
USUAL = Size(4000, 4400, 540_000)
LARGE = Size(50_000, 200_000, 2_000_000)
PAPER = Size(4386, 10_000, 7_000_000)
"""One of the four shops of the ECF paper's network."""


def sizes(bench: Bench) -> list[Size]:
    return {"quick": [TINY], "usual": [USUAL], "large": [USUAL, LARGE]}[bench.scale]


def email(customer: int) -> str:
    return f"synthetic{customer}@example.com"


def order_lines(size: Size, seed: int, days: int = DAYS) -> pd.DataFrame:
    """Canonical order rows in time order. Every customer has an order. Products are `p0`, `p1` and so on."""
    random = np.random.default_rng(seed)

    def uneven(count: int, draws: int | tuple[int, int], power: float) -> Numbers:
        return (random.random(draws) ** power * count).astype(int)

    orders, aisles = max(size.lines // LINES_AN_ORDER, size.customers), max(size.products // AISLE, 1)
    buyer = random.permutation(np.append(np.arange(size.customers), uneven(size.customers, orders - size.customers, 2)))
    order = np.sort(np.append(np.arange(orders), random.integers(orders, size=size.lines - orders)))
    favourite = uneven(aisles, (size.customers, 3), 2)[buyer[order], random.integers(3, size=size.lines)]
    aisle = np.where(random.random(size.lines) < 0.6, favourite, uneven(aisles, size.lines, 2))
    product = uneven(-(-size.products // aisles), size.lines, 3) * aisles + aisle
    product %= size.products
    product[random.choice(size.lines, min(size.products, size.lines), replace=False)] = np.arange(
        min(size.products, size.lines)
    )
    words = uneven(max(size.products // 2, 10), (size.products, 3), 3)
    products = pd.DataFrame(
        {
            "product_id": [f"p{number}" for number in range(size.products)],
            "product_name": [f"Make{a} sort{b} style{c} {number}" for number, (a, b, c) in enumerate(words.tolist())],
            "category": [f"Aisle {number % aisles}" for number in range(size.products)],
            "price": random.integers(99, 5000, size.products) / 100,
        }
    )
    times = FIRST_DAY + pd.to_timedelta(np.sort(random.integers(days * 86400, size=orders)), "s")
    heads = pd.DataFrame({"order_id": np.arange(orders), "email": map(email, buyer.tolist()), "timestamp": times})
    parts = heads.take(order), products.take(product)
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1).assign(quantity=1)


def orders_file(bench: Bench, size: Size) -> Path:
    def write(folder: Path) -> None:
        order_lines(size, bench.seed).to_csv(folder / "orders.csv", index=False)

    return bench.made(f"orders-{size.label}", write) / "orders.csv"


def next_day_file(bench: Bench, size: Size) -> Path:
    """One more day's orders: those of the first day, over again."""

    def write(folder: Path) -> None:
        lines = pd.read_csv(orders_file(bench, size), nrows=max(size.lines // DAYS, 1), parse_dates=["timestamp"])
        lines["timestamp"] += pd.Timedelta(days=DAYS)
        lines["order_id"] += size.lines
        lines.to_csv(folder / "orders.csv", index=False)

    return bench.made(f"next-day-{size.label}", write) / "orders.csv"


def merchant(home: Path, *arguments: object) -> Cost:
    return run_command("highstreet-merchant", "--home", home, *arguments)


def imported_shop(bench: Bench, size: Size) -> Path:
    """The data folder of a shop that has imported its orders."""
    return bench.made(f"imported-{size.label}", lambda home: merchant(home, "import", orders_file(bench, size)))


def trained_shop(bench: Bench, size: Size) -> Path:
    """The same, once it has trained."""

    def make(home: Path) -> None:
        shutil.copytree(imported_shop(bench, size), home, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
        merchant(home, "train")

    return bench.made(f"shop-{size.label}", make)


@contextmanager
def scratch_home(bench: Bench, copy_of: Path | None = None) -> Iterator[Path]:
    """A data folder to change, which is deleted afterwards."""
    bench.folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=bench.folder) as folder:
        home = Path(folder, "shop")
        yield shutil.copytree(copy_of, home) if copy_of else home
