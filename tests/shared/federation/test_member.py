"""The agent's own guards, with the coordinator's part played by hand."""

import numpy as np
import pytest

from shared.errors import UserError
from shared.federation.masking import mask
from shared.federation.protocol import REFUSAL, REPLY, Envelope, RefusedError
from shared.federation.roster import Roster, sign_of
from shared.federation.sum_messages import Chunk, Offer, Open, Peers, Reveal, Seeds, Upload
from tests.shared.federation.shops import Add, Echo, Shop, Wire, add_up, name, network


def send(shop, request):
    return shop.handle(Envelope(request.step, request.pack()))


def refusal(code):
    return Envelope(REFUSAL, code.encode())


def opening(request=None, attempt=0):
    return Open(sum_id="0" * 64, attempt=attempt, request_step=Add.step, request=(request or Add()).pack())


def keys_of(shops, request):
    return {shop.name: Offer.unpack(send(shop, request).body).key for shop in shops}


def upload(shop, keys, request=None):
    peers = Peers(shops=list(keys), keys={other: key for other, key in keys.items() if key})
    return send(shop, Upload(context=(request or opening()).context().hex(), chunk=0, peers=peers))


def reveal(shop, arrived, request=None):
    return send(shop, Reveal(context=(request or opening()).context().hex(), arrived=list(arrived)))


@pytest.mark.parametrize(("count", "floor"), [(2, 3), (4, 5)])
def test_refuses_to_upload_below_its_floor(count, floor):
    shops = network(count, floor=floor)
    assert upload(shops[0], keys_of(shops, opening())) == refusal("floor")


def test_the_floor_cannot_be_lowered():
    with pytest.raises(UserError, match="at least 3"):
        Shop(0, floor=2)


@pytest.mark.parametrize(
    ("floor", "noise", "arrived", "code"),
    [
        (3, 0, [0, 1], "floor"),
        (3, 0, [0, 1, 1], "floor"),
        (3, 0, [0, 1, 9], "floor"),
        (4, 0, [0, 1, 2], "floor"),
        (3, 0.2, [0, 1, 2], "floor"),
        (3, 0, [1, 2, 3], "out_of_turn"),
    ],
)
def test_refuses_to_reveal_unless_it_is_hidden_among_enough_arrivals(floor, noise, arrived, code):
    shops, request = network(5, floor=floor), opening(Add(noise=noise))
    assert upload(shops[0], keys_of(shops, request), request).kind == REPLY
    assert reveal(shops[0], map(name, arrived), request) == refusal(code)
    assert not shops[0].summed


def test_refuses_to_reveal_when_cut_off_from_the_others():
    shops = network(20)
    keys = keys_of(shops, opening())
    upload(shops[0], keys)
    arrived = keys.keys() - Roster(keys, opening().context(), False).neighbours(name(0))
    assert reveal(shops[0], arrived) == refusal("floor")


def test_uploads_once_and_then_reveals_once():
    shops = network(5)
    keys = keys_of(shops, opening())
    assert reveal(shops[0], keys) == refusal("out_of_turn")
    assert upload(shops[0], keys).kind == REPLY
    assert upload(shops[0], keys) == refusal("out_of_turn")
    assert Seeds.unpack(reveal(shops[0], map(name, [0, 1, 2])).body).shared.keys() == {name(3), name(4)}
    assert reveal(shops[0], map(name, [0, 3, 4])) == refusal("out_of_turn")


@pytest.mark.parametrize("fault", ["missing", "unsigned", "swapped", "other shop", "other attempt", "other request"])
def test_refuses_a_peer_key_that_is_not_signed_for_this_sum(fault):
    shops = network(3)
    keys = keys_of(shops, opening())
    keys[name(1)] = {
        "missing": None,
        "unsigned": keys[name(1)].model_copy(update={"signature": ""}),
        "swapped": keys[name(1)].model_copy(update={"key": keys[name(2)].key}),
        "other shop": keys[name(2)],
        "other attempt": keys_of(shops[1:2], opening(attempt=1))[name(1)],
        "other request": keys_of(shops[1:2], opening(Add(bound=5)))[name(1)],
    }[fault]
    assert upload(shops[0], keys) == refusal("signature")


def test_refuses_a_changed_identity_key():
    shops = network(3)
    add_up(shops, Add())
    shops[1] = Shop(1)
    assert upload(shops[0], keys_of(shops, opening())) == refusal("identity")


def test_a_restart_keeps_the_noise_and_adds_only_what_is_missing():
    shops, request = network(4, fill=0), Add(shapes=[(50_000,)], noise=1)
    noises = []
    for attempt, count in enumerate([4, 3]):
        shop, this = shops[0], opening(request, attempt)
        words = Chunk.unpack(upload(shop, keys_of(shops[:count], this), this).body).words.copy()
        secrets = shop._open[False].attempt
        shared = [(seed, -sign_of(shop.name, other)) for other, seed in secrets._shared_seeds.items()]
        mask(words, 0, [(secrets._own_seed, -1), *shared])
        noises.append(secrets._fixed_point.decode([words])["0"])
    first, second = noises
    assert [first.var(), second.var(), (second - first).var()] == pytest.approx([1 / 3, 1 / 2, 1 / 6], rel=0.05)


def test_an_agent_that_has_lost_its_noise_does_not_join_a_restart():
    assert send(Shop(0), opening(attempt=1)) == refusal("out_of_turn")


@pytest.mark.parametrize(
    "request_",
    [Add(shapes=[(10**6, 10**6)]), Add(shapes=[(-1, -4)]), Add(shapes=[()] * 300), Add(bound=0), Add(noise=-1)],
)
def test_refuses_a_layout_past_its_limits_before_any_work(request_):
    shop = Shop(0)
    assert send(shop, opening(request_)) == refusal("limits")
    assert shop.runs == 0


@pytest.mark.parametrize("arrays", [{"0": np.full(8, np.nan)}, {"0": np.zeros((2, 4))}, {}])
def test_values_that_do_not_fit_the_layout_are_not_sent(arrays):
    shop = Shop(0)
    shop.contributes(Add, lambda _: arrays)
    assert send(shop, opening()) == refusal("failed")


@pytest.mark.parametrize(
    ("envelope", "code"),
    [
        (Envelope(Add.step, Add().pack()), "unknown"),
        (Envelope(Open.step, opening().model_copy(update={"request_step": Echo.step}).pack()), "unknown"),
        (Envelope(Echo.step, b"junk"), "unreadable"),
        (Envelope(Echo.step, Echo().pack(), version=0), "version"),
    ],
)
def test_refuses_what_it_was_not_set_up_to_answer(envelope, code):
    assert Shop(0).handle(envelope) == refusal(code)


@pytest.mark.parametrize("error", [KeyError("ada@example.com"), RefusedError("ada@example.com")])
def test_exception_text_never_leaves(error):
    def fail(_):
        raise error

    shop = Shop(0)
    shop.answers(Echo, fail)
    shop.contributes(Add, fail)
    assert send(shop, Echo()) == send(shop, opening()) == refusal("failed")
    assert [kind for kind, *_ in shop.ledger] == ["refusal", "refusal"]


def test_the_ledger_has_every_message_with_its_size():
    shops, wire = network(3), Wire()
    add_up(shops, Add(), wire)
    sizes = [len(reply.body) for shop, _, reply in wire.traffic if shop == name(0)]
    kinds = ["add key", "add masked upload", "add seeds"]
    assert shops[0].ledger == [(kind, size, Add.purpose) for kind, size in zip(kinds, sizes, strict=True)]


def test_no_reply_leaves_that_the_ledger_could_not_record(caplog):
    shop = Shop(0)
    shop.ledger = None
    assert send(shop, Echo()) == refusal("failed")
    assert "Could not write to the ledger" in caplog.text
