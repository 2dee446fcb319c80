"""Each product's volume, period and satisfaction, with the composite ranking's labels."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from merchant_client.artefacts import Stored
from shared.children import live
from shared.packing import Packed

if TYPE_CHECKING:
    from merchant_client.data import ShopData


class Standing(Packed):
    product_id: str
    name: str
    category: str
    volume: int
    """The orders that held it."""
    period: float
    """The days from its first sale to its last."""
    satisfaction: float | None
    """From 0 to 1. None without a review."""
    high_volume: bool
    long_period: bool
    high_satisfaction: bool | None
    score: float
    """The product of the three, each as a part of the shop's greatest. Satisfaction is left out if none is known."""


class Standings(Stored):
    """Kept for the dashboard by running this module, since the agent's own process does not load a shop's data."""

    file: ClassVar = "standings.npz"
    products: list[Standing]


def standings(data: "ShopData", category: str | None = None) -> list[Standing]:
    """The products that have sold, the best first. "High" is at or above the mean of all of them."""
    from merchant_client.models import composite
    from merchant_client.models.lesson import Lesson

    lesson = Lesson(data)
    measured, scaled = composite.as_measured(lesson), composite.as_published(lesson)
    sold, reviewed = measured.volume > 0, np.bincount(data.verdicts["product"], minlength=lesson.size) > 0
    volume, period, satisfaction = (
        factor >= factor[among].sum() / max(among.sum(), 1) - 1e-9
        for factor, among in zip(measured, (sold, sold, reviewed), strict=True)
    )
    scores = scaled.volume * scaled.period * (scaled.satisfaction if reviewed.any() else 1)
    return [
        Standing(
            product_id=product.id,
            name=product.name or product.id,
            category=product.category,
            volume=measured.volume[number],
            period=measured.period[number],
            satisfaction=measured.satisfaction[number] if reviewed[number] else None,
            high_volume=bool(volume[number]),
            long_period=bool(period[number]),
            high_satisfaction=bool(satisfaction[number]) if reviewed[number] else None,
            score=scores[number],
        )
        for number in np.lexsort((-measured.volume, -scores))
        if sold[number]
        for product in [data.catalogue.products[number]]
        if category is None or product.category.casefold() == category.strip().casefold()
    ]


def _keep(home: Path) -> None:
    from merchant_client import training
    from merchant_client.store import Store

    with Store(home) as store:
        Standings(products=standings(training.load(store))).keep(home)


if __name__ == "__main__":
    live(lambda _: _keep(Path(sys.argv[1])))
