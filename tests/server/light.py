"""Shops that speak the whole protocol and train nothing, so that a round of them costs little."""

from typing import get_args

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from server.round import run_round
from shared.catalogue import Catalogue, Product
from shared.federation import steps
from shared.federation.flower.in_process import run_in_process
from shared.federation.member import Member
from shared.federation.sum_messages import Open
from shared.ranking.blend import Blend
from shared.ranking.model import Model
from shared.ranking.query import Situation
from shared.ranking.scorers import Range


def storefront(products, **scorers):
    """`products` are products or their ids."""
    scorers = {"range": Range(source="cold_start", reason="From our range"), **scorers}
    powers = dict.fromkeys(scorers.keys() & {"readout"}, 1)
    blend = Blend(weights=dict.fromkeys(scorers.keys() - powers, 1), powers=powers)
    return steps.Storefront(
        catalogue=Catalogue(products=[Product(id=each) if isinstance(each, str) else each for each in products]),
        model=Model(scorers=scorers, blends=dict.fromkeys(get_args(Situation), blend), now=0),
    )


def equip(member):
    """Its products' ids name it and the round that published them."""

    def products(number):
        return [Product(id=f"{member.name} {number} {name}", name=name) for name in ("Oat milk", "Rye flour")]

    def zeros(request):
        return {name: np.zeros(cells.shape) for name, cells in request.layout().items()}

    member.answers(steps.Census, lambda _: Catalogue(products=products(0)))
    for step in (steps.Headcount, steps.Shard, steps.Sales, steps.Pairs, steps.Tastes):
        member.contributes(step, zeros)
    member.answers(steps.Publish, lambda request: storefront(products(request.round)))
    return member


def light_shops(count):
    return [
        equip(Member(f"shop {number}", Ed25519PrivateKey.generate(), lambda *_: True, lambda *_: None))
        for number in range(count)
    ]


def light_round(shops, previous=None, hook=None):
    """The snapshot, and the round's problems."""
    return run_in_process(shops, lambda each: (run_round(each, previous, lambda _: None), each.problems), hook)


def step_of(envelope):
    """The step's name, also for the opening of a sum."""
    return Open.unpack(envelope.body).request_step if envelope.kind == Open.step else envelope.kind
