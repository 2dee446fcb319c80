"""Made-up networks, whose shops draw their customers from one population and their products from one range."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from merchant_client.importers import import_files
from merchant_client.store import Store
from simulations.bench.measuring import Bench
from simulations.bench.shops import Size, email, order_lines


@dataclass(frozen=True)
class Town:
    shops: list[Size]
    customers: int
    products: int

    @property
    def lines(self) -> int:
        return sum(size.lines for size in self.shops)

    def __str__(self) -> str:
        return f"{len(self.shops)} shops, {self.customers:,} customers, {self.lines:,} lines"


def stalls(count: int, lines: int) -> Town:
    """Very small shops, of which the k-th has a k-th of the first one's sales."""
    ends = np.cumsum(1 / np.arange(1, count + 1))
    each = np.diff(np.round(ends / ends[-1] * lines), prepend=0).astype(int).tolist()
    return Town([Size(2 + sold // 5, 1 + sold // 2, sold) for sold in each], lines // 3, lines // 10)


def imported_town(bench: Bench, town: Town) -> Path:
    """A folder with the data folder of each shop, which has imported its products and orders."""
    label = f"town-{len(town.shops)}-{town.products}-{town.customers}-{town.lines}"
    return bench.made(label, partial(_make, town, bench.seed))


def _make(town: Town, seed: int, folder: Path) -> None:
    random = np.random.default_rng(seed)
    whole_range = order_lines(Size(town.products, 1, town.products), seed)[["product_name", "category", "price"]]
    odds = 1 / np.sqrt(np.arange(1, town.products + 1))
    counts = np.cumsum([size.customers for size in town.shops])
    patrons = np.split(random.permutation(counts[-1]) % town.customers, counts[:-1])
    for number, (size, people) in enumerate(zip(town.shops, patrons, strict=True)):
        stocked = np.sort(random.choice(town.products, size.products, replace=False, p=odds / odds.sum()))
        products = whole_range.take(stocked).assign(product_id=[f"p{place}" for place in range(size.products)])
        orders = order_lines(size, int(random.integers(2**32))).drop(columns=["product_name", "category"])
        orders["email"] = orders["email"].map({email(place): email(who) for place, who in enumerate(people.tolist())})
        with TemporaryDirectory(dir=folder) as files, Store(folder / f"shop{number}") as store:
            products.to_parquet(Path(files, "products.parquet"), index=False)
            orders.to_parquet(Path(files, "orders.parquet"), index=False)
            del orders
            import_files(store, sorted(Path(files).iterdir()))
