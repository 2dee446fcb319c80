"""Whole rounds in process, with shops that go missing or send what they should not."""

import io
import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from server import published
from server.aggregation import carried_over
from server.round import run_round
from server.snapshot import Snapshot
from shared.catalogue import Catalogue, Product
from shared.federation import exchange, steps
from shared.federation.commons import SalesShares
from shared.federation.flower.in_process import run_in_process
from shared.federation.protocol import REPLY, Envelope
from shared.federation.sum_messages import Open, Reveal, Upload
from shared.federation.taste_table import TASTE
from shared.federation.vetting import fault_in
from shared.ranking.blend import Blend
from shared.ranking.request import ListRequest
from shared.ranking.scorers import Namesakes, Neighbours, Prior, Readout, Repeats
from shared.ranking.sparse import Sparse
from tests.end_to_end.watching import soak
from tests.server.light import light_round, light_shops, step_of, storefront
from tests.shared.federation.shops import garbled

SAYS = {"source": "related", "reason": "Because"}
ODD = "shop 0"


def with_blends(blends):
    sound = storefront("ab")
    return sound.model_copy(update={"model": sound.model.model_copy(update={"blends": blends})})


def packed(text):
    np.savez(buffer := io.BytesIO(), json=np.frombuffer(text.encode(), np.uint8))
    return buffer.getvalue()


def shown(snapshot, shop):
    return Snapshot.unpack(snapshot.pack()).recommend(shop, ListRequest(n=1), None)[0].product_id


@pytest.fixture(scope="module")
def first():
    return light_round(light_shops(4))[0]


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (storefront("aa"), "repeated"),
        (storefront([Product(id="a", name="x" * 10_001)]), "10,000 characters"),
        (storefront("ab", prior=Prior(**SAYS, values=np.ones((2, 2)))), "does not fit"),
        (storefront("ab", prior=Prior(**SAYS, values=np.ones(3))), "does not fit"),
        (storefront("ab", prior=Prior(**SAYS, values=np.full(2, 3e38))), "does not fit"),
        (storefront("ab", readout=Readout(**SAYS, centre=np.ones(TASTE), weights=np.ones((2, 3)))), "does not fit"),
        (storefront("ab", names=Namesakes(**SAYS, sharpness=-1, popularity=np.ones(2))), "does not fit"),
        (storefront("ab", own=Repeats(**SAYS, half_life=0)), "does not fit"),
        (
            storefront(
                "ab", pairs=Neighbours(**SAYS, table=Sparse(starts=[0, 1, 1], columns=[9], values=[1], width=10))
            ),
            "does not fit",
        ),
        (with_blends({"visitor": Blend(weights={"range": 1})}), "lacks a blend"),
        (with_blends(dict.fromkeys(("visitor", "basket", "similar"), Blend(weights={"range": 1e308}))), "out of range"),
    ],
)
def test_a_storefront_of_the_wrong_shape_is_named(faulty, cause):
    assert cause in fault_in(faulty)


@pytest.mark.parametrize("products", ["", "a"])
def test_an_empty_or_tiny_storefront_is_sound(products):
    assert fault_in(storefront(products)) is None


@pytest.mark.parametrize(
    ("catalogue", "sent"),
    [
        (Catalogue(products=[Product(id="a")] * 2).pack(), storefront("ab", x=Prior(**SAYS, values=np.ones(3))).pack()),
        (packed(json.dumps({"format": 1, "content": {"products": [{"id": "\ud800"}]}})), packed("[" * 100_000)),
        (Catalogue(products=[Product(id="a", url="x" * 2**20)]).pack(), bytes(2**20 + 1)),
    ],
    ids=["shapes", "garbage", "sizes"],
)
def test_a_bad_catalogue_or_storefront_costs_only_its_own_shop(first, monkeypatch, catalogue, sent):
    def hook(shop, request, deliver):
        body = {steps.Census.step: catalogue, steps.Publish.step: sent}.get(request.kind)
        return Envelope(REPLY, body) if shop == ODD and body else deliver(request)

    monkeypatch.setattr(exchange, "MAX_REPLY_BYTES", 2**20)
    snapshot, problems = light_round(light_shops(4), first, hook)
    assert [line.partition(":")[0] for line in problems] == [
        f"{ODD} is left out of {x}" for x in ("catalogue", "storefront")
    ]
    assert (shown(snapshot, ODD), shown(snapshot, "shop 1")) == ("shop 0 1 Oat milk", "shop 1 2 Oat milk")


def test_a_shop_on_another_version_is_left_out_and_named(first):
    def hook(shop, request, deliver):
        return deliver(replace(request, version=2) if shop == ODD else request)

    snapshot, problems = light_round(light_shops(4), first, hook)
    assert snapshot.shops == snapshot.contributors == ["shop 1", "shop 2", "shop 3"]
    assert {line.partition(": ")[2] for line in problems} == {"its agent speaks another version of the protocol"}


def test_a_shop_that_always_sends_garbage_is_searched_for_once_a_round_and_is_back_when_mended(first):
    def hook(shop, request, deliver):
        return garbled(request, deliver(request)) if shop == ODD else deliver(request)

    snapshot, problems = light_round(shops := light_shops(4), first, hook)
    assert problems == [f"{ODD} is left out of the sums from headcount on: its agent sends damaged uploads"]
    assert (snapshot.contributors, shown(snapshot, ODD)) == (["shop 1", "shop 2", "shop 3"], "shop 0 2 Oat milk")
    assert not snapshot.table.cells.any()
    assert len(light_round(shops, snapshot)[0].contributors) == 4


def test_pairs_outlive_a_round_that_fails_later_and_are_not_summed_again(tmp_path):
    asked = []

    def attempt(federation):
        previous = published.with_kept_pairs(tmp_path, Snapshot())
        return run_round(federation, previous, lambda _: None, keep_pairs=partial(published.keep_pairs, tmp_path))

    def hook(shop, request, deliver):
        asked.append(step_of(request))
        return None if request.kind == steps.Publish.step else deliver(request)

    for _ in range(2):
        assert run_in_process(light_shops(3), attempt, hook).commons.pairs.shops == 3
    assert asked.count(steps.Pairs.step) == 3


def test_old_best_sellers_are_carried_over_by_product():
    old = SalesShares(usual=[3, 1, 2], first=[6, 5, 4], again=[7, 8, 9])
    new = carried_over(old, ["a", "b", "c"], ["c", "new", "a"])
    assert [shares.tolist() for _, shares in new] == [[2, 1, 3], [4, 4, 6], [9, 7, 7]]


def test_a_shop_that_is_off_for_a_week_is_still_served_and_then_catches_up(first):
    shops, readout = light_shops(4), Readout(**SAYS, centre=np.ones(TASTE), weights=np.ones((1, TASTE)))
    snapshot = first.model_copy(update={"storefronts": first.storefronts | {ODD: storefront(["old"], readout=readout)}})
    for _ in range(7):
        snapshot, _ = light_round(shops[1:], snapshot)
    assert (shown(snapshot, ODD), list(snapshot.storefronts[ODD].model.scorers)) == ("old", ["range"])
    snapshot, _ = light_round(shops, snapshot)
    assert (shown(snapshot, ODD), len(snapshot.contributors)) == ("shop 0 9 Oat milk", 4)


@pytest.mark.parametrize("count", [40, pytest.param(200, marks=soak)])
def test_a_round_finishes_when_one_shop_in_twenty_drops_out_of_each_sum(count):
    shops, sums = light_shops(count), {}

    def hook(shop, request, deliver):
        """The nth sum loses the nth twentieth of the shops, each at its opening, upload or reveal."""
        if request.kind == Open.step:
            sums.setdefault(Open.unpack(request.body).sum_id, len(sums))
        number = int(shop.split()[1])
        drops = number % 20 == len(sums) - 1 and request.kind == (Open, Upload, Reveal)[number % 3].step
        return None if drops else deliver(request)

    snapshot, problems = light_round(shops, hook=hook)
    assert len(sums) >= 7
    assert len(problems) == len(sums) * count // 20
    assert len(snapshot.shops) == len(snapshot.contributors) == count - len(problems)
    assert not snapshot.table.cells.any()
