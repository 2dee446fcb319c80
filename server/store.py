"""The coordinator's database and data folder."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL
from sqlmodel import Session, select

from server.tables import Network, Shop
from shared.database import open_database, read_only
from shared.errors import UserError
from shared.files import write_atomically
from shared.identity import LinkField

DATABASE = "network.db"
TOKEN_SEED = "tokens.key"
MIGRATIONS = Path(__file__).with_name("migrations")


class Store:
    """Creates or opens `home/network.db`, or the database at DATABASE_URL."""

    def __init__(self, home: Path, url: str | None = None) -> None:
        self.home = home
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.engine = open_database(url or os.environ.get("DATABASE_URL") or sqlite_url(home), MIGRATIONS)
        self._reader = read_only(self.engine)
        self.authenticated: dict[tuple[str, str], tuple[Shop, float]] = {}
        """By a key's digest and scope: its shop, and when that was read. Any write by this process empties it."""

    def reading(self) -> Session:
        return Session(self._reader)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction. Writers take turns on any database, so what one has read still holds when it writes."""
        with Session(self.engine, expire_on_commit=False) as session, session.begin():
            session.exec(select(Network.id).with_for_update())
            yield session
        self.authenticated.clear()

    def set_up(self, url: str, authorities: str, field: LinkField | None) -> None:
        """Create the network, or record its current address."""
        with self.writing() as session:
            row = session.get(Network, 1) or Network(field=field or "email", url=url, authorities=authorities)
            if field and field != row.field and session.exec(select(Shop)).first():
                raise UserError(f"this network links customers by {row.field}, which cannot change once shops join")
            session.add(row.sqlmodel_update({"url": url, "authorities": authorities, "field": field or row.field}))

    def is_set_up(self) -> bool:
        with self.reading() as session:
            return session.get(Network, 1) is not None

    def check_folder(self) -> None:
        """A folder with other keys would serve wrong lists from this database, and be trusted by no shop."""
        with self.reading() as session:
            row, authority = session.get(Network, 1), self.home / "ca.pem"
        if row and not (authority.exists() and authority.read_text() in row.authorities):
            raise UserError(
                f"{self.home} is not the folder of the network in this database: check --home, or `restore`"
            )

    def token_seed(self) -> bytes:
        """The secret behind every slot token."""
        path = self.home / TOKEN_SEED
        if not path.exists():
            if self.shops():
                raise UserError(f"{path} is missing, and the shops' tokens depend on it: restore it from a backup")
            write_atomically(path, secrets.token_bytes(32))
        return path.read_bytes()

    def shops(self) -> list[Shop]:
        with self.reading() as session:
            return list(session.exec(select(Shop).order_by(Shop.name)))


def sqlite_url(home: Path) -> str:
    return URL.create("sqlite", database=str(home / DATABASE)).render_as_string()


def network(session: Session) -> Network:
    if row := session.get(Network, 1):
        return row
    raise UserError("there is no network here yet: check --home and DATABASE_URL, or start `highstreet-server run`")
