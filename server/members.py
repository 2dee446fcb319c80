"""Who is in the network: invitations, joining, keys and leaving."""

import re
import secrets
import time
from collections.abc import Sequence
from datetime import timedelta
from itertools import chain, count

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from sqlmodel import Session, col, delete, func, select

from server import published
from server.store import Store, network
from server.tables import AccessKey, Handle, Invite, Shop, now
from shared.errors import UserError, WouldWaitError
from shared.federation.flower import fleet
from shared.membership import Application, Invitation, StorefrontScope, Terms, Welcome
from shared.web.keys import digest

NAME = r"\w([\w .'&-]{0,62}[\w.])?"
MAX_KEYS = 100
MAX_INVITATIONS = 1000
LONGEST_VALIDITY = timedelta(days=365)


def invite(store: Store, names: Sequence[str], quota: int, valid_for: timedelta) -> dict[str, Invitation]:
    """A one-time invitation for each name, which replaces any earlier one. One bad name refuses them all."""
    if not 0 < len(names) <= MAX_INVITATIONS:
        raise UserError(f"name from 1 to {MAX_INVITATIONS:,} shops")
    if valid_for > LONGEST_VALIDITY:
        raise UserError(f"an invitation is valid for at most {LONGEST_VALIDITY.days} days")
    tokens: dict[str, str] = {}
    with store.writing() as session:
        row, taken = network(session), set(session.exec(select(Shop.name)))
        for name in names:
            if not re.fullmatch(NAME, name):
                raise UserError(f"{name[:70]!r} is no shop's name: use up to 64 letters, digits, spaces and . ' & - _")
            if name in taken:
                raise UserError(f"{name} is already a member: choose another name, or `remove` it first")
            if name in tokens:
                raise UserError(f"{name} is named twice")
            tokens[name] = secrets.token_urlsafe(24)
            session.exec(delete(Invite).where(col(Invite.name) == name))
            session.add(Invite(digest=digest(tokens[name]), name=name, quota=quota, expires_at=now() + valid_for))
    return {name: Invitation(url=row.url, authorities=row.authorities, token=token) for name, token in tokens.items()}


def open_invitations(store: Store) -> list[Invite]:
    with store.reading() as session:
        unused = select(Invite).where(col(Invite.shop).is_(None), Invite.expires_at > now())
        return list(session.exec(unused.order_by(Invite.name)))


def withdraw_invitation(store: Store, name: str) -> None:
    with store.writing() as session:
        if not session.exec(delete(Invite).where(col(Invite.name) == name, col(Invite.shop).is_(None))).rowcount:
            raise UserError(f"{name} has no unused invitation", 404)


def as_csv(invitations: dict[str, Invitation]) -> str:
    """Neither a name nor an invitation can hold a comma or a double quote, or start a formula."""
    return "\n".join(["name,invitation", *(f"{name},{invitation}" for name, invitation in invitations.items())])


def terms(store: Store, token_digest: str) -> Terms:
    with store.reading() as session:
        name, shops = _unused(session, token_digest).name, session.exec(select(func.count()).select_from(Shop)).one()
        return Terms(name=name, field=network(session).field, shops=shops)


def join(store: Store, token_digest: str, application: Application, token_key: bytes) -> Welcome:
    """Use up an invitation. The same application again gets the same answer."""
    node_key = _checked_node_key(application.node_key)
    with store.writing() as session:
        invitation, key = session.get(Invite, token_digest), session.get(AccessKey, application.key_digest)
        if invitation and key and key.shop == invitation.shop:
            shop = session.get_one(Shop, key.shop)
        else:
            invitation = _unused(session, token_digest)
            if key or session.exec(select(Shop).where(Shop.node_key == node_key)).first():
                raise UserError("another shop has these keys", 409)
            shop = Shop(
                name=invitation.name,
                handle=_new_handle(session, invitation.name),
                public_keys=application.keys.model_dump_json(),
                node_key=node_key,
                quota=invitation.quota,
            )
            session.add(shop)
            session.flush()
            invitation.shop = shop.id
            session.add(AccessKey(digest=application.key_digest, shop=shop.id, scope="agent"))
        return Welcome(name=shop.handle, field=network(session).field, token_key=token_key)


def authenticate(store: Store, key_digest: str, *scopes: str) -> Shop:
    asked = time.monotonic()
    with store.reading() as session:
        found = session.exec(
            select(Shop, AccessKey.scope).join(AccessKey).where(AccessKey.digest == key_digest)
        ).first()
    if found is None:
        raise UserError("this key is unknown, or its shop is no longer in the network", 401)
    if found[1] not in scopes:
        raise UserError(f"this needs a key of scope {' or '.join(scopes)}", 403)
    store.authenticated[key_digest, found[1]] = found[0], asked
    return found[0]


def recently_authenticated(store: Store, key_digest: str, scope: str) -> Shop:
    """Without asking the database. A key that another process revokes is thus good for a second more at most."""
    shop, when = store.authenticated.get((key_digest, scope), (None, 0))
    if shop is None or time.monotonic() > when + 1:
        raise WouldWaitError
    return shop


def add_backend_key(store: Store, shop: Shop, key_digest: str, scope: StorefrontScope) -> None:
    with store.writing() as session:
        if session.get(AccessKey, key_digest):
            raise UserError("that key is already in use", 409)
        if session.exec(select(func.count()).where(AccessKey.shop == current(session, shop).id)).one() > MAX_KEYS:
            raise UserError(f"a shop may have {MAX_KEYS} keys for its storefront", 409)
        session.add(AccessKey(digest=key_digest, shop=shop.id, scope=scope))


def revoke_backend_key(store: Store, shop: Shop, key_digest: str) -> None:
    with store.writing() as session:
        key = session.get(AccessKey, key_digest)
        if key is None or key.shop != shop.id or key.scope == "agent":
            raise UserError("this shop has no such key", 404)
        session.delete(key)


def set_listed(store: Store, shop: Shop, listed: bool) -> None:
    with store.writing() as session:
        current(session, shop).listed = listed


def listed_shops(store: Store) -> dict[str, str]:
    """The names, by handle, of the shops that chose to appear in lists across the network."""
    with store.reading() as session:
        return dict(session.exec(select(Shop.handle, Shop.name).where(Shop.listed)).all())


def remove(store: Store, name: str) -> None:
    """Revoke a shop's keys, or its invitation, and withdraw its storefront."""
    with store.writing() as session:
        invited = session.exec(delete(Invite).where(col(Invite.name) == name)).rowcount
        if not session.exec(delete(Shop).where(col(Shop.name) == name)).rowcount and not invited:
            raise UserError(f"no shop is named {name}: `status` lists them", 404)
        if not session.exec(select(Shop).where(Shop.holds_key)).first():  # the key is lost: the next shop makes one
            network(session).fingerprint = None
            for shop in session.exec(select(Shop)):
                shop.sealed_key = None
    published.withdraw_former_members(store)


def current(session: Session, shop: Shop) -> Shop:
    """A shop's row in this transaction."""
    if row := session.get(Shop, shop.id):
        return row
    raise UserError("this shop is no longer in the network", 401)


def _unused(session: Session, token_digest: str) -> Invite:
    invitation = session.get(Invite, token_digest)
    if invitation is None:
        raise UserError("this invitation is unknown or was withdrawn: ask for a new one", 401)
    if invitation.shop is not None:
        raise UserError("this invitation has been used: ask for a new one", 410)
    if invitation.expires_at < now():
        raise UserError("this invitation has expired: ask for a new one", 410)
    return invitation


def _new_handle(session: Session, name: str) -> str:
    """The name itself the first time, then `name#2` and so on."""
    handle = next(each for each in chain([name], (f"{name}#{n}" for n in count(2))) if not session.get(Handle, each))
    session.add(Handle(handle=handle))
    session.flush()
    return handle


def _checked_node_key(text: str) -> str:
    """In one spelling, so that no two shops can register the same key."""
    try:
        key = serialization.load_pem_public_key(text.encode())
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, ec.EllipticCurvePublicKey) or not isinstance(key.curve, ec.SECP256R1):
        raise UserError("the node key must be a P-256 public key in PEM")
    return fleet.node_public_key(key).decode()
