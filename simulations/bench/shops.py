"""Made-up shops whose sales are as uneven as real ones: a few products sell most, and a few customers buy most."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from shared.ranking.sparse import Numbers
from simulations.bench.measuring import Bench, run_command
from simulations.synthetic import FIRST_DAY

AISLE = 50
"""Products in a category. Each customer has three categories that they mostly buy from."""
LINES_AN_ORDER = 4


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


def sizes(bench: Bench) -> list[Size]:
    return {"quick": [TINY], "usual": [USUAL], "large": [USUAL, LARGE]}[bench.scale]


def email(customer: int) -> str:
    return f"synthetic{customer}@example.com"


def order_lines(size: Size, seed: int, days: int = 365) -> pd.DataFrame:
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


def trained_shop(bench: Bench, size: Size) -> Path:
    """The data folder of a shop that has imported its orders and trained."""

    def make(home: Path) -> None:
        run_command("highstreet-merchant", "--home", home, "import", orders_file(bench, size))
        run_command("highstreet-merchant", "--home", home, "train")

    return bench.made(f"shop-{size.label}", make)
