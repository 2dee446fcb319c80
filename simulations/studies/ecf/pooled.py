"""The paper's multi-merchant model, which sees every shop's raw purchases. The product never does."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from merchant_client.data import ShopData
from merchant_client.models import ecf, pp2vec
from merchant_client.models.lesson import Lesson, Network, strongest
from shared.catalogue import Catalogue, Product
from shared.ranking.scorers import PaperEcf
from simulations.research import Method, Shops, method

T = TypeVar("T")


def as_one_shop(shops: Shops) -> ShopData:
    """The catalogues follow one another."""
    products: list[Product] = []
    tables, orders = [], 0
    for place, data in enumerate(shops.values()):
        rows = data.purchases
        tables.append(rows.assign(product=rows["product"] + len(products), order=rows["order"] + orders))
        products += [each.model_copy(update={"id": f"{place}:{each.id}"}) for each in data.catalogue.products]
        orders += rows["order"].to_numpy().max(initial=-1) + 1
    first = next(iter(shops.values()))
    purchases = pd.concat(tables).sort_values("day", kind="stable", ignore_index=True)
    return ShopData(
        Catalogue(products=products), purchases, first.reviews[:0], first.events[:0], timezone=first.timezone
    )


class _Joint(Lesson):
    """Its PP2Vec reads as much as the shops' own do together: with one shop's share, it would miss a small one."""

    def __init__(self, shops: Shops, seed: int) -> None:
        super().__init__(as_one_shop(shops), seed=seed)
        tokens = len(shops) * pp2vec.TOKENS_A_PASS
        self._trained: Callable[[Lesson], Any] = partial(pp2vec.trained, tokens_a_pass=tokens)

    def once(self, work: Callable[[Lesson], T]) -> T:
        return super().once(self._trained if work is pp2vec.trained else work)


class Pooled:
    def __init__(self, shops: Shops, seed: int) -> None:
        lesson = _Joint(shops, seed)
        self.data = lesson.data
        with threadpool_limits(1):
            self._whole = ecf.paper("hybrid", lesson)
        sizes = [len(data.catalogue) for data in shops.values()]
        self._first_product = dict(zip(shops, np.cumsum([0, *sizes]).tolist(), strict=False))
        network = Network(tastes=dict(zip(self._whole.customers.tolist(), self._whole.customer_vectors, strict=True)))
        self.networks = dict.fromkeys(shops, network)
        """A customer's vector over all shops stands where their taste elsewhere would."""

    def variant(self, variant: str) -> Method:
        """For all shops as one."""
        return method(f"ecf-{variant}", lambda _: self._whole.model_copy(update={"variant": variant}))

    def at(self, shop: str) -> Method:
        """The hybrid, with the pooled vectors, over this shop's customers and products."""

        def fit(lesson: Lesson) -> PaperEcf:
            vectors = self._whole.customer_vectors[np.searchsorted(self._whole.customers, lesson.customers)]
            ours = {
                "customers": lesson.customers,
                "customer_vectors": vectors,
                "tastes": vectors,
                "purchases": strongest(lesson.by_customer(np.ones(len(lesson.product))), 100),
                "product_vectors": self._whole.product_vectors[self._first_product[shop] :][: lesson.size],
            }
            return self._whole.model_copy(update=ours)

        return method("ecf-hybrid", fit)
