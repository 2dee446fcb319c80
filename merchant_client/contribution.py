"""What a shop puts into the masked sums of a round. Every rule on what a sum may hold is applied here."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from merchant_client.cut_offs import CutOff
from merchant_client.data import ShopData
from merchant_client.models.bncf import Bncf
from merchant_client.models.lesson import Lesson, Matrix, scale_rows, unit_rows
from merchant_client.models.pp2vec import PP2Vec, signature
from merchant_client.season import Cohorts, cohorts_for
from shared.catalogue import Catalogue
from shared.federation import steps
from shared.federation.masking import SEED_BYTES
from shared.federation.member import Arrays
from shared.federation.taste_table import TasteTable
from shared.ranking.sparse import Numbers, Vector

SHARD_PART = 0.1
"""How much of a whole BNCF training each exchange does."""
MAX_INFLUENCE = 0.5
"""The greatest length of one customer's part in a row of best sellers, against noise of 0.2 a cell."""
MAX_PAIR = 0.25
"""The most that one customer adds to a pair. A weekly order would otherwise stand out of any noise."""
REPEATED = 0.25
"""What an order counts for after its first sum of pairs. At a half, the four sums gave back over 1% of baskets."""
PAIRS_AT_ONCE = 2_000_000
SIGNATURE = 2.0
"""A product's fixed random signature, beside its PP2Vec vector: few products have enough buyers to be averaged, and
the signature lets the others mean the same in every shop."""
PLACE, TIME = 0.2, 0.1
"""The paper adds the vectors of places and times at full weight, which drowns what the products say."""


def shareable(data: ShopData) -> ShopData:
    """Without the customers who opted out, and without private products.

    A product that is known only from orders is left out too until it has enough buyers: its name may be one
    customer's, as on an invoice. So is a price that is known only from a sale.
    """
    data = data.without_customers(data.opted_out)
    rare, products = data.buyers < steps.MIN_BUYERS, list(data.catalogue.products)
    for number in data.priced_by_sales:
        if rare[number]:
            products[number] = products[number].model_copy(update={"price": None})
    public = [not each.private and (each.listed or not rare[number]) for number, each in enumerate(products)]
    kept = np.flatnonzero(public)
    priced_by_sales = frozenset(np.flatnonzero(np.isin(kept, list(data.priced_by_sales))).tolist())
    data = replace(data, catalogue=Catalogue(products=products)).renumbered(kept)
    return replace(data, priced_by_sales=priced_by_sales)


def taste_directions(pp2vec: PP2Vec, catalogue: Catalogue) -> Vector:
    """The way in which buying each product moves a taste."""
    return pp2vec.product_vectors() + SIGNATURE * unit_rows(np.array([signature(key) for key in catalogue.keys]))


def _capped_pairs(orders: Matrix, voters: Numbers, weights: Vector) -> tuple[Numbers, Numbers, Vector]:
    """An entry for each customer and each pair that they bought together: its two products, lower first, and count."""
    lines, size = orders.tocoo(), orders.shape[1]
    owned, column = np.unique(voters[lines.row].astype(np.int64) * size + lines.col, return_inverse=True)
    apart = Matrix((lines.data, (lines.row, column)), (orders.shape[0], len(owned)))
    counts = (apart.T @ scale_rows(apart, weights)).tocoo()
    above = counts.row < counts.col
    return owned[counts.row[above]] % size, owned[counts.col[above]] % size, np.minimum(counts.data[above], MAX_PAIR)


def _hides_each(lesson: Lesson) -> bool:
    return len(lesson.customers) >= max(steps.MIN_BUYERS, steps.COHORT_SIZE)


class Contribution:
    """From shareable data. The latest days are held back, so that the shop can test the network's signals on them.

    `cut_off` and `cohorts` carry on from the shop's earlier rounds.
    """

    def __init__(
        self,
        data: ShopData,
        seed: int = 0,
        cut_off: CutOff | None = None,
        cohorts: Cohorts | None = None,
        entropy: Callable[[int], bytes] = secrets.token_bytes,
    ) -> None:
        self.cut_off = cut_off or CutOff(day=data.now - steps.HELD_BACK_DAYS)
        self.cohorts, self._entropy = cohorts, entropy
        self.lesson = Lesson(data.before(self.cut_off.day), seed=seed)

    @property
    def is_safe(self) -> bool:
        return _hides_each(self.lesson)

    @property
    def sales_are_safe(self) -> bool:
        """Whether that holds of best sellers and pairs too, which leave out the customers who hide a correction."""
        return _hides_each(self._batched)

    def headcount(self) -> Arrays:
        return {"tens": np.ceil([len(self.lesson.customers) / 10])}

    def shard(self, request: steps.Shard) -> Arrays:
        """Train on from the network's weights. A row counts once, however much the shop sold."""
        if shared := request.weights.get("pp2vec"):
            self._pp2vec.vectors |= shared.as_dict()
        self._bncf.adopt(request.weights)
        self._pp2vec.train()
        self._bncf.train(SHARD_PART)
        trained = {"pp2vec": self._pp2vec.well_attested(), **self._bncf.shared_parts()}
        arrays = {part: np.zeros(cells.shape, np.float32) for part, cells in request.layout().items()}
        for part, names in request.names.items():
            for row, name in zip(arrays[part], names, strict=True):
                if name in trained[part]:
                    row[:-1], row[-1] = trained[part][name], 1
        return arrays

    def sales(self, request: steps.Sales) -> Arrays:
        lesson, shared = self._batched, self._to_shared(request.products)
        weights = {
            "usual": lesson.votes(120),
            "first": lesson.first * lesson.recency(120),
            "again": ~lesson.first * lesson.votes(120),
        }
        arrays = {}
        for name, weight in weights.items():
            votes = lesson.by_voter(weight) @ shared
            lengths = np.sqrt(votes.power(2).sum(axis=1))
            arrays[name] = votes.T @ (1 / np.maximum(lengths / MAX_INFLUENCE, 1))
        return arrays

    def pairs(self, request: steps.Pairs, since: float, summed_until: float = -np.inf) -> Arrays | None:
        """Each order since that day adds 1 / max(its size, 4) to each pair of its products. None without one.

        An order that was in an earlier sum counts for less, or the mean of four sums would halve its noise.
        """
        lesson, size = self._batched, len(request.products)
        if not (lesson.day >= since).any():
            return None
        orders = Matrix(lesson.by_order(1.0 * (lesson.day >= since)) @ self._to_shared(request.products)).sign()
        _, rows = np.unique(lesson.order, return_index=True)
        sizes, voters = orders.sum(axis=1), lesson.voter[rows]
        weights = np.where(lesson.day[rows] < summed_until, REPEATED, 1) / np.maximum(sizes, 4)
        batches = (np.bincount(voters, sizes**2).cumsum() // PAIRS_AT_ONCE)[voters]
        cells = np.zeros(size * (size - 1) // 2, np.float32)
        for batch in np.unique(batches):
            (part,) = (batches == batch).nonzero()
            row, column, counts = _capped_pairs(orders[part], voters[part], weights[part])
            np.add.at(cells, row * (2 * size - row - 1) // 2 + column - row - 1, counts)
        return {"pairs": cells}

    def tastes(self, request: steps.Tastes, tokens: dict[int, bytes]) -> Arrays:
        """The shop's part of the taste table, and of the regression from a cohort's taste to what it buys."""
        self._pp2vec.vectors |= request.vectors.as_dict()
        cohorts = cohorts_for(self.lesson, self._individual_tastes(), self.cohorts, self._entropy(SEED_BYTES))
        self.cohorts, tastes, cohort = cohorts, cohorts.tastes, cohorts.cohort
        customers = self.lesson.customers.tolist()
        linked = [row for row, customer in enumerate(customers) if customer in tokens]
        table = TasteTable.of(
            [tokens[customers[row]] for row in linked], tastes[cohort[linked]], request.salt, request.slots
        )

        sizes = np.bincount(cohort, cohorts.counted)
        weighted = tastes * (sizes * min(1, steps.MAX_VOTERS / sizes.sum()))[:, None]
        numbers = self.lesson.data.catalogue.numbers(cohorts.products)
        bought = cohorts.purchases @ self._to_shared(request.products)[numbers]
        return {"table": table.cells, "gram": weighted.T @ tastes, "moments": bought.T @ weighted}

    def _individual_tastes(self) -> Vector:
        """Centred PP2Vec vectors of at most unit length, shorter for a customer with little history."""
        lesson = self.lesson
        interest = Matrix(lesson.by_customer(lesson.recency(180)).log1p())
        profile = self._pp2vec.profile(interest, taste_directions(self._pp2vec, lesson.data.catalogue))
        history = interest.sum(axis=1)
        confidence = np.sqrt(history / (history + 15))[:, None]

        def centred(vectors: Vector) -> Vector:
            mean: Vector = np.average(vectors, axis=0, weights=confidence[:, 0] ** 2)
            return vectors - mean

        tastes = unit_rows(centred(profile.products)) + PLACE * centred(profile.places) + TIME * centred(profile.times)
        tastes = unit_rows(tastes) * confidence
        tastes -= tastes.mean(axis=0)
        return tastes

    def _to_shared(self, keys: list[str]) -> Matrix:
        """This shop's products by the network's."""
        positions: NDArray[np.int32] = self.lesson.data.catalogue.positions_in(keys)
        (ours,) = (positions >= 0).nonzero()
        return Matrix((np.ones(len(ours), np.float32), (ours, positions[ours])), (len(positions), len(keys)))

    @cached_property
    def _batched(self) -> Lesson:
        """Tastes need no such care, as they stay put for a season."""
        data = self.cut_off.applied(self.lesson.data)
        return self.lesson if len(data.sales) == len(self.lesson.day) else Lesson(data)

    @cached_property
    def _pp2vec(self) -> PP2Vec:
        return PP2Vec(self.lesson)

    @cached_property
    def _bncf(self) -> Bncf:
        return Bncf(self.lesson)
