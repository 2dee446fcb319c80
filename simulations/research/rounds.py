"""The product's own round, with its masked sums, cohorts and noise, on what a split lets each shop see."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from merchant_client.artefacts import RoundResults
from merchant_client.data import NOBODY, ShopData
from merchant_client.models.lesson import Lesson, Network
from server.snapshot import Snapshot
from shared.errors import UserError
from shared.federation.steps import HELD_BACK_DAYS, MIN_BUYERS
from shared.ranking.history import Action
from shared.ranking.query import Query
from shared.ranking.request import ListRequest
from shared.ranking.sparse import Vector, totals
from simulations.network import simulated_network
from simulations.research.methods import Method, Score
from simulations.research.shops import customers_of
from simulations.research.splits import Split, pasts


class NoNetworkError(UserError):
    """Too few shops could contribute."""


@dataclass(frozen=True)
class Round:
    networks: Mapping[str, Network]
    """What each shop has after it, with the taste elsewhere of anyone who may come."""
    snapshot: Snapshot
    tokens: Mapping[int | None, bytes]

    def coordinator(self, shop: str) -> Method:
        """The lists that the coordinator serves to that shop's storefront."""

        def fit(lesson: Lesson) -> Score:
            def score(query: Query) -> Vector:
                basket = [query.catalogue.products[number].id for number in query.products]
                items = self.snapshot.recommend(shop, ListRequest(products=basket), self.tokens.get(query.customer))
                listed = query.catalogue.numbers(item.product_id for item in items)
                return totals(listed, np.arange(len(listed), 0.0, -1), lesson.size)

            return score

        return fit


def run_round(split: Split, seed: int = 0) -> Round:
    shops = pasts(split)
    with TemporaryDirectory(prefix="highstreet-") as folder, threadpool_limits(1):
        files = {name: _export(data, Path(folder, str(place))) for place, (name, data) in enumerate(shops.items())}
        with simulated_network(files, seed, method="ecf") as network:
            for name, store in network.stores.items():
                store.update_settings(timezone=shops[name].timezone)
            snapshot = network.round()
            if snapshot.note:
                needs = f"to contribute, a shop needs {MIN_BUYERS} customers before its latest {HELD_BACK_DAYS} days"
                raise NoNetworkError(f"these shops make no network: {snapshot.note} ({needs})")
            if failed := shops.keys() - set(snapshot.shops):
                raise UserError(f"the round failed at {', '.join(sorted(failed))}")
            tokens = {
                who: token for who in customers_of(*shops.values()).tolist() if (token := network.token(_email(who)))
            }
            networks = {name: _seen_from(store.home, tokens) for name, store in network.stores.items()}
    return Round(networks, snapshot, tokens)


def _seen_from(home: Path, tokens: Mapping[int, bytes]) -> Network:
    results = RoundResults.find(home)
    assert results
    assert results.elsewhere
    tastes, known = results.elsewhere.read(list(tokens.values()))
    return Network(results.commons, {who: taste for who, taste, ok in zip(tokens, tastes, known, strict=True) if ok})


def _email(customer: int) -> str:
    return "" if customer == NOBODY else f"customer{customer}@example.com"


def _export(data: ShopData, folder: Path) -> list[Path]:
    """The shop as canonical rows. Sums hold no text, so reviews go as stars alone, which spares reading them."""
    ids = np.array(data.catalogue.ids, object)

    def rows(table: pd.DataFrame, **more: object) -> pd.DataFrame:
        times = pd.to_datetime((table["day"] * 86400).round().astype("int64"), unit="s", utc=True)
        return pd.DataFrame(
            {
                "email": table["customer"].map({who: _email(who) for who in table["customer"].unique()}),
                "product_id": ids[table["product"]],
                "timestamp": times.where(table["day"] > 0),  # a review may have no date
                **more,
            }
        )

    products = pd.DataFrame([product.model_dump(exclude={"listed"}) for product in data.catalogue.products])
    bought, rated = data.purchases, data.reviews.dropna(subset="rating")
    tables = {
        "products": products.rename(columns={"id": "product_id", "name": "product_name"}),
        "orders": rows(bought, order_id=bought["order"], quantity=bought["quantity"], location=bought["place"]),
        "reviews": rows(rated, rating=rated["rating"]),
        "events": rows(data.events, event=data.events["action"].map({each: each.name.lower() for each in Action})),
    }
    folder.mkdir()
    for kind, table in tables.items():
        if len(table):
            table.to_parquet(folder / f"{kind}.parquet", index=False)
    return sorted(folder.iterdir())
