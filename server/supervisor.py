"""Sees each round through: start a SuperLink for it, call the shops, wait for them, run the job."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from server import attempts
from server.leadership import Leadership
from server.store import Store
from server.tables import Attempt, Shop, State
from shared.children import Child
from shared.errors import UserError
from shared.federation.flower.superlink import SuperLink

LOOK_EVERY = 0.25
LOOK_AT_JOB_EVERY = 1.0
SECONDS_TO_CHECK_IN = 20.0
"""Twice the longest pause between check-ins, and enough for an agent that has just been started."""
SECONDS_TO_CONNECT = 90.0
LONGEST_ROUND = timedelta(hours=6)
SECONDS_TO_LEAVE = 30.0
"""How long a SuperLink outlasts its round, for the agents that have yet to hear of the end."""
STOPPED = "the coordinator stopped before the round ended"

log = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, store: Store, superlink: SuperLink, every: timedelta) -> None:
        self._store, self._superlink, self._every = store, superlink, every
        self._nodes: dict[str, int] = {}
        self._stopping = threading.Event()
        self._stop_at = 0.0
        self._dropped: set[int] = set()
        self._cause: str | None = STOPPED
        """Why a round that is still marked as running has ended, kept until the database has taken it."""
        self._leadership = Leadership(store.engine)
        self._settle()

    def step(self) -> float:
        """Takes as long as a round, if one is due."""
        if self._stopping.is_set():
            return LOOK_EVERY
        self._leadership.claim()
        self._settle()
        if attempts.is_due(self._store, self._every):
            self._cause = "the coordinator failed: see its log"
            try:
                self._cause = f"the round's process ended with status {self._run(self._open())}"
            except UserError as error:
                self._cause = str(error)
            finally:
                self._stop_at = time.monotonic() + SECONDS_TO_LEAVE
                self._settle()
        elif self._superlink.alive() and (time.monotonic() > self._stop_at or not self._superlink.online()):
            self._superlink.stop()
        return LOOK_EVERY

    def stop(self) -> None:
        self._stopping.set()
        self._superlink.stop()

    def _open(self) -> Attempt:
        """The shops are called once the SuperLink can admit them. If it cannot start, that is why the round fails."""
        log.info("Starting the SuperLink")
        self._nodes, self._dropped = {}, set()
        try:
            self._superlink.start()
            self._register_members()
        finally:
            self._leadership.claim()
            attempt = attempts.start(self._store)
        return attempt

    def _run(self, attempt: Attempt) -> int | None:
        job = Child("server.job", self._store.home, attempt.id, self._superlink.address)

        def has_ended() -> bool:
            self._drop_those_that_gave_up(attempt, names)
            return job.status is not None

        try:
            attempts.seat(self._store, attempt.id, names := self._gather(attempt))
            if not self._wait(has_ended, LONGEST_ROUND.total_seconds(), LOOK_AT_JOB_EVERY):
                raise UserError(f"it took longer than {LONGEST_ROUND}")
            return job.status
        finally:
            job.end()

    def _gather(self, attempt: Attempt) -> dict[int, str]:
        """The names, by node, of the shops that answer the call."""
        report = partial(attempts.report, self._store, attempt.id)

        def invited() -> list[Shop]:
            return [shop for shop in self._store.shops() if attempt.started_at and shop.joined_at <= attempt.started_at]

        def absent() -> list[Shop]:
            online = self._superlink.online()
            return [
                shop
                for shop in invited()
                if shop.called_to != attempt.id or self._nodes.get(shop.node_key) not in online
            ]

        report(f"Calling the shops: {len(invited())}")
        self._wait(lambda: all(shop.called_to == attempt.id for shop in invited()), SECONDS_TO_CHECK_IN)
        self._wait(lambda: all(shop.called_to != attempt.id for shop in absent()), SECONDS_TO_CONNECT)
        missing = {shop.handle: _why_absent(shop, attempt) for shop in absent()}
        for handle, cause in missing.items():
            report(f"{handle} is left out: {cause}")
        present = [shop for shop in invited() if shop.handle not in missing]
        if not present:
            raise UserError("no shop is online: each needs `highstreet-merchant run`")
        return {self._nodes[shop.node_key]: shop.handle for shop in present}

    def _drop_those_that_gave_up(self, attempt: Attempt, names: dict[int, str]) -> None:
        """An agent that has restarted says so when it checks in, sooner than its heartbeats are missed."""
        gone = {shop.handle for shop in self._store.shops() if shop.called_to != attempt.id}
        with self._store.reading() as session:
            if attempts.latest(session, State.RUNNING) is None:  # they have heard that the round is over
                return
        for node in {node for node, name in names.items() if name in gone} - self._dropped:
            self._superlink.unregister(node)
            self._dropped.add(node)

    def _wait(self, done: Callable[[], bool], seconds: float, every: float = LOOK_EVERY) -> bool:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if self._stopping.wait(every):
                raise UserError(STOPPED)
            if not self._superlink.alive():
                raise UserError("the SuperLink stopped")
            self._leadership.claim()
            self._register_members()
            if done():
                return True
        return False

    def _register_members(self) -> None:
        keys = {shop.node_key for shop in self._store.shops()}
        for key in self._nodes.keys() - keys:
            self._superlink.unregister(self._nodes.pop(key))
        for key in keys - self._nodes.keys():
            self._nodes[key] = self._superlink.register(key.encode())

    def _settle(self) -> None:
        """Mark the last round as failed, unless its job has recorded an outcome."""
        if self._cause is None:
            return
        self._leadership.claim()
        attempts.fail(self._store, self._cause)
        self._cause = None


def _why_absent(shop: Shop, attempt: Attempt) -> str:
    if shop.called_to == attempt.id:
        return "its agent was called, but did not connect: its log says why"
    if shop.seen_at and not shop.holds_key:
        return "it does not hold the network key yet, which needs its agent and a member's to be running"
    return "its agent is not running, or cannot reach the coordinator"
