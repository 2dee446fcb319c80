"""What customers say in their reviews, and where each product stands."""

import threading
from pathlib import Path

from fastapi import APIRouter, Response

from merchant_client.artefacts import ShopModel
from merchant_client.dashboard.visits import Visit, wait_for
from merchant_client.reviews import notes
from merchant_client.reviews.insights import insights
from merchant_client.reviews.standings import Standing, Standings
from shared.children import Child

MOST_PRODUCTS = 20
MOST_STANDINGS = 100

router = APIRouter()
_working_out = threading.Lock()


@router.get("/reviews")
def page(visit: Visit, q: str = "") -> Response:
    found, wanted, ids = insights(visit.store), q.strip().casefold(), visit.store.product_ids([q.strip()])
    products = [each for each in found.products if wanted in each.name.casefold() or each.product_id in ids]
    shown = products[:MOST_PRODUCTS]
    return visit.show("reviews", insights=found, q=q, products=shown, more=len(products) - len(shown))


@router.post("/reviews")
def rename(visit: Visit) -> Response:
    notes.rename_topic(visit.store, visit.whole_number("topic"), visit.text("name"))
    return visit.go("reviews", "Saved. Reasons follow from the next training.")


@router.get("/standings")
def standings_page(visit: Visit, q: str = "", category: str = "") -> Response:
    every, wanted, ids = _standings(visit.store.home), q.strip().casefold(), visit.store.product_ids([q.strip()])
    ranked = enumerate((each for each in every if category in ("", each.category)), 1)
    found = [(rank, each) for rank, each in ranked if wanted in each.name.casefold() or each.product_id in ids]
    return visit.show(
        "standings",
        standings=found[:MOST_STANDINGS],
        more=max(len(found) - MOST_STANDINGS, 0),
        any_sold=bool(every),
        categories=sorted({each.category for each in every} - {""}),
        category=category,
        q=q,
    )


def _standings(home: Path) -> list[Standing]:
    """They are worked out when first asked for after a training."""
    model, kept = home / ShopModel.file, home / Standings.file
    if not model.exists():
        return []
    with _working_out:
        if not kept.exists() or kept.stat().st_mtime < model.stat().st_mtime:
            wait_for(Child(Standings.__module__, home))
    return Standings.load(kept).products
