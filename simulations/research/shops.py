"""Shops for research. They go through the product's import, and then a customer has one number in all of them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from merchant_client.data import NOBODY, ShopData
from merchant_client.importers import import_file, import_files
from merchant_client.store import Store, dataset
from shared import cli
from shared.catalogue import Catalogue
from shared.errors import UserError
from shared.ranking.sparse import Numbers
from simulations.complete_journey import order_lines, write_shops
from simulations.network import shop_files
from simulations.synthetic import Synthetic

Shops = Mapping[str, ShopData]
_OPTIONS = " (in `highstreet-merchant import`, whose `export` then writes files that need no options)"


def load_shops(source: Path | str | Synthetic) -> dict[str, ShopData]:
    """From a folder with `shops/NAME/`, a folder of one shop's files, or one file. Customers are linked by email,
    and those who opted out are left out. The shop with the most sales comes first.

    Every product may be listed: what is available at the end of the data would give away the future.
    """
    if isinstance(source, Synthetic):
        with TemporaryDirectory(prefix="highstreet-") as folder:
            return load_shops(source.write(folder))
    shops = {}
    people: dict[object, int] = {}
    for name, files in _files(Path(source)).items():
        with TemporaryDirectory(prefix="highstreet-") as folder, Store(Path(folder)) as store:
            try:
                _import(store, files)
            except UserError as error:
                raise UserError(f"shop {name}: {error}" + _OPTIONS * (" --" in str(error))) from None
            data, emails = dataset.load(store), store.identities("email")
        products = [each.model_copy(update={"available": True}) for each in data.catalogue.products]
        data = replace(
            data.without_customers(data.opted_out), catalogue=Catalogue(products=products), opted_out=frozenset()
        )
        ours = customers_of(data)
        numbers = [people.setdefault(emails.get(each, (name, each)), len(people)) for each in ours.tolist()]
        shops[name] = _renumbered(data, ours, numbers)
    return dict(sorted(shops.items(), key=lambda shop: -len(shop[1].sales)))


def complete_journey(households: int | None = None) -> dict[str, ShopData]:
    """L1, L2, M and S, with all 2,469 households or a fixed sample."""
    lines = order_lines()
    if households:
        lines = lines[lines["email"].isin(lines["email"].drop_duplicates().sample(households, random_state=0))]
    with TemporaryDirectory(prefix="highstreet-") as folder:
        write_shops(lines, Path(folder))
        return load_shops(folder)


def customers_of(*shops: ShopData) -> Numbers:
    tables = [table["customer"] for data in shops for table in (data.purchases, data.reviews, data.events)]
    return np.setdiff1d(pd.concat(tables).unique(), [NOBODY])


def only_customers(data: ShopData, customers: Numbers) -> ShopData:
    return data.without_customers([NOBODY, *np.setdiff1d(customers_of(data), customers)])


def since(data: ShopData, day: float) -> ShopData:
    """As if the shop had opened on that day."""
    return _changed(data, lambda rows: rows[rows["day"] >= day])


def _changed(data: ShopData, change: Callable[[pd.DataFrame], pd.DataFrame]) -> ShopData:
    return replace(data, purchases=change(data.purchases), reviews=change(data.reviews), events=change(data.events))


def _files(path: Path) -> dict[str, list[Path]]:
    if (path / "shops").is_dir():
        return shop_files(path)
    files = [file for file in (sorted(path.glob("[!.]*")) if path.is_dir() else [path]) if file.is_file()]
    if not files:
        raise UserError(f"{path} has no data: give a file, a folder of one shop's files, or a folder with shops/NAME/")
    return {path.resolve().name.partition(".")[0]: files}


def _import(store: Store, files: list[Path]) -> None:
    """Public logs often hold purchases among their events, which the import passes over."""
    for file, report in zip(files, import_files(store, files), strict=True):
        if report.skipped:
            cli.progress(str(report.model_copy(update={"notes": []})))
        if report.skipped and report.kind == "events" and ".csv" in file.suffixes:
            rows = pd.read_csv(file, dtype=str, keep_default_na=False, encoding_errors="replace")
            if "event" in rows and len(bought := rows[rows["event"] == "purchase"].drop(columns="event")):
                bought.to_csv(orders := store.home / "orders.csv", index=False)
                cli.progress(f"  {import_file(store, orders).stored:,} of them are purchases, and were read as orders")


def _renumbered(data: ShopData, old: Numbers, new: list[int]) -> ShopData:
    numbers = np.full(old.max(initial=0) + 2, NOBODY)
    numbers[old] = new
    return _changed(data, lambda rows: rows.assign(customer=numbers[rows["customer"].to_numpy()]))
