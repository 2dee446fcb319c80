"""A shop that spoils sums is found by rehearsals, which hold nothing of any shop."""

import math
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.federation.garblers import FIRST_TRIES, find_garblers
from shared.federation.masking import mask
from shared.federation.protocol import GarbledSumError
from shared.federation.sum_messages import Chunk, Open, Reveal, Seeds, Upload
from tests.shared.federation.shops import Add, Wire, add_up, assert_is_plain_sum, garbled, name, network


def garbling(numbers, times=math.inf, wire=lambda _, request, deliver: deliver(request)):
    uploads = count()

    def hook(shop, request, deliver):
        reply = wire(shop, request, deliver)
        spoils = shop in map(name, numbers) and request.kind == Upload.step and next(uploads) < times
        return garbled(request, reply) if spoils else reply

    return hook


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([3, 3, 3, 4, 6, 50]), min_size=3, max_size=60), st.sets(st.integers(0, 59), max_size=4))
def test_only_garblers_are_blamed_and_no_rehearsal_is_below_a_floor(levels, numbers):
    floors = {name(number): floor for number, floor in enumerate(levels)}
    bad = floors.keys() & set(map(name, numbers))

    def rehearse(group):
        assert len(set(group)) == len(group) >= max(map(floors.get, group))
        return group if bad.isdisjoint(group) else None

    garblers, cleared = find_garblers(floors, rehearse)
    assert set(garblers) <= bad <= floors.keys() - cleared
    if len([shop for shop in floors.keys() - bad if floors[shop] == 3]) >= 6:
        assert set(garblers) >= {shop for shop in bad if floors[shop] <= 6}


@pytest.mark.parametrize("bad", [0, 499, 999])
def test_one_garbler_in_a_thousand_takes_about_twenty_rehearsals(bad):
    groups = []

    def rehearse(group):
        groups.append(group)
        return None if name(bad) in group else group

    assert find_garblers(dict.fromkeys(map(name, range(1000)), 3), rehearse)[0] == [name(bad)]
    assert len(groups) <= 23
    assert sum(map(len, groups)) < 3100


def test_the_search_gives_up_when_every_group_is_garbled():
    groups = []
    assert find_garblers(dict.fromkeys(map(name, range(50)), 3), groups.append) == ([], set())
    assert len(groups) == FIRST_TRIES


@pytest.mark.parametrize(("size", "bad"), [(4, [3]), (5, [0, 2]), (20, [1, 7, 18])])
def test_the_sum_goes_on_without_the_garblers_and_works_out_no_value_twice(size, bad):
    shops = network(size)
    total, problems = add_up(shops, Add(), garbling(bad))
    assert problems == [f"{name(n)} is left out of the sums from add on: its agent sends damaged uploads" for n in bad]
    assert len(total.shops) == size - len(bad)
    assert_is_plain_sum(total, shops, Add())
    assert {(shop.runs, shop.summed) for shop in shops} == {(1, 1)}
    assert "add rehearsal masked upload" in {kind for kind, _, _ in shops[bad[0]].ledger}


def test_a_fault_that_passes_blames_nobody():
    total, problems = add_up(shops := network(4), Add(), garbling([0], times=1))
    assert (len(total.shops), problems) == (4, [])
    assert_is_plain_sum(total, shops, Add())


def test_a_shop_that_garbles_only_real_sums_cannot_keep_one_going_for_ever():
    rehearsing = {}

    def hook(shop, request, deliver):
        if request.kind == Open.step:
            rehearsing[shop] = Open.unpack(request.body).rehearsal
        return garbled(request, deliver(request)) if shop == name(0) and not rehearsing[shop] else deliver(request)

    with pytest.raises(GarbledSumError, match="rehearsals showed no fault"):
        add_up(network(4), Add(), hook)


def test_every_rehearsal_unmasks_to_zeros():
    add_up(network(5), Add(), garbling([2], wire=(wire := Wire())))
    totals = {sent.context().hex(): np.zeros(10, "u4") for _, sent, _ in wire.traffic if isinstance(sent, Open)}
    for _, sent, reply in wire.traffic:
        if isinstance(sent, Upload):
            totals[sent.context] += Chunk.unpack(reply.body).words
        elif isinstance(sent, Reveal):
            mask(totals[sent.context], 0, [(bytes.fromhex(Seeds.unpack(reply.body).own), -1)])
    first, *rehearsals, last = (bool(total.any()) for total in totals.values())
    assert (first, set(rehearsals), last) == (True, {False}, True)


def test_a_nearly_sound_total_and_its_restart_differ_by_the_stated_noise():
    """Damage to one cell leaves the others readable, so the garbler's part can be had by subtracting."""
    request = Add(shapes=[(20_000,)], bound=10, noise=0.2)
    whole, _ = add_up(network(4, fill=0), request)
    restarted, _ = add_up(network(4, fill=0), request, garbling([0]))
    assert restarted.arrays["0"].std() == pytest.approx(restarted.noise["0"], rel=0.03)
    kept = whole.noise["0"] ** 2 * 3 / 4
    assert restarted.arrays["0"].var() - kept > 0.2**2
