"""What training leaves in the shop's folder. Reading it needs NumPy alone."""

from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar, Self

from shared.federation.commons import Commons
from shared.federation.taste_table import TasteTable
from shared.packing import Packed
from shared.ranking.model import Model
from shared.ranking.request import Kind
from shared.ranking.shortlists import Shortlists


class Stored(Packed):
    file: ClassVar[str]

    @classmethod
    def find(cls, home: Path) -> Self | None:
        try:
            return cls.load(home / cls.file)
        except FileNotFoundError:
            return None

    def keep(self, home: Path) -> None:
        self.save(home / self.file)


class RoundResults(Stored):
    """What the latest round that this shop finished gave it."""

    file: ClassVar = "round.npz"
    round: int
    commons: Commons
    elsewhere: TasteTable | None
    """The taste table without this shop's own part."""


class PairSums(Stored):
    """For each sum of pairs that this shop has entered, the day up to which its orders were in it."""

    file: ClassVar = "pair-sums.npz"
    until: list[float] = []


class Ahead(Packed):
    """Lists worked out ahead: by customer or, for `similar`, by product."""

    lists: dict[Kind, Shortlists]
    fingerprint: str
    """The recommender's."""
    stamp: int
    """What the store marks a customer with until they change."""


class ShopModel(Stored):
    """It carries its own taste table, so that a read-out never meets another round's."""

    file: ClassVar = "model.npz"
    model: Model
    elsewhere: TasteTable | None
    round: int | None
    revision: int
    """The store's revision that it was trained on."""
    timestamp: float
    ahead: Ahead | None = None

    @property
    def trained_at(self) -> datetime:
        return datetime.fromtimestamp(self.timestamp, UTC)
