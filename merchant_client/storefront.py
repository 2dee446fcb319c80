"""The model that a shop publishes to the coordinator. It holds ranks and cohorts, never counts or customers."""

import numpy as np
import pandas as pd

from merchant_client.blend.priors import PRIORS
from merchant_client.cut_offs import CutOff, CutOffs
from merchant_client.data import ShopData
from merchant_client.models import ecf, fit_signals, popularity, together
from merchant_client.models.lesson import Lesson, Matrix, Network, strongest
from shared.federation.steps import MIN_BUYERS, Storefront
from shared.ranking.blend import Blend
from shared.ranking.model import Model
from shared.ranking.policy import Policy
from shared.ranking.query import Query, Situation
from shared.ranking.scorers import AnyScorer, Namesakes, Neighbours, Prior
from shared.ranking.sparse import Numbers, Vector

RELATED = 20
STEPS_PER_DOUBLING = 4


def storefront(
    shareable: ShopData, network: Network, blends: dict[Situation, Blend], policy: Policy, cut_offs: CutOffs
) -> Storefront:
    lesson = publishable(shareable, network, cut_offs.storefront)
    scores = cold_start(lesson, blends["visitor"])
    sold = lesson.data.buyers > 0
    borrowed = ~sold & (lesson.once(popularity.usual).borrowed > 0)
    scorers: dict[str, AnyScorer] = {
        "best_sellers": Prior(source="cold_start", reason=popularity.IN_THIS_SHOP, values=scores * sold),
        "network_best_sellers": Prior(
            source="cold_start", reason=popularity.ACROSS_THE_NETWORK, values=scores * borrowed
        ),
        "range": popularity.whole_range(lesson),
        "same_name": Namesakes(
            source="related", reason="Similar to", sharpness=4, popularity=scores * lesson.size + 0.1
        ),
        "together": _related(lesson),
    }
    if readout := ecf.cohort_readout(publishable(shareable, network, cut_offs.readout)):
        scorers["readout"] = readout
    basket = PRIORS["basket"].model_copy(update={"weights": PRIORS["basket"].weights | {"together": 1.0}})
    powers = {name: round(power, 1) for name, power in blends["visitor"].powers.items()}
    published = {
        "visitor": Blend(weights=PRIORS["visitor"].weights, powers=powers),
        "basket": basket,
        "similar": PRIORS["similar"],
    }
    return Storefront(
        catalogue=shareable.catalogue,
        policy=policy.within(shareable.catalogue),
        model=Model.model_validate({"scorers": scorers, "blends": published, "now": 0}),
    )


def publishable(shareable: ShopData, network: Network, cut_off: CutOff) -> Lesson:
    """Later sales, and those of products with too few buyers, are taken out first, so nothing can learn from them."""
    data = cut_off.applied(shareable)
    return Lesson(data.only_products(data.buyers >= MIN_BUYERS), network)


def cold_start(lesson: Lesson, blend: Blend) -> Vector:
    """A stranger's list, with scores in coarse steps so that no count can be worked back from them."""
    model = Model(scorers=fit_signals(lesson, blend.signals), blends={"visitor": blend}, now=lesson.now)
    scores = model.score(Query("customer", lesson.data.catalogue, lesson.now)).total
    steps = np.round(np.log2(scores / (scores.sum() or 1)) * STEPS_PER_DOUBLING)
    ranks = np.argsort(np.argsort(-scores, kind="stable"))
    return np.asarray(np.exp2(steps / STEPS_PER_DOUBLING) * (1 - ranks / len(scores) / 10))


def _related(lesson: Lesson) -> Neighbours:
    """The order of what each product sells with, among the pairs that enough customers have both of."""
    table = together.together(lesson).table
    table = strongest(Matrix((table.values, table.columns, table.starts), (lesson.size, lesson.size)), RELATED)
    rows = np.arange(lesson.size).repeat(np.diff(table.starts))
    ones = np.ones(len(lesson.product))
    buyers, orders = (holders.T.tocsr().sign() for holders in (lesson.by_customer(ones), lesson.by_order(ones)))
    common = np.ones(len(rows), bool)
    for holders, fewest in (buyers, MIN_BUYERS), (orders, 3):
        common[common] = _in_both(holders, rows[common], table.columns[common]) >= fewest
    order = np.lexsort((-table.values[common], rows[common]))
    rows, columns = rows[common][order], table.columns[common][order]
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    ranked = Matrix((0.1 / (ranks + 2), (rows, columns)), (lesson.size, lesson.size))
    return Neighbours(source="related", reason=together.BOUGHT_WITH, table=strongest(ranked, RELATED))


def _in_both(holders: Matrix, rows: Numbers, columns: Numbers) -> Vector:
    """How many holders each pair of products has in common. A best seller is in many pairs, and is read once.

    >>> holders = Matrix([[1, 1, 1, 0], [0, 1, 1, 1], [0, 0, 0, 1]])
    >>> _in_both(holders, np.array([0, 0, 1, 2]), np.array([1, 2, 2, 1])).tolist()
    [2.0, 0.0, 1.0, 1.0]
    """
    counts, holds = np.zeros(len(rows)), np.zeros(holders.shape[1], bool)
    theirs = np.split(holders.indices.astype(np.intp), holders.indptr[1:-1])
    for pairs in pd.Series(rows).groupby(columns).indices.values():
        holds[marked := theirs[columns[pairs[0]]]] = True
        counts[pairs] = [np.count_nonzero(holds[theirs[row]]) for row in rows[pairs].tolist()]
        holds[marked] = False
    return counts
