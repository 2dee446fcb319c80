"""Small shops, requests and faults for the federation's tests."""

from typing import ClassVar

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from shared.federation.flower.in_process import run_in_process
from shared.federation.member import Member
from shared.federation.protocol import REPLY, Cells, Envelope, Request, SumRequest
from shared.federation.sum_messages import Chunk, Open, Reveal, Upload
from shared.packing import Packed


class Add(SumRequest):
    step: ClassVar[str] = "add"
    purpose: ClassVar[str] = "Add up a test"

    shapes: list[tuple[int, ...]] = [(8,)]
    bound: float = 1000
    noise: float = 0

    def layout(self):
        return {str(index): Cells(shape, self.bound, self.noise) for index, shape in enumerate(self.shapes)}


class Echo(Request):
    step: ClassVar[str] = "echo"
    purpose: ClassVar[str] = "Repeat a test"

    content: bytes = b""


class Echoed(Packed):
    shop: str
    content: bytes


class Shop(Member):
    """Contributes whole numbers drawn from its number, or `fill` in every cell."""

    def __init__(self, number, floor=3, fill=None):
        self.number, self.fill = number, fill
        self.pins, self.ledger, self.runs, self.summed = {}, [], 0, 0
        super().__init__(name(number), Ed25519PrivateKey.generate(), self.pin, self.record, floor)
        self.answers(Echo, lambda request: Echoed(shop=self.name, content=request.content))
        self.contributes(Add, self.contribute, self.count_sum)

    def pin(self, shop, key):
        return self.pins.setdefault(shop, key) == key

    def record(self, *entry):
        self.ledger.append(entry)

    def values(self, request):
        random = np.random.default_rng(self.number)
        return {
            key: random.integers(-1000, 1001, cells.shape) * (random.random(cells.shape) < 1 / (1 + self.number % 8))
            if self.fill is None
            else np.full(cells.shape, self.fill)
            for key, cells in request.layout().items()
        }

    def contribute(self, request):
        self.runs += 1
        return self.values(request)

    def count_sum(self, _):
        self.summed += 1


def name(number):
    return f"shop {number:03}"


def network(count, **settings):
    return [Shop(number, **settings) for number in range(count)]


def garbled(request, reply):
    """The reply of an agent whose masking is broken."""
    if request.kind != Upload.step:
        return reply
    words = Chunk.unpack(reply.body).words
    return Envelope(
        REPLY, Chunk(words=np.random.default_rng(words[0]).integers(2**32, size=len(words), dtype="u4")).pack()
    )


class Wire:
    """A hook that keeps all the traffic, and drops each shop in `drops` at a step: "open", "reveal" or a chunk."""

    def __init__(self, drops=None):
        self.drops = {name(number): step for number, step in (drops or {}).items()}
        self.traffic = []

    def __call__(self, shop, envelope, deliver):
        request = {Open.step: Open, Upload.step: Upload, Reveal.step: Reveal}[envelope.kind].unpack(envelope.body)
        step = request.chunk if isinstance(request, Upload) else envelope.kind.removeprefix("sum.")
        reply = deliver(envelope)
        self.traffic.append((shop, request, reply))
        return None if self.drops.get(shop) == step else reply

    def replies(self, request_type, reply_type, shop=None):
        return [
            reply_type.unpack(reply.body)
            for sender, request, reply in self.traffic
            if isinstance(request, request_type) and shop in (None, sender)
        ]

    @property
    def attempts(self):
        return 1 + max(request.attempt for _, request, _ in self.traffic if isinstance(request, Open))


def add_up(shops, request, hook=None):
    """The sum, and the round's problems."""
    return run_in_process(shops, lambda federation: (federation.masked_sum(request), federation.problems), hook)


def assert_is_plain_sum(total, shops, request):
    inside = [shop.values(request) for shop in shops if shop.name in total.shops]
    assert total.arrays.keys() == request.layout().keys()
    for key, array in total.arrays.items():
        np.testing.assert_array_equal(array, np.asarray(sum(values[key] for values in inside), "f4"), strict=True)
