"""The blends that a shop starts from, and keeps while it has little evidence of its own."""

import numpy as np

from merchant_client.models import SIGNALS
from shared.errors import UserError
from shared.ranking.blend import Blend
from shared.ranking.query import Situation


def _popular(usual: float, first: float = 0) -> dict[str, float]:
    weights = {"best_sellers": usual, "network_best_sellers": usual, "range": usual / 100}
    return weights | dict.fromkeys(["first_buys", "network_first_buys"] if first else [], first)


_LIKED = {"satisfaction": 1, "disappointment": 1}
_BROWSING = {"just_browsed": 5, "browsed": 2, "in_view": 0.1}

PRIORS: dict[Situation, Blend] = {
    "returning": Blend(
        weights=_popular(1.5, first=0.1)
        | {"regulars": 0.6, "last_orders": 0.2, "favourites": 0.1, "this_month": 0.1}
        | _BROWSING
        | {"ease_customers": 0.15, "likely_buyers": 0.3, "same_kind": 0.1, "network_together": 0.9},
        powers={
            "due": 0.15,
            "staples": 0.3,
            "lingering": 0.3,
            "trend": 0.3,
            "mainstream": 0.3,
            **_LIKED,
            "network_reordering": 0.3,
            "network_readout": 0.6,
        },
    ),
    "discover": Blend(
        weights=_popular(1.3, first=0.7)
        | {"ease_customers": 0.15, "likely_buyers": 2, "same_kind": 0.1, "network_together": 1}
        | _BROWSING,
        powers={
            "trend": 0.1,
            "mainstream": -0.3,
            **_LIKED,
            "network_lift": 0.2,
            "network_readout": 0.5,
        },
    ),
    "visitor": Blend(weights=_popular(1), powers={"period": 1, "satisfaction": 1, "readout": 1, "network_readout": 1}),
    "basket": Blend(
        weights=_popular(0.3, first=0.1)
        | {"likely_buyers": 2.5, "together": 1, "same_name": 0.06, "same_kind": 0.05, "network_together": 3},
        powers={"lift": 2, "mainstream": 0.6, "satisfaction": 1, "network_lift": 1, "network_reordering": 0.3},
    ),
    "similar": Blend(
        weights=_popular(0.05)
        | {
            "same_name": 1,
            "same_kind": 0.5,
            "described_alike": 0.3,
            "pp2vec": 0.2,
            "together": 0.2,
            "network_together": 0.5,
        },
        powers={"satisfaction": 1},
    ),
}

_ESTABLISHED: dict[Situation, Blend] = {
    "returning": Blend(weights={"ease_customers": 0.1, "lookalikes": 0.3}),
    "discover": Blend(
        weights={"ease_customers": 0.7, "lookalikes": 0.4, "together": 0.5}, agreement={"ease_customers": 0.5}
    ),
    "basket": Blend(weights={"ease_orders": 0.6}, agreement={"likely_buyers": 0.5}),
}
"""What is added to the priors of a shop with enough customers for these signals to be reliable."""


def for_shop(customers: int) -> dict[Situation, Blend]:
    """A shop of a few hundred customers starts between a new one and an established one."""
    reliance = np.clip((customers - 150) / 850, 0, 1)
    return PRIORS | {
        situation: _plus(PRIORS[situation], more, reliance) for situation, more in _ESTABLISHED.items() if reliance
    }


def _plus(blend: Blend, more: Blend, part: float) -> Blend:
    parts = blend.model_dump()
    for field, values in more:
        parts[field] |= {name: parts[field].get(name, 0) + part * value for name, value in values.items()}
    return Blend(**parts)


_ALIKE = ["same_name", "same_kind", "described_alike"]
_FROM_SEEDS = [*_ALIKE, "together", "ease_customers", "ease_orders", "lookalikes", "likely_buyers"]
_LEANINGS = ["trend", "reordering", "mainstream", "lift"]


def _challengers(shares: list[str], factors: list[str], agreeing: list[str]) -> Blend:
    return Blend(
        weights=dict.fromkeys(shares, 0.02), powers=dict.fromkeys(factors, 0), agreement=dict.fromkeys(agreeing, 0)
    )


CHALLENGERS: dict[Situation, Blend] = {
    "returning": _challengers([*_FROM_SEEDS, "pp2vec", "bncf", "need_fit"], [*_LEANINGS, "readout"], []),
    "discover": _challengers(
        [*_FROM_SEEDS, "pp2vec", "bncf", "need_fit"], [*_LEANINGS, "readout"], [*_FROM_SEEDS, "bncf"]
    ),
    "basket": _challengers([*_FROM_SEEDS, "pp2vec"], _LEANINGS, _FROM_SEEDS),
}
"""Signals that start with next to no weight. They are tried where evidence is plenty, and kept if they earn it."""

FACTORS = {name for blend in (*PRIORS.values(), *CHALLENGERS.values()) for name in blend.powers}
METHODS = {
    **{name.replace("_", "-"): Blend(weights=_popular(1e-6) | {name: 1}) for name in SIGNALS if name not in FACTORS},
    "composite": Blend(weights=_popular(1), powers={"period": 1, "satisfaction": 1}),
    "ecf": PRIORS["visitor"],
}


def of_method(method: str) -> dict[Situation, Blend]:
    """One method for every situation, with best sellers behind it for what it cannot score."""
    if method not in METHODS:
        raise UserError(f"there is no method {method!r}: choose from {', '.join(sorted(METHODS))}")
    return dict.fromkeys(PRIORS, METHODS[method])
