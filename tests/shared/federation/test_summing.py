from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from shared.errors import UserError
from shared.federation import encoding, tally
from shared.federation.flower.in_process import run_in_process
from shared.federation.masking import mask
from shared.federation.protocol import REPLY, Envelope, GarbledSumError, TooFewShopsError
from shared.federation.roster import Roster, sign_of
from shared.federation.sum_messages import Chunk, Offer, Open, Reveal, Seeds, Upload
from tests.shared.federation.shops import Add, Shop, Wire, add_up, assert_is_plain_sum, name, network


def looks_random(words):
    """Whether the high bytes and the low bytes are both uniform. Truly random words fail twice in a billion."""
    return all(stats.chisquare(np.bincount(part, minlength=256)).pvalue > 1e-9 for part in (words >> 24, words & 255))


def tampering(kind, change):
    """A hook that changes the first shop's replies to requests of one kind."""

    def hook(shop, request, deliver):
        reply = deliver(request)
        return Envelope(REPLY, change(reply.body)) if (shop, request.kind) == (name(0), kind) else reply

    return hook


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    count=st.integers(3, 22),
    shapes=st.lists(st.lists(st.integers(0, 4), max_size=3).map(tuple), min_size=1, max_size=3),
    drops=st.dictionaries(st.integers(3, 21), st.sampled_from(["open", 0, 1, "reveal"])),
    upload_bytes=st.sampled_from([1, 500, 1 << 20]),
)
def test_the_masked_sum_is_the_plain_sum(count, shapes, drops, upload_bytes):
    shops, request = network(count), Add(shapes=shapes)
    with patch.multiple(encoding, CHUNK=8, FEW_CHUNKS=3), patch.object(tally, "UPLOAD_BYTES", upload_bytes):
        total, problems = add_up(shops, request, Wire(drops))
        chunks = len(encoding.Layout(request.layout()).chunks)
    stayed = [shop for shop in shops if shop.number not in drops or drops[shop.number] == chunks]
    assert total.shops == [shop.name for shop in stayed]
    assert len(problems) == count - len(stayed)
    assert all(shop.runs == 1 and shop.summed == 1 for shop in stayed)
    assert_is_plain_sum(total, shops, request)


def test_arrays_may_straddle_full_sized_chunks():
    shops, request = network(4), Add(shapes=[(1000, 700), (3,), (500_001,)])
    total, _ = add_up(shops, request, Wire({1: 1}))
    assert len(total.shops) == 3
    assert_is_plain_sum(total, shops, request)


@pytest.mark.parametrize(("steps", "attempts"), [(["open", 0], 1), (["open", 0, "reveal"], 2)])
def test_200_shops_finish_when_one_in_twenty_drops_out(steps, attempts):
    shops, wire = network(200), Wire({number: steps[number % len(steps)] for number in range(0, 200, 20)} | {20: 0})
    total, _ = add_up(shops, Add(), wire)
    assert (len(total.shops), wire.attempts) == (190, attempts)
    assert_is_plain_sum(total, shops, Add())


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    count=st.integers(3, 10_000) | st.sampled_from([4, 8, 1024]),
    bound=st.floats(1e-12, 1e18) | st.integers(-30, 50).map(lambda power: 2.0**power * (1 - 2**-30)),
    noise=st.sampled_from([0, 0.5, 100]),
)
def test_overflow_is_impossible(count, bound, noise):
    layout = encoding.Layout({"a": encoding.Cells((2,), bound, noise * bound if bound < 1e15 else 0)})
    words = np.empty(2, np.uint32)
    encoding.FixedPoint(layout, count, 1 / (count - 1)).encode(0, np.array([3e38, -3e38], "f4"), words)
    highest, lowest = words.view(np.int32).astype(int) * count
    assert 2**29 < highest == -lowest < 2**31


@pytest.mark.parametrize("fill", [1e300, -1e300, 1023.9999])
def test_values_are_clipped_to_the_bound(fill):
    total, _ = add_up(network(8, fill=fill), Add(bound=1023.9999))
    np.testing.assert_allclose(total.arrays["0"], 8 * np.sign(fill) * 1023.9999, rtol=1e-6)


def test_an_upload_looks_random_even_once_its_own_seed_is_revealed():
    wire = Wire()
    with patch.object(encoding, "CHUNK", 20_000):
        add_up(network(3, fill=0), Add(shapes=[(40_000,)]), wire)
    first, second = (chunk.words.copy() for chunk in wire.replies(Upload, Chunk, name(0)))
    assert looks_random(first)
    assert looks_random(first - second)
    mask(first, 0, [(bytes.fromhex(wire.replies(Reveal, Seeds, name(0))[0].own), -1)])
    assert looks_random(first)


def test_a_late_upload_stays_hidden():
    late, wire = name(0), Wire({0: 0})
    total, _ = add_up(network(5, fill=0), Add(shapes=[(20_000,)]), wire)
    words = wire.replies(Upload, Chunk, late)[0].words.copy()
    for shop in total.shops:
        mask(words, 0, [(bytes.fromhex(wire.replies(Reveal, Seeds, shop)[0].shared[late]), sign_of(shop, late))])
    assert not wire.replies(Reveal, Seeds, late)
    assert looks_random(words)


def test_a_shop_that_loses_all_its_neighbours_reveals_nothing_until_the_sum_restarts():
    shops, wire = network(20), Wire()

    def isolate(shop, request, deliver):
        if request.kind == Open.step and not wire.drops:
            roster = Roster([shop.name for shop in shops], Open.unpack(request.body).context(), noised=False)
            wire.drops = dict.fromkeys(roster.neighbours(name(0)), 0)
        return wire(shop, request, deliver)

    total, _ = add_up(shops, Add(), isolate)
    assert (len(total.shops), wire.attempts) == (10, 2)
    assert [seeds.shared for seeds in wire.replies(Reveal, Seeds)] == [{}] * 10
    assert_is_plain_sum(total, shops, Add())


@pytest.mark.parametrize(
    ("count", "drops", "attempts"),
    [(3, {}, 1), (4, {0: 0}, 2), (6, {0: "reveal", 1: 0}, 3), (20, {0: 0, 1: 0}, 1), (20, {0: 0, 1: 0, 2: 0}, 2)],
)
def test_noise_is_as_stated_after_drop_outs_and_without_one_members_own(count, drops, attempts):
    wire = Wire(drops)
    total, _ = add_up(network(count, fill=1), Add(shapes=[(100_000,)], noise=0.2), wire)
    noise, inside = total.arrays["0"] - len(total.shops), len(total.shops)
    assert (inside, wire.attempts) == (count - len(drops), attempts)
    assert noise.std() == pytest.approx(total.noise["0"], rel=0.02)
    assert total.noise["0"] * np.sqrt((inside - 1) / inside) >= 0.2 - 1e-9
    assert total.noise["0"] <= (0.35 if "reveal" in drops.values() else 0.25)
    assert stats.kstest(noise / total.noise["0"], "norm").pvalue > 1e-9


def test_each_sum_runs_the_handler_again_and_draws_new_noise():
    shops, request = network(3, fill=0), Add(shapes=[(10_000,)], noise=1)
    first, second = run_in_process(shops, lambda federation: [federation.masked_sum(request) for _ in range(2)])
    assert [shop.runs for shop in shops] == [2, 2, 2]
    assert abs(np.corrcoef(first.arrays["0"], second.arrays["0"])[0, 1]) < 0.07


def test_a_shop_that_abstains_does_not_count_toward_the_floor():
    shops = network(4)
    shops[0].contributes(Add, lambda _: None)
    total, problems = add_up(shops, Add())
    assert (len(total.shops), problems) == (3, [])
    with pytest.raises(TooFewShopsError, match=r"at least 3 contributing shops.*has 2 of the 3 online"):
        add_up(shops[:3], Add())


@pytest.mark.parametrize("step", ["open", 0])
def test_nothing_is_revealed_when_drop_outs_leave_two(step):
    shops, wire = network(3), Wire({0: step})
    with pytest.raises(TooFewShopsError):
        add_up(shops, Add(), wire)
    assert not wire.replies(Reveal, Seeds)
    assert not any(shop.summed for shop in shops)


@pytest.mark.parametrize(("floor", "drops", "inside"), [(5, {}, 5), (6, {}, 4), (5, {0: 0}, 3)])
def test_a_shop_is_left_out_of_a_sum_below_its_own_floor(floor, drops, inside):
    shops = [*network(4), Shop(4, floor=floor)]
    total, problems = add_up(shops, Add(), Wire(drops))
    assert len(total.shops) == inside
    assert shops[4].summed == (inside == 5)
    assert any(f"at least {floor} shops" in line for line in problems) == (inside < 5)
    assert_is_plain_sum(total, shops, Add())


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (Upload.step, lambda body: Chunk(words=np.zeros_like(Chunk.unpack(body).words)).pack()),
        (Upload.step, lambda body: Chunk(words=Chunk.unpack(body).words ^ np.eye(10, dtype="u4")[3]).pack()),
        (Upload.step, lambda body: Chunk(words=Chunk.unpack(body).words[[1, 0, *range(2, 10)]]).pack()),
        (Reveal.step, lambda _: Seeds(own="0" * 64, shared={}).pack()),
    ],
)
def test_garbage_is_detected_and_not_summed(kind, change):
    with pytest.raises(GarbledSumError, match=r"failed its check.*could not clear shop 000, shop 001, shop 002"):
        add_up(network(3), Add(), tampering(kind, change))
    total, [problem] = add_up(shops := network(4), Add(), tampering(kind, change))
    assert (problem.partition(" is left out")[0], len(total.shops)) == (name(0), 3)
    assert_is_plain_sum(total, shops, Add())


@pytest.mark.parametrize(
    ("kind", "change", "cause"),
    [
        (Open.step, lambda _: b"junk", "could not be read"),
        (
            Open.step,
            lambda body: Offer(key=Offer.unpack(body).key.model_copy(update={"signature": ""}), floor=3).pack(),
            "not signed",
        ),
        (Upload.step, lambda _: Chunk(words=np.zeros(11, "u4")).pack(), "wrong size"),
        (Reveal.step, lambda _: Seeds(own="0" * 64, shared={"nobody": "0" * 64}).pack(), "wrong seeds"),
    ],
)
def test_a_malformed_reply_costs_only_its_own_shop(kind, change, cause):
    shops = network(4)
    total, [problem] = add_up(shops, Add(), tampering(kind, change))
    assert problem.startswith("shop 000 is left out of add")
    assert cause in problem
    assert len(total.shops) == 3
    assert_is_plain_sum(total, shops, Add())


@pytest.mark.parametrize("request_", [Add(shapes=[(1 << 14, 1 << 13)]), Add(bound=1e9, noise=0.2)])
def test_a_sum_past_the_limits_is_a_clear_error(request_):
    with pytest.raises(UserError, match="outside the agents' limits"):
        add_up(network(3), request_)
