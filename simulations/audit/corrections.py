"""What shows when orders that have already counted are taken out again: by an opt-out, or by a refund."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from merchant_client.data import ShopData
from shared.ranking.sparse import Numbers, Vector
from simulations.audit import rules
from simulations.audit.baskets import AVERAGED_NIGHTS, figure
from simulations.audit.figures import SMALLEST_BASKET, Figure, recovered, told_apart
from simulations.audit.networks import START, Watched
from simulations.audit.nights import Night, bought, next_night, replay

OPTED_OUT = "Which of two customers who opted out bought it? (AUC)"
SOURCES = "Either: best sellers", "Coordinator: cold-start order"
LONGEST_WAIT = 60


def opt_outs(shop: Watched, count: int, seed: int) -> Iterator[Figure]:
    """Each of `count` customers opts out alone. The watcher knows who, and has the rounds before and after."""
    [first] = replay(shop, [0], seed)
    customers = first.contribution.lesson.customers
    people = np.sort(np.random.default_rng(seed).permutation(customers)[:count])
    truth = bought(first.contribution.lesson.data, customers)[np.isin(customers, people)]
    cases = [shop.data.without_customers([person]) for person in people]
    default, control = (_losses(shop, cases, applied, seed) for applied in (rules.default(), rules.without_any()))
    guess, raw = told_apart(np.broadcast_to(shop.popularity, truth.shape), truth), told_apart(1.0 * truth, truth)
    for source in default:
        views = (np.moveaxis(np.array(each[source]), 2, 0) for each in (default, control))
        found, exposed = (max(told_apart(view, truth) for view in each) for each in views)
        yield Figure(OPTED_OUT, source, shop.name, len(people), guess, found, exposed, raw)


def refunds(shop: Watched, count: int, seed: int) -> Iterator[Figure]:
    """Each of `count` orders is refunded whole and alone."""
    [first] = replay(shop, [0], seed)
    orders = first.contribution.lesson.data.purchases.groupby("order")["product"]
    large = [(order, basket.to_numpy()) for order, basket in orders if len(basket) >= SMALLEST_BASKET]
    chosen: list[tuple[object, Numbers]] = random.Random(seed).sample(large, min(count, len(large)))
    purchases, baskets = shop.data.purchases, [basket for _, basket in chosen]
    cases = [replace(shop.data, purchases=purchases[purchases["order"] != order]) for order, _ in chosen]
    default, control = (_losses(shop, cases, applied, seed) for applied in (rules.default(), rules.without_any()))
    for source in default:
        found = (
            [recovered([basket], views)[0] for basket, views in zip(baskets, each[source], strict=True)]
            for each in (default, control)
        )
        yield figure(f"{source}, after a refund", shop, baskets, *found)


def _losses(shop: Watched, cases: list[ShopData], applied: rules.Rules, seed: int) -> dict[str, list[Vector]]:
    """For each source and case, columns of how much each product fell: at the next round, and at the next batch."""
    losses: dict[str, list[Vector]] = defaultdict(list)
    noise = np.random.default_rng(seed)
    with applied:
        [first] = replay(shop, [0], seed)
        before, batch = _views(first, noise), _next_batch(first)
        for data in cases:
            corrected = next_night(first, data.before(START))
            later = [_views(night, noise) for night in (corrected, next_night(corrected, data.before(batch)))]
            for source, view in before.items():
                if view.any():
                    losses[source].append(np.hstack([view - views[source] for views in later]))
    return losses


def _next_batch(first: Night) -> float:
    """The first day by which both the sums' and the storefront's cut-offs would have moved."""
    held = first.cut_offs
    for day in START + np.arange(1, LONGEST_WAIT):
        moved = held.advanced(first.shop.data.before(day))
        if moved.sums.day > held.sums.day and moved.storefront.day > held.storefront.day:
            break
    return float(day)


def _views(night: Night, noise: np.random.Generator) -> dict[str, Vector]:
    cold_start = night.cold_start()
    views = night.sales(AVERAGED_NIGHTS, noise), np.column_stack([cold_start, np.log(cold_start + 1e-4)])
    return dict(zip(SOURCES, views, strict=True))
