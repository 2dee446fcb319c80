"""Every signal that a blend can use. A model is one function from a `Lesson` to a scorer, and one line here."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal

from merchant_client.models import (
    behaviour,
    composite,
    described,
    ease,
    ecf,
    history,
    lookalikes,
    names,
    popularity,
    pp2vec,
    ratings,
    together,
)
from merchant_client.models.lesson import Lesson
from shared.ranking.scorers import AnyScorer
from shared.ranking.scorers.reviews import RATER

Fit = Callable[[Lesson], AnyScorer | None]
"""None if the shop has nothing for this model to go on."""


def _bncf(bias: bool, lesson: Lesson) -> AnyScorer:
    from merchant_client.models import bncf  # torch takes seconds to import, and a small shop never needs it

    return bncf.fit(lesson, bncf.Settings(bias=bias))


def _need_fit(lesson: Lesson) -> AnyScorer | None:
    if not len(lesson.data.reviews):
        return None
    from merchant_client.models import need_fit

    return need_fit.fit(lesson)


def _haer(part: Literal["lists", "ratings"], lesson: Lesson) -> AnyScorer | None:
    if not len(lesson.data.reviews):
        return None
    from merchant_client.models import haer

    fitted = lesson.once(haer.fit)
    return getattr(fitted, part) if fitted else None


def _from_commons(name: str, lesson: Lesson) -> AnyScorer | None:
    return lesson.network.commons.scorers(lesson.data.catalogue).get(name)


SIGNALS: dict[str, Fit] = {
    "range": popularity.whole_range,
    "best_sellers": popularity.best_sellers,
    "first_buys": popularity.first_buys,
    "trend": popularity.trend,
    "reordering": popularity.reordering,
    "mainstream": popularity.mainstream,
    "period": composite.period,
    "satisfaction": composite.satisfaction,
    "disappointment": ratings.fit,
    "need_fit": _need_fit,
    "haer": partial(_haer, "lists"),
    "favourites": history.favourites,
    "regulars": history.regulars,
    "this_month": history.this_month,
    "last_orders": history.last_orders,
    "due": history.due,
    "staples": history.staples,
    "just_browsed": history.just_browsed,
    "browsed": history.browsed,
    "lingering": history.lingering,
    "behaviour": behaviour.fit,
    "in_view": behaviour.in_view,
    "same_kind": names.same_kind,
    "same_name": names.same_name,
    "described_alike": described.alike,
    "together": together.together,
    "lift": together.lift,
    "ease_customers": ease.over_customers,
    "ease_orders": ease.over_orders,
    "lookalikes": lookalikes.lookalikes,
    "likely_buyers": lookalikes.likely_buyers,
    "pp2vec": pp2vec.related,
    "bncf": partial(_bncf, True),
    "ncf": partial(_bncf, False),
    "ecf_user": partial(ecf.paper, "user"),
    "ecf_item": partial(ecf.paper, "item"),
    "ecf_hybrid": partial(ecf.paper, "hybrid"),
    "readout": ecf.readout,
    "network_best_sellers": popularity.network_best_sellers,
    "network_first_buys": popularity.network_first_buys,
    "network_reordering": popularity.network_reordering,
    "network_together": partial(_from_commons, "network_together"),
    "network_lift": partial(_from_commons, "network_lift"),
    "network_readout": partial(_from_commons, "network_readout"),
}

RATERS: dict[str | None, Fit] = {"need-fit": _need_fit, "haer": partial(_haer, "ratings")}
"""The methods that predict stars in a way of their own."""


def fit_rater(lesson: Lesson, method: str | None) -> dict[str, AnyScorer]:
    rater = lesson.once(RATERS.get(method, ratings.fit)) or lesson.once(ratings.fit)
    return {RATER: rater} if rater else {}


def fit_signals(lesson: Lesson, wanted: Iterable[str]) -> dict[str, AnyScorer]:
    if not lesson.size:
        wanted = ["range"]
    return {name: scorer for name in dict.fromkeys(wanted) if (scorer := lesson.once(SIGNALS[name])) is not None}
