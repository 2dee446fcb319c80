"""A round, from the census to the new snapshot."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

from server import aggregation
from server.snapshot import Snapshot
from shared.catalogue import Catalogue
from shared.federation import steps
from shared.federation.commons import Commons, PairTables, SalesShares
from shared.federation.federation import Federation
from shared.federation.protocol import TooFewShopsError
from shared.federation.taste_table import TasteTable, slots_for
from shared.ranking.sparse import best

SHARD_EXCHANGES = 3
PAIRS_EVERY_DAYS = 91
TRAINING_SECONDS = 1800


@dataclass(frozen=True)
class Learnt:
    commons: Commons
    table: TasteTable | None
    contributors: list[str]


def run_round(
    federation: Federation,
    previous: Snapshot | None,
    report: Callable[[str], None],
    salt: bytes | None = None,
    keep_pairs: Callable[[PairTables], None] = lambda _: None,
) -> Snapshot:
    """When too few shops can contribute, those that are there still publish their storefronts.

    An order enters only four sums of pairs, so `keep_pairs` gets each at once, in case the round then fails.
    """
    previous = previous or Snapshot()
    report(f"Census: asking {len(federation.shops)} shops for their catalogues")
    catalogues = federation.ask(steps.Census(), Catalogue)
    try:
        salt = salt or secrets.token_bytes(16)
        learnt, note = _learn(federation, catalogues, previous.commons, report, salt, keep_pairs), ""
    except TooFewShopsError as error:
        learnt, note = Learnt(previous.commons.model_copy(update={"readout": None}), None, []), str(error)

    report("Read-out and publish: each shop fits its read-out, trains and sends its storefront")
    results = steps.Publish(
        round=previous.number + 1, commons=learnt.commons, table=learnt.table, contributors=learnt.contributors
    )
    return previous.followed_by(results, federation.ask(results, steps.Storefront, TRAINING_SECONDS), note)


def _learn(
    federation: Federation,
    catalogues: dict[str, Catalogue],
    old: Commons,
    report: Callable[[str], None],
    salt: bytes,
    keep_pairs: Callable[[PairTables], None],
) -> Learnt:
    products = aggregation.shared_products(catalogues.values())
    tokens = aggregation.shared_tokens(catalogues.values(), products)
    headcount = federation.masked_sum(steps.Headcount())
    federation.excuse(headcount.abstained)  # they have too few customers for any sum

    weights = old.weights
    for number in range(1, SHARD_EXCHANGES + 1):
        report(f"Shards: averaging PP2Vec and BNCF, exchange {number} of {SHARD_EXCHANGES}")
        shard = steps.Shard(number=number, products=products.ids, tokens=tokens, weights=weights)
        weights = aggregation.averaged(federation.masked_sum(shard, TRAINING_SECONDS).arrays, shard.names, weights)

    sales, pairs = None, old.pairs
    if len(products):
        report(f"Shards: summing best sellers among {len(products):,} shared products")
        sales = _sum_sales(federation, products, old)
    if sales and len(products) > 1 and _pairs_are_due(pairs, len(headcount.shops)):
        report("Shards: summing what sells together")
        if summed := _sum_pairs(federation, products, sales, len(headcount.shops)):
            keep_pairs(pairs := summed)

    report("Taste table: summing the cohorts' tastes")
    slots = slots_for(10 * round(headcount.arrays["tens"].item()))
    tastes = federation.masked_sum(
        steps.Tastes(products=products.ids, vectors=weights["pp2vec"], salt=salt, slots=slots)
    )
    readout = sales and aggregation.shared_readout(tastes.arrays["gram"], tastes.arrays["moments"], sales.usual)
    commons = Commons(products=products.ids, weights=weights, sales=sales, pairs=pairs, readout=readout)
    return Learnt(commons, TasteTable(salt=salt, cells=tastes.arrays["table"]), tastes.shops)


def _sum_sales(federation: Federation, products: Catalogue, old: Commons) -> SalesShares | None:
    """A shop stops entering these sums while it has no new orders. If too few are left, the old shares stand."""
    try:
        summed = federation.masked_sum(steps.Sales(products=products.ids))
    except TooFewShopsError:
        return old.sales and aggregation.carried_over(old.sales, old.products, products.ids)
    return aggregation.sales_shares(summed.arrays, summed.noise)


def _pairs_are_due(pairs: PairTables | None, shops: int) -> bool:
    return pairs is None or shops >= 2 * pairs.shops or _today() >= pairs.day + PAIRS_EVERY_DAYS


def _sum_pairs(federation: Federation, products: Catalogue, sales: SalesShares, shops: int) -> PairTables | None:
    """None if too few shops have orders left that may enter such a sum."""
    chosen = best(sales.usual + sales.first, steps.MAX_PAIRED_PRODUCTS)
    paired = products.only(chosen)
    try:
        summed = federation.masked_sum(steps.Pairs(products=paired.ids))
    except TooFewShopsError:
        return None
    together, lift = aggregation.pair_tables(summed.arrays["pairs"], summed.noise["pairs"], paired, sales.usual[chosen])
    return PairTables(products=paired.ids, together=together, lift=lift, day=_today(), shops=shops)


def _today() -> float:
    return time.time() / 86400
