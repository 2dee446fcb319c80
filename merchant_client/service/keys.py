"""Keys to the shop API."""

from typing import Literal

from sqlmodel import Session, col, delete

from merchant_client.store import Store
from merchant_client.store.sql import scalar
from merchant_client.store.tables import ApiKey, Credential
from shared.errors import UserError, WouldWaitError
from shared.web.keys import digest, new_key


def create(store: Store, scope: Literal["secret", "public"]) -> str:
    key = new_key(scope)
    with Session(store.engine) as session, session.begin():
        session.add(ApiKey(digest=digest(key), scope=scope))
    return key


def signing_key(store: Store, wait: bool = True) -> str:
    """What the shop's backend signs tokens with."""
    return _kept(store, "signing", wait)


def widget_key(store: Store) -> str:
    """The public key in the dashboard's snippets."""
    return _kept(store, "public")


def revoke(store: Store, key: str) -> bool:
    """False if it is no key of this shop's."""
    with Session(store.engine) as session, session.begin():
        issued = session.exec(delete(ApiKey).where(col(ApiKey.digest) == digest(key)))
        kept = session.exec(delete(Credential).where(col(Credential.value) == key))
    return bool(issued.rowcount or kept.rowcount)


def is_secret(store: Store, key_digest: str) -> bool:
    """False for a public key. An unknown one is refused."""
    with store.glancing as db:
        scope: str | None = scalar(db, "SELECT scope FROM api_key WHERE digest = ?", key_digest)
    if scope is None:
        raise UserError("this key is unknown: make one with `highstreet-merchant keys create`", 401)
    return scope == "secret"


def _kept(store: Store, name: Literal["signing", "public"], wait: bool = True) -> str:
    """A key that can be shown again. It is made when first asked for, and afresh after it is revoked."""
    with store.glancing as db:
        if value := scalar(db, "SELECT value FROM credential WHERE name = ?", name):
            return str(value)
    if not wait:  # making one waits for any writer
        raise WouldWaitError
    with Session(store.engine) as session, session.begin():
        if not (found := session.get(Credential, name)):
            session.add(found := Credential(name=name, value=new_key(name)))
            if name == "public":
                session.add(ApiKey(digest=digest(found.value), scope=name))
        return found.value
