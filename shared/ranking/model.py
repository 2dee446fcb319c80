"""A trained model: scorers, and for each situation the blend that joins them."""

from collections.abc import Mapping
from functools import cached_property

from shared.catalogue import Catalogue
from shared.packing import Packed
from shared.ranking.blend import Blend, Mixer, Scores
from shared.ranking.query import Query, Situation
from shared.ranking.scorers import AnyScorer


class Model(Packed):
    scorers: dict[str, AnyScorer]
    blends: dict[Situation, Blend]
    now: float
    """The day of the latest order that it was trained on."""
    pace: float = 1.0

    def with_scorers(self, scorers: Mapping[str, AnyScorer]) -> "Model":
        return Model.model_construct(scorers=dict(scorers), blends=self.blends, now=self.now, pace=self.pace)

    def score(self, query: Query, blend: Blend | None = None) -> Scores:
        return self.mixer(blend or self.blends[query.situation], query.catalogue).score(query)

    def mixer(self, blend: Blend, catalogue: Catalogue) -> Mixer:
        found = self._mixers.get(id(blend))  # a mixer holds its blend, so the id is not used again
        if found is None or found.size != len(catalogue):
            found = self._mixers[id(blend)] = Mixer(blend, self.scorers, catalogue)
        return found

    @cached_property
    def _mixers(self) -> dict[int, Mixer]:
        return {}
