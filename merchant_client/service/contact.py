"""A running agent's contact with its network, if it has one."""

import logging
import time

from merchant_client.network import joining
from merchant_client.network.client import Client
from merchant_client.network.link import open_link
from merchant_client.network.membership import Membership
from merchant_client.shop import Shop
from merchant_client.store import Store
from shared.errors import UserError

LOOK_EVERY = 0.25
RETRY_AFTER = 3.0
RETRY_AFTER_REMOVAL = 300.0
GIVE_UP_ROUND_AFTER = 120.0

log = logging.getLogger(__name__)


class Contact:
    """Follows `join` and `leave`, and checks in with the coordinator."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.membership: Membership | None = None
        self.shop = Shop(store)
        """What answers requests: replaced when the network comes or goes."""
        self.round: int | None = None
        """The round that the coordinator has called this shop to."""
        self.abandoned: int | None = None
        """That round, if this agent can no longer answer it. The next check-in tells the coordinator not to wait."""
        self.problem = ""
        self._client: Client | None = None
        self._due = self._heard = 0.0
        self._follow_membership()

    def step(self) -> float:
        try:
            self._follow_membership()
            if self.membership and self._client and time.monotonic() >= self._due:
                in_round = None if self.round == self.abandoned else self.round
                _, notice = joining.check_in(self._store, self.membership, self._client, in_round)
                self._heard = time.monotonic()
                self.round, self._due = notice.round, self._heard + max(notice.pause, LOOK_EVERY)
                self._note("")
        except UserError as error:
            removed = error.status == joining.NOT_A_MEMBER
            self._due = time.monotonic() + (RETRY_AFTER_REMOVAL if removed else RETRY_AFTER)
            if removed or time.monotonic() > self._heard + GIVE_UP_ROUND_AFTER:
                self.round = None
            self._note("the operator has removed this shop: run `leave`" if removed else str(error))
        return LOOK_EVERY

    def _follow_membership(self) -> None:
        membership = Membership.find(self._store.home)
        if membership == self.membership:
            return
        self._client = Client.of(self._store, membership) if membership else None
        self.shop = Shop(self._store, open_link(self._store))
        self.membership, self.round, self.problem, self._due = membership, None, "", 0.0
        log.info("Network: %s", membership.summary().describe() if membership else "none")

    def _note(self, problem: str) -> None:
        if problem != self.problem:
            log.log(logging.WARNING if problem else logging.INFO, "Network: %s", problem or "in contact again")
        self.problem = problem
