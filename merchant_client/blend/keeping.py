"""Keeping the learnt blends between trainings. Learning them is most of a training's work, and a day's orders hardly
move them. The signals themselves are fitted on everything each time.
"""

import hashlib
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import ClassVar

from merchant_client.artefacts import Stored
from merchant_client.blend.learning import learn_blends
from merchant_client.blend.priors import CHALLENGERS, for_shop
from merchant_client.data import ShopData
from merchant_client.models.lesson import Network
from merchant_client.store import Store
from merchant_client.store.sql import DAY
from shared.packing import UnreadableError
from shared.ranking.blend import Blend
from shared.ranking.query import Situation

DAYS_KEPT = 7
MOST_CHANGE = 1.1
"""The blends are learnt afresh when any amount that they were learnt from has grown or shrunk this many times."""


class LearntBlends(Stored):
    file: ClassVar = "blends.npz"
    blends: dict[Situation, Blend]
    recipe: str
    seed: int
    amounts: dict[str, float]
    revision: int
    now: float
    timestamp: float


def current_blends(store: Store, revision: int, data: ShopData, network: Network, seed: int) -> dict[Situation, Blend]:
    """The kept blends while they hold, or else new ones. `data` is no older than the store's `revision`."""
    amounts, kept = _amounts(data, network), None
    with suppress(UnreadableError):  # they can be learnt again
        kept = LearntBlends.find(store.home)
    if (
        kept
        and (kept.recipe, kept.seed, kept.amounts.keys()) == (_recipe(), seed, amounts.keys())
        and all(then / MOST_CHANGE <= amounts[name] <= then * MOST_CHANGE for name, then in kept.amounts.items())
        and all(0 <= days < DAYS_KEPT for days in (data.now - kept.now, (time.time() - kept.timestamp) / DAY))
        and not store.erased_since(kept.revision)
    ):
        return kept.blends
    blends = learn_blends(data, network, seed)
    LearntBlends(
        blends=blends,
        recipe=_recipe(),
        seed=seed,
        amounts=amounts,
        revision=revision,
        now=data.now,
        timestamp=time.time(),
    ).keep(store.home)
    return blends


def _amounts(data: ShopData, network: Network) -> dict[str, float]:
    """How much each kind of signal has to go on. A new sum of pairs is a new signal, so its day is in the name."""
    commons = network.commons
    amounts: dict[str, float] = {
        "products": len(data.catalogue),
        "customers": data.sales["customer"].nunique(),
        "purchases": len(data.purchases),
        "reviews": len(data.reviews),
        "events": len(data.events),
        "customers known elsewhere": len(network.tastes),
        "shared products": len(commons.products),
        "shared read-out": int(commons.readout is not None),
        "network's votes": abs(float(commons.sales.usual.sum())) if commons.sales else 0,
    }
    return amounts | ({f"pairs of day {commons.pairs.day}": commons.pairs.shops} if commons.pairs else {})


@cache
def _recipe() -> str:
    """Changes with an upgrade, and with the priors."""
    return hashlib.sha256(repr([version("highstreet"), for_shop(10**9), CHALLENGERS]).encode()).hexdigest()
