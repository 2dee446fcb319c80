"""Scores that are the same for everyone."""

from typing import ClassVar, Literal

import numpy as np

from shared.packing import Floats
from shared.ranking.query import Query
from shared.ranking.scorers.base import Scorer
from shared.ranking.scorers.repeats import doubt
from shared.ranking.sparse import Vector


class Prior(Scorer):
    type: Literal["prior"] = "prior"
    values: Floats
    fades: bool = False
    """Counts for less, the more is known about the customer."""
    steady: ClassVar = True
    personal: ClassVar = False

    def score(self, query: Query) -> Vector:
        return self.values * doubt(query) if self.fades else self.values


class Range(Scorer):
    """An equal share for every product in the catalogue, so that one that never sold has a place too."""

    type: Literal["range"] = "range"
    steady: ClassVar = True
    personal: ClassVar = False

    def score(self, query: Query) -> Vector:
        size = len(query.catalogue)
        return np.full(size, 1 / (size or 1))
