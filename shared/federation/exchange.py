"""Requests and replies with many shops at once, and the record of those that fell away."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Protocol, TypeVar

from shared.federation.protocol import REFUSALS, REPLY, VERSION, Envelope, Request
from shared.federation.vetting import fault_in
from shared.packing import Packed

T = TypeVar("T", bound=Packed)

MAX_REPLY_BYTES = 256 << 20


class Link(Protocol):
    """A transport to the shops' agents."""

    def online(self) -> list[str]: ...

    def send(self, requests: Mapping[str, Envelope], seconds: float) -> None:
        """Send each named shop its request, which it has `seconds` to answer."""

    def receive(self) -> Iterator[tuple[str, Envelope | None]]:
        """Each answer as it comes, or None if the shop is late or gone, until none is due. One may send meanwhile."""


class Exchange:
    """Packs requests, reads replies, and notes each shop that gives no good one."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self.shops = sorted(link.online())
        self.problems: list[str] = []
        self.excused: set[str] = set()
        """Shops that are in no further sum of this round: they send garbage, or have nothing to give."""

    def note(self, shop: str, step: str, cause: str) -> None:
        self.problems.append(f"{shop} is left out of {step}: {cause}")

    def send(self, requests: Mapping[str, Request], seconds: float) -> None:
        """Send to those of the named shops that are still in the round. A request for many is packed once."""
        requests = {shop: request for shop, request in requests.items() if shop in self.shops}
        distinct = {id(request): request for request in requests.values()}
        envelopes = {key: Envelope(request.step, request.pack()) for key, request in distinct.items()}
        self._link.send({shop: envelopes[id(request)] for shop, request in requests.items()}, seconds)

    def receive(self, reply: type[T], step: str) -> Iterator[tuple[str, T | None]]:
        """Each shop's reply as it comes, or None once the reason for its lack has been noted."""
        for shop, envelope in self._link.receive():
            yield shop, self._read(shop, envelope, reply, step)

    def ask(self, requests: Mapping[str, Request], reply: type[T], step: str, seconds: float) -> dict[str, T]:
        self.send(requests, seconds)
        replies = dict(self.receive(reply, step))
        return {shop: answer for shop in sorted(replies) if (answer := replies[shop]) is not None}

    def _read(self, shop: str, envelope: Envelope | None, reply: type[T], step: str) -> T | None:
        cause = "its reply could not be read"
        if envelope is None:
            self.shops = [other for other in self.shops if other != shop]  # a new list: callers may be looping
            cause = "it went offline or did not answer in time"
        elif envelope.version != VERSION:
            cause = REFUSALS["version"]
        elif envelope.kind != REPLY:
            cause = REFUSALS.get(envelope.body.decode(errors="replace"), cause)
        elif len(envelope.body) > MAX_REPLY_BYTES:
            cause = f"its reply is over {MAX_REPLY_BYTES >> 20} MB"
        else:
            with suppress(Exception):  # parsers raise all sorts on what a shop may have sent
                if not (fault := fault_in(answer := reply.unpack(envelope.body))):
                    return answer
                cause = fault
        self.note(shop, step, cause)
        return None
