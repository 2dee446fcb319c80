"""What both sides of a round agree on: requests, envelopes and refusals."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from shared.errors import UserError
from shared.packing import Packed

VERSION = 1
MIN_SHOPS = 3

REPLY, REFUSAL = "reply", "refusal"


@dataclass(frozen=True)
class Envelope:
    """A message as it travels. A request's `kind` is its step; an answer's is `REPLY` or `REFUSAL`."""

    kind: str
    body: bytes
    version: int = VERSION


@dataclass(frozen=True)
class Cells:
    """One array of a masked sum. Each shop's values are clipped to ±`bound`.

    `noise` is the least standard deviation of a cell of the sum, even after drop-outs and after any one member has
    subtracted its own noise. The agent's masking code adds it.
    """

    shape: tuple[int, ...]
    bound: float
    noise: float = 0.0


class Request(Packed):
    """What the coordinator asks of a shop. `purpose` says why, in plain words for the merchant's ledger."""

    step: ClassVar[str]
    purpose: ClassVar[str]


class SumRequest(Request):
    """A request for arrays that leave the shop only inside a masked sum."""

    def layout(self) -> dict[str, Cells]:
        """The arrays to sum. Each side works this out itself, so the agent's own code sets bounds and noise."""
        raise NotImplementedError


Refusal = Literal[
    "failed",
    "version",
    "unknown",
    "unreadable",
    "limits",
    "not_ready",
    "declined",
    "out_of_turn",
    "floor",
    "signature",
    "identity",
]

REFUSALS: dict[str, str] = {
    "failed": "its agent met an error, which is in its own log",
    "version": "its agent speaks another version of the protocol",
    "unknown": "its agent does not know this step",
    "unreadable": "its agent could not read the request",
    "limits": "the request is outside its agent's limits",
    "not_ready": "its agent does not yet have what this step needs",
    "declined": "its settings do not allow this step",
    "out_of_turn": "its agent missed an earlier step, or has already answered this one",
    "floor": "too few shops are in the sum to hide its part",
    "signature": "another shop's key was missing or not signed",
    "identity": "another shop's identity key is not the one that it has pinned",
}


class RefusedError(Exception):
    """Raised in an agent that will not do what was asked. The code is all that leaves the shop."""

    def __init__(self, code: Refusal) -> None:
        super().__init__(code)
        self.code = code


class TooFewShopsError(UserError):
    """Too few shops are left for a sum that hides each of them."""


class GarbledSumError(UserError):
    """A sum failed its check, so some shop sent garbage, and rehearsals did not show which."""
