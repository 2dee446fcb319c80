"""The taste table: a count sketch in which each customer's slot token finds the sum of their tastes at all shops."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from shared.packing import Floats, Ints, Packed

TASTE = 64
"""The dimensions of a taste."""
MARK = 16
"""Beside each taste goes a mark of this many signs, drawn from the token. It tells a customer from a collision."""
WIDTH = TASTE + MARK
SLOTS_PER_ENTRY = 4
MAX_SLOTS = 600_000
"""A table is at most 192 MB. Past 150,000 entries, collisions begin to blur it."""
_MEAN = np.full(MARK, 1 / MARK, np.float32)


def slots_for(entries: int) -> int:
    return min(max(SLOTS_PER_ENTRY * entries, 256), MAX_SLOTS)


class TasteTable(Packed):
    """Most slots are empty, so only the others are held, sent and stored."""

    salt: bytes
    slots: int = Field(ge=2, le=MAX_SLOTS)
    filled: Ints
    """The slots that hold anything, in order."""
    rows: Floats

    def __init__(self, cells: NDArray[np.floating] | None = None, **fields: Any) -> None:
        """`cells`, a row for every slot, stands for `slots`, `filled` and `rows`."""
        if cells is not None:
            filled = np.flatnonzero(cells.any(axis=1))
            fields |= {"slots": len(cells), "filled": filled, "rows": cells[filled]}
        super().__init__(**fields)

    @model_validator(mode="after")
    def _has_slots(self) -> Self:
        in_order = self.filled.ndim == 1 and (np.diff(self.filled, prepend=-1, append=self.slots) > 0).all()
        if not in_order or self.rows.shape != (len(self.filled), WIDTH):
            raise ValueError("not the shape of a taste table")
        return self

    @classmethod
    def of(cls, tokens: Sequence[bytes], tastes: NDArray[np.floating], salt: bytes, slots: int) -> Self:
        """One shop's part: each taste and its mark added into two slots, with a sign for each."""
        places, signs, marks = _draw(tokens, salt, slots)
        filled, where = np.unique(places, return_inverse=True)
        rows = np.zeros((len(filled), WIDTH), np.float32)
        np.add.at(rows, where, np.concatenate([signs * tastes[:, None, :], marks], axis=2))
        return cls(salt=salt, slots=slots, filled=filled, rows=rows)

    @property
    def cells(self) -> Floats:
        cells = np.zeros((self.slots, WIDTH), np.float32)
        cells[self.filled] = self.rows
        return cells

    @cached_property
    def _row_of(self) -> Ints:
        """For each slot, or -1."""
        row_of = np.full(self.slots, -1, np.int32)
        row_of[self.filled] = np.arange(len(self.filled))
        return row_of

    def without(self, part: "TasteTable") -> "TasteTable":
        filled = np.union1d(self.filled, part.filled)
        rows = np.zeros((len(filled), WIDTH), np.float32)
        rows[np.searchsorted(filled, self.filled)] = self.rows
        rows[np.searchsorted(filled, part.filled)] -= part.rows
        return TasteTable(salt=self.salt, slots=self.slots, filled=filled, rows=rows)

    def read(self, tokens: Sequence[bytes]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Each token's taste, and whether the table holds one at all.

        A slot that nobody else shares holds an exact multiple of the token's mark, so what is left over measures
        the collisions in it, and the cleaner slot is trusted more.
        """
        places, signs, marks = _draw(tokens, self.salt, self.slots)
        rows, cells = self._row_of.take(places), np.zeros((*places.shape, WIDTH), np.float32)
        cells[rows >= 0] = self.rows.take(rows[rows >= 0], axis=0)
        agreement = cells[..., TASTE:] * marks
        entries = agreement @ _MEAN
        collisions = np.square(agreement - entries[..., None]) @ _MEAN
        trust = 1 / (collisions + 0.01)
        trust /= trust.sum(axis=1, keepdims=True)
        known = ((trust * entries).sum(axis=1) > 0.5) & (entries > 0.5 - np.sqrt(collisions) / 2).all(axis=1)
        return ((signs[..., 0] * trust * known[:, None])[:, None] @ cells[..., :TASTE])[:, 0], known

    def taste(self, token: bytes) -> NDArray[np.float32] | None:
        tastes, known = self.read([token])
        return tastes[0] if known[0] else None


def _draw(
    tokens: Sequence[bytes], salt: bytes, slots: int
) -> tuple[NDArray[np.intp], NDArray[np.float32], NDArray[np.float32]]:
    """For each token, a slot in each half of the table, and a sign and a mark for each."""
    digests = b"".join(hashlib.blake2s(token, key=salt, digest_size=16).digest() for token in tokens)
    numbers = np.frombuffer(digests, "<u4").reshape(-1, 2, 2)
    half = slots // 2
    places = (numbers[:, 0] % half + (0, half)).astype(np.intp)
    bits = (numbers[:, 1, :, None] >> np.arange(MARK + 1) & 1).astype(np.float32) * 2 - 1
    return places, bits[..., :1], bits[..., 1:]
