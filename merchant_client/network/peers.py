"""Other shops: their pinned identity keys, and passing the network key between them unread by the coordinator."""

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from merchant_client.network.membership import Keys
from merchant_client.store import Store
from merchant_client.store.sql import scalar
from shared.membership import Newcomer, PublicKeys, vouching

SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
CONTEXT = b"highstreet network key"


def pin(store: Store, shop: str, identity_key: bytes) -> bool:
    """Whether this is the first key that was seen for the shop.

    A large network brings new neighbours in every sum, so a pin does not wait for the disk. It gets there with the
    ledger's next entry, before anything that relies on it leaves the shop.
    """
    pinned = "SELECT identity_key FROM peer_key WHERE shop = ?"
    with store.glancing as db:
        known = scalar(db, pinned, shop)
    if known is None:
        with store.reading() as db:
            db.rollback()  # the setting cannot change within a transaction
            db.execute("PRAGMA synchronous = NORMAL")
            try:
                db.execute("INSERT OR IGNORE INTO peer_key (shop, identity_key) VALUES (?, ?)", (shop, identity_key))
            finally:
                db.execute("PRAGMA synchronous = FULL")
            known = scalar(db, pinned, shop)
    return bool(known == identity_key)


def public_keys(keys: Keys) -> PublicKeys:
    identity = Ed25519PrivateKey.from_private_bytes(keys.identity)
    sealing = X25519PrivateKey.from_private_bytes(keys.sealing).public_key().public_bytes_raw()
    signature = identity.sign(vouching(sealing))
    return PublicKeys(identity=identity.public_key().public_bytes_raw(), sealing=sealing, signature=signature)


def seal(store: Store, network_key: bytes, newcomer: Newcomer) -> bytes | None:
    """The network key sealed to a newcomer (RFC 9180), or None if its pinned identity does not vouch for its keys."""
    keys = newcomer.keys
    try:
        Ed25519PublicKey.from_public_bytes(keys.identity).verify(keys.signature, vouching(keys.sealing))
        sealed = SUITE.encrypt(network_key, X25519PublicKey.from_public_bytes(keys.sealing), CONTEXT)
    except (InvalidSignature, ValueError):
        return None
    return sealed if pin(store, newcomer.name, keys.identity) else None


def unseal(keys: Keys, sealed: bytes) -> bytes | None:
    try:
        return SUITE.decrypt(sealed, X25519PrivateKey.from_private_bytes(keys.sealing), CONTEXT)
    except InvalidTag:
        return None
