"""The queue and history of rounds. It is in the database, so that any process can ask for one and follow it."""

import logging
import re
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from sqlmodel import Session, col, func, select

from server.notices import SEEN_PRECISION
from server.store import Store, network
from server.tables import Attempt, Shop, State, now
from shared.errors import UserError
from shared.running import is_running

RETRY_AFTER = timedelta(hours=1)
EARLIEST_CATCH_UP = 0.25
"""The part of the time between rounds that must have passed before one is brought forward."""

log = logging.getLogger(__name__)


def request(store: Store) -> Attempt:
    """Ask for a round that starts after now. Requests that wait together share one."""
    with store.writing() as session:
        if not session.exec(select(Shop)).first():
            raise UserError("no shop has joined yet: `invite` some first")
        attempt = _requested(session) or Attempt()
        session.add(attempt)
        return attempt


def follow(store: Store, attempt: Attempt, report: Callable[[str], None]) -> Attempt:
    """Pass on an attempt's progress until it ends."""
    reported = 0
    while attempt.state in (State.REQUESTED, State.RUNNING):
        time.sleep(0.2)
        with store.reading() as session:
            attempt = session.get_one(Attempt, attempt.id)
        for line in attempt.progress[reported:]:
            report(line)
        reported = len(attempt.progress)
        if not attempt.ended_at and not is_running(store.home):
            raise UserError("the coordinator stopped before the round ended")
    return attempt


def is_due(store: Store, every: timedelta) -> bool:
    """Whether a round was asked for, or the schedule calls for one."""
    with store.reading() as session:
        return bool(_requested(session) or (session.exec(select(Shop.id)).first() and _due_at(session, every) <= now()))


def start(store: Store) -> Attempt:
    """Mark a round as running, which calls the shops."""
    with store.writing() as session:
        attempt = _requested(session) or Attempt()
        session.add(attempt.sqlmodel_update({"state": State.RUNNING, "started_at": now()}))
        return attempt


def report(store: Store, attempt: int, line: str) -> None:
    log.info("%s", line)
    with store.writing() as session:
        row = session.get_one(Attempt, attempt)
        row.progress = [*row.progress, line]
        row.offsets = [*row.offsets, (now() - (row.started_at or now())).total_seconds()]


def seat(store: Store, attempt: int, names: dict[int, str]) -> None:
    """End the call, and tell the round's process which shop each node is."""
    with store.writing() as session:
        session.get_one(Attempt, attempt).nodes = {str(node): name for node, name in names.items()}


def wait_until_seated(store: Store, attempt: int) -> dict[int, str]:
    while True:
        with store.reading() as session:
            if nodes := session.get_one(Attempt, attempt).nodes:
                return {int(node): name for node, name in nodes.items()}
        time.sleep(0.1)


def finish(store: Store, attempt: int, **outcome: Any) -> None:
    with store.writing() as session:
        session.get_one(Attempt, attempt).sqlmodel_update({"state": State.DONE, "ended_at": now(), **outcome})


def fail(store: Store, cause: str) -> None:
    """Mark the running attempt as failed, if there is one."""
    with store.writing() as session:
        for attempt in session.exec(select(Attempt).where(Attempt.state == State.RUNNING)):
            attempt.sqlmodel_update({"state": State.FAILED, "ended_at": now(), "note": cause})
            log.error("The round failed: %s", cause)


def latest(session: Session, *states: State) -> Attempt | None:
    newest_first = select(Attempt).order_by(col(Attempt.id).desc()).limit(1)
    return session.exec(newest_first.where(col(Attempt.state).in_(states or list(State)))).first()


def troubles(session: Session) -> dict[str, str]:
    """By handle, what each shop was first left out of in the latest round that has ended, and why."""
    attempt = latest(session, State.DONE, State.FAILED)
    lines = (re.fullmatch("(.+) is (left out.+)", line) for line in reversed(attempt.progress if attempt else []))
    return {line[1]: line[2] for line in lines if line}


def last_number(store: Store) -> int:
    """Of the latest round that was published; 0 before the first."""
    with store.reading() as session:
        return session.exec(select(func.max(Attempt.round))).one() or 0


def _requested(session: Session) -> Attempt | None:
    return latest(session, State.REQUESTED)


def _due_at(session: Session, every: timedelta) -> datetime:
    last = latest(session)
    if last is None or last.started_at is None:
        return network(session).created_at + every
    pause = every * EARLIEST_CATCH_UP if _a_shop_has_woken(session, every) else every
    return last.started_at + (min(pause, RETRY_AFTER) if last.state == State.FAILED else pause)


def _a_shop_has_woken(session: Session, every: timedelta) -> bool:
    """Whether a shop that missed its last round is online. One that is off each night would otherwise miss them all."""
    overdue = func.coalesce(col(Shop.called_at), col(Shop.joined_at)) < now() - every
    online = col(Shop.seen_at) > now() - 2 * SEEN_PRECISION
    return session.exec(select(Shop.id).where(Shop.holds_key, overdue, online)).first() is not None
