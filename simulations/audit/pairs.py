"""Whether single baskets show in the sums of what sells together.

Other shops' counts cancel in a difference, so here they put zeros into the real masked sum, and only their noise stays.
"""

import random
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from merchant_client.contribution import REPEATED, Contribution
from merchant_client.cut_offs import CutOff
from shared.federation import steps
from shared.federation.encoding import FixedPoint, Layout
from shared.federation.flower.in_process import Deliver, Hook, run_in_process
from shared.federation.masking import mask
from shared.federation.member import Member
from shared.federation.protocol import Envelope
from shared.federation.roster import Roster
from shared.federation.sum_messages import Chunk, Reveal, Seeds, Upload
from shared.packing import Floats, Words
from shared.ranking.sparse import Numbers, Vector, best
from simulations.audit import rules
from simulations.audit.baskets import as_guesses, baskets_of, figure
from simulations.audit.figures import Figure, recovered
from simulations.audit.networks import Watched

WATCHED = "shop 0"
LARGEST_GUESS = 20


def differences(shop: Watched, since: float, until: float, shops: int, seed: int) -> Iterator[Figure]:
    """For a shop whose only orders lie between these days: the fewer it has, the less they hide each other."""
    request = steps.Pairs(products=shop.data.catalogue.keys)
    contribution = Contribution(shop.data, cut_off=CutOff(day=until))
    baskets, entropy = baskets_of(shop.data, since, until), random.Random(seed)

    def cells(summed_until: float = -np.inf) -> Vector:
        arrays = contribution.pairs(request, since, summed_until)
        assert arrays
        return arrays["pairs"]

    def over_four_sums() -> Vector:
        """The best mean of all the sums that an order may enter, in a network whose other shops add nothing."""
        weights = np.array([1, *[REPEATED] * (steps.MAX_PAIR_SUMS - 1)])
        parts = [cells(), *[cells(until)] * (steps.MAX_PAIR_SUMS - 1)]
        return np.asarray(
            weights @ np.array([summed(request, part, 3, entropy) for part in parts]) / (weights @ weights)
        )

    def on_restart() -> Vector:
        late = LateReveal()
        second = summed(request, cells(), shops, entropy, late)
        return late.first_total(request) - second

    for source, difference in (
        ("Coordinator: four sums of pairs", over_four_sums),
        (f"Coordinator: a late reveal among {shops} shops", on_restart),
    ):
        found = []
        for applied in rules.default, rules.without_any:
            with applied():
                guesses = cliques(difference(), len(request.products), 2 * len(baskets))
            found.append(recovered(baskets, as_guesses(guesses, len(request.products))))
        yield figure(source, shop, baskets, *found)


def summed(request: steps.Pairs, cells: Vector, shops: int, entropy: random.Random, hook: Hook | None = None) -> Floats:
    def member(name: str) -> Member:
        made = Member(name, Ed25519PrivateKey.generate(), lambda *_: True, lambda *_: None)
        made.noise_entropy = random.Random(entropy.getrandbits(64)).randbytes
        made.contributes(steps.Pairs, lambda _: {"pairs": cells * (name == WATCHED)})
        return made

    members = [member(f"shop {number}") for number in range(shops)]
    return run_in_process(members, lambda federation: federation.masked_sum(request), hook).arrays["pairs"]


class LateReveal:
    """Holds back the watched shop's seeds until the sum has restarted without it, and keeps the first attempt."""

    def __init__(self) -> None:
        self._context = ""
        self._totals: dict[int, Words] = defaultdict(lambda: np.zeros(1, np.uint32))
        self._seeds: dict[str, bytes] = {}

    def __call__(self, shop: str, request: Envelope, deliver: Deliver) -> Envelope | None:
        reply = deliver(request)
        if request.kind == Upload.step:
            upload = Upload.unpack(request.body)
            self._context = self._context or upload.context
            if upload.context == self._context:
                self._totals[upload.chunk] = self._totals[upload.chunk] + Chunk.unpack(reply.body).words
        elif request.kind == Reveal.step and Reveal.unpack(request.body).context == self._context:
            self._seeds[shop] = bytes.fromhex(Seeds.unpack(reply.body).own)
            return None if shop == WATCHED else reply
        return reply

    def first_total(self, request: steps.Pairs) -> Floats:
        layout = Layout(request.layout())
        roster = Roster(self._seeds, bytes.fromhex(self._context), layout.noised)
        totals = [self._totals[chunk].copy() for chunk in range(len(layout.chunks))]
        for chunk, words in enumerate(totals):
            mask(words, chunk, [(seed, -1) for seed in self._seeds.values()])
        return FixedPoint(layout, len(roster.shops), roster.noise_share).decode(totals)["pairs"]


def cliques(cells: Vector, size: int, count: int) -> list[Numbers]:
    """Up to `count` guesses at baskets. Each grows from a strong pair by the product best linked to all of it."""
    links = np.zeros((size, size), np.float32)
    links[~np.tri(size, dtype=bool)] = np.minimum(cells, 0.25)  # more than that comes from several orders
    links += links.T
    support = np.triu(links.clip(0) * (links @ links), 1).ravel()
    candidates = {}
    for pair in best(support, min(10 * count, int((support > 0).sum()))):
        members = list(divmod(int(pair), size))
        gains: list[float] = []
        total, pull = links[members[0], members[1]], links[members].sum(axis=0)
        while len(members) < min(LARGEST_GUESS, size):
            pull[members] = -np.inf
            if gains and pull.max() < len(members) / max(len(members) + 1, 4) / 2:  # half of what a basket would add
                break
            members.append(int(pull.argmax()))
            total += pull[members[-1]]
            pull = pull + links[members[-1]]
            gains.append(total / np.sqrt(len(members) * (len(members) - 1)))
        members = members[: 3 + int(np.argmax(gains))]
        candidates[frozenset(members)] = max(gains), np.array(members)
    guesses: list[Numbers] = []
    taken = np.zeros((size, count), bool)
    for _, guess in sorted(candidates.values(), key=lambda each: -each[0]):
        if len(guesses) < count and taken[guess].sum(axis=0).max() <= 0.7 * len(guess):
            taken[guess, len(guesses)] = True
            guesses.append(guess)
    return guesses
