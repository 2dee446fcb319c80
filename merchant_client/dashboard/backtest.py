"""The last back-test, read as plain JSON because its own module brings the training libraries with it."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter, Response

from merchant_client.dashboard.visits import Visit
from merchant_client.service.foreman import TESTING
from merchant_client.service.state import BACKTEST_FILE, State

_GROUNDS = {
    "What sells in your shop": ("best_sellers", "first_buys", "range"),
    "What they bought before": ("favourites", "regulars", "this_month", "last_orders"),
    "What they looked at": ("browsed", "just_browsed", "lingering"),
    "Products of the same kind": ("same_",),
    "What is bought together": ("together", "ease_orders", "pp2vec"),
    "What similar customers buy": ("ease_customers", "lookalikes", "likely_buyers", "bncf"),
    "What the network has learnt": ("network_", "readout"),
    "What reviews say": ("haer", "need_fit", "described_alike"),
}

router = APIRouter()


@router.get("/backtest")
def page(visit: Visit) -> Response:
    path, report, made = visit.store.home / BACKTEST_FILE, None, None
    if path.exists():
        report, made = json.loads(path.read_bytes()), datetime.fromtimestamp(path.stat().st_mtime, UTC)
        for finding in report["findings"]:
            finding["grounds"] = _in_plain_words(finding["signals"])
    state = State.find(visit.store.home)
    return visit.show(
        "backtest",
        report=report,
        made=made,
        busy=visit.agent.foreman.has_to_finish(TESTING),
        problems=[problem for problem in (state.problems if state else []) if TESTING in problem],
    )


@router.post("/backtest")
def run(visit: Visit) -> Response:
    visit.agent.foreman.ask(TESTING)
    return visit.go("backtest")


def _in_plain_words(signals: list[dict[str, Any]]) -> list[tuple[str, float]]:
    parts: dict[str, float] = defaultdict(float)
    for worth in signals:
        ground = next((words for words, names in _GROUNDS.items() if worth["signal"].startswith(names)), "Other signs")
        parts[ground] += worth["part"]
    return sorted(parts.items(), key=lambda pair: -pair[1])
