"""The coordinator's side of a round: ask the shops, or add up what they hold."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from shared.federation.exchange import Exchange, Link
from shared.federation.protocol import Request, SumRequest
from shared.federation.summing import Sum, Summing
from shared.packing import Packed

__all__ = ["Federation", "Sum"]

T = TypeVar("T", bound=Packed)

STEP_SECONDS = 600.0


class Federation:
    """The shops that are online, for the length of one round."""

    def __init__(self, link: Link) -> None:
        self._exchange = Exchange(link)

    @property
    def shops(self) -> list[str]:
        """Their names, sorted. A shop that misses a deadline is not waited for again."""
        return self._exchange.shops

    @property
    def problems(self) -> list[str]:
        """A plain line for each time that a shop dropped out or refused, with the step and the cause."""
        return self._exchange.problems

    def ask(
        self, request: Request | Mapping[str, Request], reply: type[T], seconds: float = STEP_SECONDS
    ) -> dict[str, T]:
        """Ask all shops the same, or each named shop its own. Failed, late and malformed replies are left out."""
        requests = dict.fromkeys(self.shops, request) if isinstance(request, Request) else request
        step = " or ".join(sorted({each.step for each in requests.values()}))
        return self._exchange.ask(requests, reply, step, seconds)

    def excuse(self, shops: Iterable[str]) -> None:
        """Ask these shops for no further sum."""
        self._exchange.excused.update(shops)

    def masked_sum(self, request: SumRequest, seconds: float = STEP_SECONDS) -> Sum:
        """The total of the arrays that the shops work out for `request` within `seconds`, without seeing any one's.

        Raises `TooFewShopsError` if too few contribute, and `GarbledSumError` if one sends garbage and cannot be
        told from the others.
        """
        return Summing(self._exchange, request, seconds).run()
