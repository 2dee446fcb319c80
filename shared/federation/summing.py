"""The coordinator's side of one masked sum."""

import math
import secrets
from dataclasses import dataclass
from itertools import islice

import numpy as np
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from shared.errors import UserError
from shared.federation.encoding import MAX_CELLS, FixedPoint, Layout
from shared.federation.exchange import Exchange
from shared.federation.garblers import find_garblers
from shared.federation.masking import CHECK_CELLS, check_cells, mask
from shared.federation.protocol import MIN_SHOPS, GarbledSumError, RefusedError, SumRequest, TooFewShopsError
from shared.federation.roster import Roster, sign_of
from shared.federation.sum_messages import Chunk, Offer, Open, Peers, Reveal, Seeds, SignedKey, Upload
from shared.federation.tally import Tally
from shared.packing import Floats, Words

MESSAGE_SECONDS = 120.0  # for a chunk or seeds, which need no training


@dataclass(frozen=True)
class Sum:
    """The total of each array, the shops in it, and the standard deviation of the noise in each array's cells."""

    arrays: dict[str, Floats]
    shops: list[str]
    noise: dict[str, float]
    abstained: list[str]


class Summing:
    """Runs attempts at a sum until one finishes. Each restart but one has fewer shops, so there is an end."""

    def __init__(self, exchange: Exchange, request: SumRequest, seconds: float, rehearsal: bool = False) -> None:
        self._exchange, self._request, self._rehearsal = exchange, request, rehearsal
        self._step = f"a rehearsal of {request.step}" if rehearsal else request.step
        self._may_repeat = True
        self._seconds, self._message_seconds = seconds, min(seconds, MESSAGE_SECONDS)
        self._online = len(exchange.shops)
        self._floors: dict[str, int] = {}
        self._abstained: list[str] = []

    def run(self) -> Sum:
        try:
            return self._run([shop for shop in self._exchange.shops if shop not in self._exchange.excused])
        except RefusedError as error:
            raise UserError(
                f"the sum for {self._step} is outside the agents' limits: "
                f"over {MAX_CELLS:,} cells, or bounds and noise that 32 bits cannot hold"
            ) from error

    def _run(self, shops: list[str]) -> Sum:
        layout, spent = Layout(self._request.layout()), 0.0
        opening = Open(
            sum_id=secrets.token_hex(32),
            attempt=0,
            request_step=self._request.step,
            request=self._request.pack(),
            rehearsal=self._rehearsal,
        )
        while True:
            context = opening.context()
            keys = self._collect_keys(self._willing(shops), opening, context)
            roster = Roster(self._willing(list(keys)), context, layout.noised)
            fixed_point = FixedPoint(layout, len(roster.shops), roster.noise_share)
            total, arrived = self._collect_uploads(layout, roster, keys, context)
            shops = self._willing(arrived)
            if shops == arrived and roster.may_unmask(arrived):
                seeds = self._collect_seeds(roster, arrived, context)
                shops, spent = list(seeds), spent + roster.noise_share
                if shops == arrived and not _unmask(total, seeds):
                    shops = self._without_garblers(shops)
                elif shops == arrived:
                    spread = math.sqrt(len(shops) * spent)
                    noise = {name: cells.noise * spread for name, cells in layout.arrays.items()}
                    return Sum(fixed_point.decode(total), shops, noise, self._abstained)
            opening = opening.model_copy(update={"attempt": opening.attempt + 1})

    def _without_garblers(self, shops: list[str]) -> list[str]:
        """Those to restart a garbled sum with. If no rehearsal shows a fault it may have passed, so all go on, once."""
        failure = f"the sum for {self._step} failed its check: one of its {len(shops)} shops sent a damaged upload"
        if self._rehearsal:
            raise GarbledSumError(failure)
        garblers, cleared = find_garblers({shop: self._floors[shop] for shop in shops}, self._rehearse)
        for shop in garblers:
            self._exchange.note(shop, f"the sums from {self._step} on", "its agent sends damaged uploads")
        self._exchange.excused.update(garblers)
        if not garblers and not self._may_repeat:
            suspects = sorted(set(shops) - cleared)
            raise GarbledSumError(f"{failure}, and rehearsals {_verdict(suspects)}")
        self._may_repeat &= bool(garblers)
        return [shop for shop in shops if shop not in garblers]

    def _rehearse(self, shops: list[str]) -> list[str] | None:
        """Those of these shops that were in a sound sum of zeros, or None if it was garbled."""
        try:
            return Summing(self._exchange, self._request, self._message_seconds, rehearsal=True)._run(shops).shops
        except TooFewShopsError:
            return []
        except GarbledSumError:
            return None

    def _willing(self, shops: list[str]) -> list[str]:
        """The most of these shops that meet each one's floor."""
        floors = {shop: self._floors.get(shop, MIN_SHOPS) for shop in shops}
        willing = sorted(shops, key=floors.__getitem__)
        while len(willing) >= MIN_SHOPS and floors[willing[-1]] > len(willing):
            shop = willing.pop()
            self._exchange.note(shop, self._step, f"it joins only sums of at least {floors[shop]} shops")
        if len(willing) < MIN_SHOPS:
            raise TooFewShopsError(
                f"the sum for {self._step} needs at least {MIN_SHOPS} contributing shops, to hide each one's part, "
                f"and has {len(willing)} of the {self._online} online"
            )
        return sorted(willing)

    def _collect_keys(self, shops: list[str], opening: Open, context: bytes) -> dict[str, SignedKey]:
        """The keys of the shops that contribute. A bad one is left out here, or all its neighbours would refuse."""
        keys = {}
        for shop, offer in self._exchange.ask(dict.fromkeys(shops, opening), Offer, self._step, self._seconds).items():
            if offer.key and offer.key.is_signed(shop, context) and _is_usable(offer.key):
                keys[shop], self._floors[shop] = offer.key, offer.floor
            elif offer.key:
                self._exchange.note(shop, self._step, "its key is not valid or not signed")
            else:
                self._abstained.append(shop)
        return keys

    def _collect_uploads(
        self, layout: Layout, roster: Roster, keys: dict[str, SignedKey], context: bytes
    ) -> tuple[list[Words], list[str]]:
        """The total of the uploads that arrive whole, and their shops."""
        tally, waiting, arrived = Tally(layout), iter(roster.shops), []

        def start(count: int) -> None:
            requests = {}
            for shop in islice(waiting, count):
                peers = Peers(shops=roster.shops, keys={other: keys[other] for other in roster.neighbours(shop)})
                requests[shop] = Upload(context=context.hex(), chunk=0, peers=peers)
            self._exchange.send(requests, self._message_seconds)

        start(tally.at_once)
        for shop, reply in self._exchange.receive(Chunk, self._step):
            if reply is None:
                tally.take_back(shop)
            elif not tally.fits(shop, reply.words):
                self._exchange.note(shop, self._step, "its upload has the wrong size")
                tally.take_back(shop)
            elif chunk := tally.add(shop, reply.words):
                self._exchange.send({shop: Upload(context=context.hex(), chunk=chunk)}, self._message_seconds)
                continue
            else:
                arrived.append(shop)
            start(1)
        return tally.total, sorted(arrived)

    def _collect_seeds(self, roster: Roster, arrived: list[str], context: bytes) -> dict[str, Seeds]:
        requests = dict.fromkeys(arrived, Reveal(context=context.hex(), arrived=arrived))
        missing = set(roster.shops) - set(arrived)
        seeds = self._exchange.ask(requests, Seeds, self._step, self._message_seconds)
        for shop in list(seeds):
            if seeds[shop].shared.keys() != roster.neighbours(shop) & missing:
                self._exchange.note(shop, self._step, "it sent the wrong seeds")
                del seeds[shop]
        return seeds


def _unmask(total: list[Words], seeds: dict[str, Seeds]) -> bool:
    """Take the masks off in place, and say whether the total passes its check."""
    masks = [(bytes.fromhex(revealed.own), -1) for revealed in seeds.values()]
    for shop, revealed in seeds.items():
        masks += [(bytes.fromhex(seed), -sign_of(shop, other)) for other, seed in revealed.shared.items()]
    for chunk, words in enumerate(total):
        mask(words, chunk, masks)
    return all(np.array_equal(words[-CHECK_CELLS:], check_cells(words[:-CHECK_CELLS])) for words in total)


def _verdict(suspects: list[str]) -> str:
    return f"could not clear {', '.join(suspects)}" if suspects else "showed no fault"


def _is_usable(key: SignedKey) -> bool:
    try:
        X25519PrivateKey.generate().exchange(key.public_key())
    except ValueError:  # a point of small order
        return False
    return True
