"""A shop's products, and what makes a product the same in two shops."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from shared.names import NameIndex, words
from shared.packing import Packed


def gtin(barcode: str) -> str | None:
    """The 14-digit form of a barcode, or None if it is no GTIN or means something only inside one shop.

    >>> gtin("036000291452"), gtin("036000291453")
    ('00036000291452', None)
    """
    digits = re.sub(r"[\s'-]", "", barcode)
    if not re.fullmatch(r"[0-9]{8}|[0-9]{11,14}", digits):  # a spreadsheet drops a UPC's leading zero
        return None
    digits = digits.zfill(14)
    restricted = re.match(r"0(2|02|04|000000)", digits)  # GS1's prefixes for in-store numbers
    checksum = sum(int(digit) * (1 if place % 2 else 3) for place, digit in enumerate(digits))
    return None if restricted or checksum % 10 else digits


class Product(Packed):
    id: str
    name: str = ""
    category: str = ""
    barcode: str = ""
    price: float | None = None
    url: str = ""
    image_url: str = ""
    parent_id: str = ""
    available: bool = True
    private: bool = False
    listed: bool = True
    """The merchant put it in the catalogue; otherwise it is known only from an order, a review or an event."""

    @property
    def key(self) -> str:
        """What other shops know this product by: its barcode, else its name. Empty if it has neither."""
        if number := gtin(self.barcode):
            return f"gtin:{number}"
        return f"name:{name}" if (name := " ".join(words(self.name))) else ""


class Catalogue(Packed):
    """Products by number. Every array over products, in data and in models, is in this order.

    In a shop's store a number is never reused or moved, so a model stays valid while the catalogue grows.
    """

    products: list[Product] = []

    def __len__(self) -> int:
        return len(self.products)

    def __contains__(self, id_: str) -> bool:
        return id_ in self._numbers

    def following(self, earlier: "Catalogue") -> "Catalogue":
        """This one, with its index of names ready if the earlier one's was in use, since it is slow to build."""
        if "names" in vars(earlier):
            vars(self)["names"] = earlier.names if self._descriptions() == earlier._descriptions() else self.names
        return self

    def _descriptions(self) -> list[tuple[str, str]]:
        return [(product.name, product.category) for product in self.products]

    def numbers(self, ids: Iterable[str]) -> NDArray[np.intp]:
        """The numbers of those of `ids` that are in the catalogue."""
        return np.array([self._numbers[id_] for id_ in ids if id_ in self._numbers], np.intp)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {product.id: number for number, product in enumerate(self.products)}

    @cached_property
    def ids(self) -> list[str]:
        return [product.id for product in self.products]

    @cached_property
    def labels(self) -> list[str]:
        """What a list calls each product."""
        return [product.name or product.id for product in self.products]

    def only(self, numbers: Iterable[int]) -> "Catalogue":
        return Catalogue(products=[self.products[number] for number in numbers])

    @cached_property
    def names(self) -> NameIndex:
        return NameIndex([product.name for product in self.products], [product.category for product in self.products])

    def positions_in(self, keys: Iterable[str]) -> NDArray[np.int32]:
        """Where each product's key is among `keys`, or -1."""
        positions = {key: position for position, key in enumerate(keys) if key}
        return np.array([positions.get(key, -1) for key in self.keys], np.int32)

    @cached_property
    def keys(self) -> list[str]:
        return [product.key for product in self.products]
