"""Products that resemble each other in name and category. Needs no sales, so it knows a product from its first day."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shared.ranking.sparse import best

NEAREST = 64


def words(name: str) -> list[str]:
    """The words of a name, without case, accents or punctuation.

    >>> words("Crème Brûlée, 2.5oz")
    ['creme', 'brulee', '2.5oz']
    """
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    return re.findall(r"(?:\d[.,](?=\d)|[^\s!-/:-@\[-`{-~\u2000-\u206f\u3000-\u3003])+", plain)


def _terms(name: str, category: str) -> list[str]:
    """Words, the category as a whole, and character pairs for the scripts that put no spaces between words."""
    terms = words(name)
    terms += re.findall("(?=([\u0e00-\u0e7f\u3040-\u9fff]{2}))", name)
    return list(dict.fromkeys([*terms, f"in {category.casefold()}"] if category else terms))


class NameIndex:
    """Cosines between the TF-IDF vectors of products. Each product's nearest are worked out when first asked for."""

    def __init__(self, names: Sequence[str], categories: Sequence[str]) -> None:
        self._size = len(names)
        self._terms = [_terms(*pair) for pair in zip(names, categories, strict=True)]
        holders: dict[str, list[int]] = {}
        for product, terms in enumerate(self._terms):
            for term in terms:
                holders.setdefault(term, []).append(product)
        self._holders = {term: np.array(products) for term, products in holders.items()}
        self._weights = {term: math.log((self._size + 1) / len(products)) ** 2 for term, products in holders.items()}
        self._norms = np.sqrt(
            [sum(self._weights[term] for term in terms) or 1 for terms in self._terms], dtype=np.float32
        )
        shape = self._size, min(NEAREST, self._size)
        self._nearest, self._cosines = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        self._known = np.zeros(self._size, bool)

    def likeness(self, product: int) -> NDArray[np.float32]:
        """The cosine of every product with this one."""
        overlap = np.zeros(self._size, np.float32)
        for term in self._terms[product]:
            np.add.at(overlap, self._holders[term], np.float32(self._weights[term] / self._norms[product]))
        overlap /= self._norms
        return overlap

    def nearest(self, products: NDArray[np.integer]) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """For each product, a row of the others most like it, and their cosines."""
        count = self._nearest.shape[1]
        for product in products[~self._known[products]]:
            cosines = self.likeness(product)
            cosines[product] = 0
            self._nearest[product] = nearest = best(cosines, count)
            self._cosines[product] = cosines[nearest]
            self._known[product] = True
        return self._nearest.take(products, axis=0), self._cosines.take(products, axis=0)
