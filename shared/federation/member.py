"""A shop's side of a round: every request comes in, and every message leaves, through `Member.handle`."""

import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from numpy.typing import NDArray

from shared.errors import UserError
from shared.federation.contribution import Attempt, Contribution
from shared.federation.encoding import Layout
from shared.federation.protocol import (
    MIN_SHOPS,
    REFUSAL,
    REFUSALS,
    REPLY,
    VERSION,
    Envelope,
    RefusedError,
    Request,
    SumRequest,
)
from shared.federation.sum_messages import Offer, Open, Reveal, Upload
from shared.packing import Packed, UnreadableError

log = logging.getLogger(__name__)

R = TypeVar("R", bound=Request)
S = TypeVar("S", bound=SumRequest)
Arrays = dict[str, NDArray[Any]]

REHEARSAL = "Add up zeros in place of this shop's data, to find the shop that spoilt a sum"


@dataclass
class _OpenSum:
    subject: bytes
    step: str
    purpose: str
    contribution: Contribution
    summed: Callable[[], None] | None
    attempt: Attempt | None = None


class Member:
    """Answers the requests that it has been given handlers for, one at a time, and refuses all others.

    `pin(shop, identity_key)` stores a key on first sight and says whether it matches. `record(kind, size, purpose)` is
    the ledger, called for each message before it leaves. `floor` is the fewest shops that this one is summed among.
    """

    def __init__(
        self,
        name: str,
        identity: Ed25519PrivateKey,
        pin: Callable[[str, bytes], bool],
        record: Callable[[str, int, str], None],
        floor: int = MIN_SHOPS,
    ) -> None:
        if floor < MIN_SHOPS:
            raise UserError(f"a sum needs at least {MIN_SHOPS} shops, so the floor cannot be {floor}")
        self.name, self.floor = name, floor
        self._identity, self._pin, self._record = identity, pin, record
        self._answers: dict[str, tuple[type[Request], Callable[[Any], Packed]]] = {}
        self._sums: dict[
            str, tuple[type[SumRequest], Callable[[Any], Arrays | None], Callable[[Any], None] | None]
        ] = {}
        self._open: dict[bool, _OpenSum] = {}  # the real sum, and under True a rehearsal
        self.noise_entropy: Callable[[int], bytes] = secrets.token_bytes
        """Only a simulation replaces this, to be repeatable."""

    def answers(self, request_type: type[R], handler: Callable[[R], Packed]) -> None:
        """Answer this type of request in the clear."""
        self._answers[request_type.step] = request_type, handler

    def contributes(
        self, request_type: type[S], handler: Callable[[S], Arrays | None], summed: Callable[[S], None] | None = None
    ) -> None:
        """Answer this type of request inside a masked sum. A handler that returns None abstains.

        `summed` is called just before the shop first reveals seeds, from when its contribution may be in a sum.
        However often a sum restarts, each of the two runs once.
        """
        self._sums[request_type.step] = request_type, handler, summed

    def handle(self, envelope: Envelope) -> Envelope:
        """The reply to a request. Whatever goes wrong stays in the local log, and only a code leaves."""
        try:
            kind, purpose, reply = self._reply(envelope)
            body = reply.pack()
            self._record(kind, len(body), purpose)
        except RefusedError as refusal:
            return self._refuse(refusal.code if refusal.code in REFUSALS else "failed")
        except Exception:
            log.exception("Could not answer the coordinator's request %.40r", envelope.kind)
            return self._refuse("failed")
        return Envelope(REPLY, body)

    def _refuse(self, code: str) -> Envelope:
        log.warning("Refused a request of the coordinator: %s", code)
        try:
            self._record(REFUSAL, len(code), f"Tell the coordinator why this shop gave no answer: {REFUSALS[code]}")
        except Exception:
            log.exception("Could not write to the ledger")
        return Envelope(REFUSAL, code.encode())

    def _reply(self, envelope: Envelope) -> tuple[str, str, Packed]:
        """The ledger's kind and purpose, and the reply."""
        if envelope.version != VERSION:
            raise RefusedError("version")
        if envelope.kind == Open.step:
            return self._offer(_read(Open, envelope.body))
        if envelope.kind == Upload.step:
            return self._upload(_read(Upload, envelope.body))
        if envelope.kind == Reveal.step:
            return self._reveal(_read(Reveal, envelope.body))
        if envelope.kind not in self._answers:
            raise RefusedError("unknown")
        self._open.clear()  # the round has moved on
        request_type, handler = self._answers[envelope.kind]
        return request_type.step, request_type.purpose, handler(_read(request_type, envelope.body))

    def _offer(self, opening: Open) -> tuple[str, str, Packed]:
        if opening.request_step not in self._sums:
            raise RefusedError("unknown")
        current = self._open.get(opening.rehearsal)
        if current is None or current.subject != opening.subject():
            if opening.attempt:  # the earlier attempt's noise is lost, and must not be drawn again
                raise RefusedError("out_of_turn")
            self._open.pop(opening.rehearsal, None)
            if (current := self._begin(opening)) is None:
                purpose = self._sums[opening.request_step][0].purpose
                return f"{opening.request_step} abstention", purpose, Offer(key=None, floor=self.floor)
        self._open = {opening.rehearsal: current} | (self._open if opening.rehearsal else {})
        current.attempt = Attempt(current.contribution, opening.context(), self.name, self.floor, self._pin)
        offer = Offer(key=current.attempt.signed_key(self._identity), floor=self.floor)
        return f"{current.step} key", current.purpose, offer

    def _begin(self, opening: Open) -> _OpenSum | None:
        """None if the shop abstains."""
        request_type, handler, summed = self._sums[opening.request_step]
        request = _read(request_type, opening.request)
        layout = Layout(request.layout())
        if opening.rehearsal:
            zeros = Contribution(layout, (np.zeros(size, np.float32) for size in layout.chunks), secrets.token_bytes)
            return _OpenSum(opening.subject(), f"{request.step} rehearsal", REHEARSAL, zeros, None)
        if (arrays := handler(request)) is None:
            return None
        values = Contribution(layout, layout.cut(arrays), self.noise_entropy)
        return _OpenSum(opening.subject(), request.step, request.purpose, values, summed and partial(summed, request))

    def _upload(self, upload: Upload) -> tuple[str, str, Packed]:
        current, attempt = self._in_progress(upload.context)
        return f"{current.step} masked upload", current.purpose, attempt.upload(upload)

    def _reveal(self, reveal: Reveal) -> tuple[str, str, Packed]:
        current, attempt = self._in_progress(reveal.context)
        seeds = attempt.reveal(set(reveal.arrived))
        if current.summed:
            current.summed()
            current.summed = None
        return f"{current.step} seeds", current.purpose, seeds

    def _in_progress(self, context: str) -> tuple[_OpenSum, Attempt]:
        for current in self._open.values():
            if current.attempt and current.attempt.context.hex() == context:
                return current, current.attempt
        raise RefusedError("out_of_turn")


def _read(request_type: type[R], body: bytes) -> R:
    try:
        return request_type.unpack(body)
    except UnreadableError as error:
        raise RefusedError("unreadable") from error
