"""The messages of a masked sum: open → offer, upload → chunk, reveal → seeds."""

import hashlib
import json
from typing import Annotated, ClassVar, Self

import numpy as np
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PublicKey
from pydantic import Field

from shared.federation.protocol import MIN_SHOPS, Request
from shared.packing import Packed, UnreadableError, Words

MAX_SHOPS = 10_000

Hex32 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]  # text packs much faster than many small `bytes`
Shops = Annotated[list[str], Field(max_length=MAX_SHOPS)]


class Open(Request):
    """Asks a shop to work out its contribution to the packed `request`. A restart has the next `attempt`."""

    step: ClassVar[str] = "sum.open"

    sum_id: Hex32
    attempt: int
    request_step: str
    request: bytes
    rehearsal: bool = False
    """Mask zeros in the request's layout, and leave the real sum open. It shows whether the masking works."""

    def subject(self) -> bytes:
        """A digest of what is being summed, the same in each attempt."""
        heading = json.dumps([self.sum_id, self.request_step, self.rehearsal])
        return hashlib.sha256(heading.encode() + self.request).digest()

    def context(self) -> bytes:
        """A digest of this attempt, to which keys and masks are bound."""
        return hashlib.sha256(self.subject() + str(self.attempt).encode()).digest()


class SignedKey(Packed):
    """A shop's X25519 key for one attempt, signed by its lasting identity key."""

    key: Hex32
    identity: Hex32
    signature: str

    @classmethod
    def sign(cls, key: X25519PublicKey, identity: Ed25519PrivateKey, shop: str, context: bytes) -> Self:
        public = key.public_bytes_raw().hex()
        signature = identity.sign(_statement(public, shop, context))
        return cls(key=public, identity=identity.public_key().public_bytes_raw().hex(), signature=signature.hex())

    def is_signed(self, shop: str, context: bytes) -> bool:
        try:
            identity = Ed25519PublicKey.from_public_bytes(bytes.fromhex(self.identity))
            identity.verify(bytes.fromhex(self.signature), _statement(self.key, shop, context))
        except (InvalidSignature, ValueError):
            return False
        return True

    def public_key(self) -> X25519PublicKey:
        return X25519PublicKey.from_public_bytes(bytes.fromhex(self.key))


def _statement(key: str, shop: str, context: bytes) -> bytes:
    return json.dumps(["highstreet masked sum key", context.hex(), shop, key]).encode()


class Offer(Packed):
    """A shop's key, or None if it abstains, and the fewest shops that it will be summed among."""

    key: SignedKey | None
    floor: int = Field(ge=MIN_SHOPS)


class Peers(Packed):
    """All the contributors, and the keys of one shop's neighbours."""

    shops: Shops
    keys: dict[str, SignedKey]


class Upload(Request):
    """Asks for one masked chunk. The request for the first names the shop's peers."""

    step: ClassVar[str] = "sum.upload"

    context: Hex32
    chunk: int
    peers: Peers | None = None


class Chunk(Packed):
    """Masked values, followed by their masked check cells. They are most of a round's bytes, and so travel bare."""

    words: Words

    def pack(self) -> bytes:
        return self.words.astype("<u4", copy=False).tobytes()

    @classmethod
    def unpack(cls, content: bytes, name: str = "the message") -> Self:
        if len(content) % 4:
            raise UnreadableError(f"{name} is damaged, or is no {cls.__name__}")
        return cls(words=np.frombuffer(content, "<u4"))


class Reveal(Request):
    """Lists the shops whose uploads arrived whole, and asks each of them for its seeds."""

    step: ClassVar[str] = "sum.reveal"

    context: Hex32
    arrived: Shops


class Seeds(Packed):
    """The seed of a shop's own mask, and those that it shared with neighbours that did not arrive."""

    own: Hex32
    shared: dict[str, Hex32]
