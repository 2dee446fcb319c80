"""The merchant's rules. Each button changes one thing, and the next list obeys it."""

from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Response

from merchant_client.dashboard.search import search
from merchant_client.dashboard.visits import Visit
from shared.errors import UserError
from shared.ranking.policy import Policy

BOOSTS = {"more": 2.0, "less": 0.5}

router = APIRouter()


@router.get("/rules")
def page(visit: Visit, q: str = "") -> Response:
    catalogue = visit.agent.shop().catalogue
    return visit.show(
        "rules",
        rules=visit.store.policy(),
        private=visit.store.settings().private_categories,
        names={product.id: product.name or product.id for product in catalogue.products},
        categories=sorted({product.category for product in catalogue.products} - {""}, key=str.casefold),
        q=q,
        found=search(catalogue, q),
    )


@router.post("/rules")
def change(visit: Visit) -> Response:
    rules, action, category = visit.store.policy(), visit.text("action"), visit.text("category")
    if action in ("private", "share"):
        private = _toggled(visit.store.settings().private_categories, category, action == "private")
        visit.store.update_settings(private_categories=private)
        when = "within a minute" if action == "private" else "at the next round"
        return visit.go("rules", f"Saved. If you are in a network, it hears of this {when}.")
    if product := visit.text("product"):
        changes = _for_product(rules, product, action)
    elif category:
        changes = {"hidden_categories": _toggled(rules.hidden_categories, category, action == "hide")}
    elif action == "general":
        cap = visit.whole_number("limit") if visit.text("limit") else None
        changes = {"repeats": bool(visit.text("repeats")), "category_cap": cap}
    else:
        raise UserError("choose a product or a category")
    visit.store.update_settings(rules=rules.model_dump() | changes)
    return visit.go(f"rules?{urlencode({'q': visit.text('q')})}", "Saved. It applies from the next list.")


def _for_product(rules: Policy, product: str, action: str) -> dict[str, Any]:
    """A product has one rule at most, so a new one replaces the old."""
    others = {id_: boost for id_, boost in rules.boosts.items() if id_ != product}
    return {
        "pins": _toggled(rules.pins, product, action == "pin"),
        "hidden": _toggled(rules.hidden, product, action == "hide"),
        "boosts": others | {product: BOOSTS[action]} if action in BOOSTS else others,
    }


def _toggled(names: list[str], name: str, present: bool) -> list[str]:
    return [other for other in names if other != name] + [name] * (present and bool(name))
