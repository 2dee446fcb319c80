"""Whether single baskets show in the difference between two nights."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from merchant_client.cut_offs import MOMENT
from merchant_client.data import ShopData
from shared.federation.steps import MAX_SALES_SUMS
from shared.ranking.sparse import Numbers, Vector
from simulations.audit import rules
from simulations.audit.figures import SMALLEST_BASKET, Figure, recovered
from simulations.audit.networks import Watched
from simulations.audit.nights import Night, by_person, from_readout, replay, taste_decoder, unprotected

BASKETS = "How many baskets can be recovered?"
AVERAGED_NIGHTS = MAX_SALES_SUMS
"""The watcher is let average the noise over as many rounds, on each side of each change, as an agent will enter."""


def baskets_of(data: ShopData, since: float = -np.inf, until: float = np.inf) -> list[Numbers]:
    rows = data.purchases[data.purchases["day"].between(since, until, inclusive="left")]
    baskets = [basket.to_numpy() for _, basket in rows.groupby("order")["product"]]
    return [basket for basket in baskets if len(basket) >= SMALLEST_BASKET]


def as_guesses(baskets: Sequence[Numbers], products: int) -> Vector:
    """Each list of products as a column of scores, the first product highest."""
    guesses = np.zeros((products, len(baskets)))
    for column, basket in enumerate(baskets):
        guesses[basket, column] = np.arange(len(basket), 0, -1)
    return guesses


def figure(source: str, shop: Watched, baskets: Sequence[Numbers], default: list[bool], control: list[bool]) -> Figure:
    guess = recovered(baskets, shop.popularity[:, None])
    raw = recovered(baskets, as_guesses(baskets, len(shop.popularity)))
    shares = (sum(each) / max(len(each), 1) for each in (guess, default, control, raw))
    return Figure(BASKETS, source, shop.name, len(baskets), *shares)


def nightly(shop: Watched, nights: Sequence[int], seed: int) -> Iterator[Figure]:
    exposed = unprotected(shop, seed)
    with rules.without_any():
        control, _ = _recovered(exposed, nights, seed)
    default, baskets = _recovered(shop, nights, seed)
    for source, seen in baskets.items():
        yield figure(source, shop, seen, default[source], control[source])


def _recovered(
    shop: Watched, nights: Sequence[int], seed: int
) -> tuple[dict[str, list[bool]], dict[str, list[Numbers]]]:
    """For each source, the baskets that have entered it, and whether each showed on the night when it did."""
    found: dict[str, list[bool]] = defaultdict(list)
    entered: dict[str, list[Numbers]] = defaultdict(list)
    decoder, random = taste_decoder(shop), np.random.default_rng(seed)
    for before, after in pairwise(_views(night, decoder, random) for night in replay(shop, nights, seed)):
        for source, (until, guesses) in after.items():
            since, earlier = before[source]
            if (guesses.any() or earlier.any()) and (baskets := baskets_of(shop.data, since, until)):
                found[source] += recovered(baskets, guesses - earlier)
                entered[source] += baskets
    return found, entered


def _views(night: Night, decoder: Vector, random: np.random.Generator) -> dict[str, tuple[float, Vector]]:
    """For each source, the day up to which it holds orders, and columns of scores for products."""
    cut_offs, season = night.cut_offs, night.cohorts.day + MOMENT
    cold_start, readout = night.published()
    relative = np.log(cold_start + 1e-4)
    return {
        "Member: nightly taste tables": (season, decoder @ night.tastes.T),
        "Either: nightly cohorts' purchases": (season, by_person(night.moments, night.tastes)),
        "Either: nightly best sellers": (cut_offs.sums.day, night.sales(AVERAGED_NIGHTS, random)),
        "Coordinator: nightly cold-start orders": (cut_offs.storefront.day, np.column_stack([cold_start, relative])),
        "Coordinator: nightly read-outs": (cut_offs.readout.day, from_readout(night.shop, cold_start, readout)),
    }
