"""How the network stands."""

import zipfile
from datetime import datetime
from itertools import pairwise

from pydantic import BaseModel
from sqlmodel import col, select

from server import attempts, members, published, quota
from server.notices import SEEN_PRECISION
from server.store import Store, network
from server.tables import Attempt, Shop, State, now
from shared.running import is_running

NAMED = 10


class Member(BaseModel):
    name: str
    online: bool
    seen_at: datetime | None
    holds_key: bool
    listed: bool
    quota: int
    tokens: int
    lookups: int
    trouble: str | None
    """What it was first left out of in the latest round, and why."""

    def describe(self) -> str:
        seen = "online" if self.online else f"last seen {_local(self.seen_at)}" if self.seen_at else "never seen"
        waiting = "" if self.holds_key else ", waiting for the network key"
        waiting += ", listed" if self.listed else ""
        use = f"tokens {self.tokens:,}, look-ups {self.lookups:,}, quota {self.quota:,}"
        return f"{self.name}: {seen}{waiting}; {use}" + (f". Latest round: {self.trouble}" if self.trouble else "")


class Step(BaseModel):
    text: str
    seconds: float
    """Until the next step began, or the round ended."""


class Outcome(BaseModel):
    state: State
    round: int | None
    started_at: datetime | None
    ended_at: datetime | None
    shops: list[str]
    contributors: list[str]
    note: str
    seconds: float
    steps: list[Step]

    @classmethod
    def of(cls, attempt: Attempt) -> "Outcome":
        seconds = ((attempt.ended_at or now()) - attempt.started_at).total_seconds() if attempt.started_at else 0
        spans = zip(attempt.progress, pairwise([*attempt.offsets, seconds]), strict=True)
        steps = [Step(text=text, seconds=end - start) for text, (start, end) in spans]
        return cls.model_validate(dict(attempt) | {"seconds": seconds, "steps": steps})

    def in_full(self) -> str:
        return "\n".join([self.describe(), *(f"{step.seconds:9.1f} s  {step.text}" for step in self.steps)])

    def describe(self) -> str:
        if not (self.started_at and self.ended_at):
            return f"A round is {self.state}."
        if self.state == State.FAILED:
            return f"The round of {_local(self.started_at)} failed: {self.note}"
        summed = f"Nothing was summed: {self.note}" if self.note else f"Summed over {len(self.contributors)} shops."
        when = f"{_local(self.ended_at)}, {self.seconds:.0f} s"
        return f"Round {self.round} ({when}) with {_some(self.shops)}. {summed}"


class Status(BaseModel):
    url: str
    running: bool
    field: str
    shops: list[Member]
    invited: list[str]
    serving: Outcome | None
    snapshot_bytes: int | None
    """None if there is no whole file."""
    latest: Outcome | None

    @property
    def snapshot_is_lost(self) -> bool:
        return self.serving is not None and self.snapshot_bytes is None

    def describe(self) -> str:
        rows = [
            ("Coordinator", f"{self.url}, {'running' if self.running else 'not running'}"),
            ("Linked by", self.field),
            ("Serving", self.serving.describe() if self.serving else "nothing until the first round"),
            ("Snapshot", "missing or damaged: `round` makes a new one" if self.snapshot_is_lost else ""),
            ("Latest", self.latest.describe() if self.latest and self.latest != self.serving else ""),
            ("Invited", ", ".join(self.invited)),
            ("Shops", f"{len(self.shops)}"),
            *(("", shop.describe()) for shop in self.shops),
        ]
        return "\n".join(f"{label:13}{text}" for label, text in rows if text)


def read_status(store: Store) -> Status:
    with store.reading() as session:
        row, serving, latest = network(session), attempts.latest(session, State.DONE), attempts.latest(session)
        troubles = attempts.troubles(session)
        return Status(
            url=row.url,
            running=is_running(store.home),
            field=row.field,
            shops=[_member(shop, troubles.get(shop.handle)) for shop in store.shops()],
            invited=[invitation.name for invitation in members.open_invitations(store)],
            serving=Outcome.of(serving) if serving else None,
            snapshot_bytes=_snapshot_bytes(store),
            latest=Outcome.of(latest) if latest else None,
        )


def history(store: Store, count: int, skip: int = 0) -> list[Outcome]:
    """The latest attempts at a round, newest first."""
    with store.reading() as session:
        newest_first = select(Attempt).order_by(col(Attempt.id).desc())
        return [Outcome.of(attempt) for attempt in session.exec(newest_first.offset(skip).limit(count))]


def is_online(shop: Shop) -> bool:
    return shop.seen_at is not None and shop.seen_at > now() - 2 * SEEN_PRECISION


def _snapshot_bytes(store: Store) -> int | None:
    path = store.home / published.FILE
    try:
        with zipfile.ZipFile(path) as archive:
            return None if archive.testzip() else path.stat().st_size
    except (FileNotFoundError, zipfile.BadZipFile):
        return None


def _member(shop: Shop, trouble: str | None) -> Member:
    return Member(
        name=shop.name,
        online=is_online(shop),
        seen_at=shop.seen_at,
        holds_key=shop.holds_key,
        listed=shop.listed,
        quota=shop.quota,
        tokens=quota.used(shop, "tokens"),
        lookups=quota.used(shop, "lookups"),
        trouble=trouble,
    )


def _some(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= NAMED else f"{len(names):,} shops"


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"
