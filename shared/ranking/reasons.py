"""Which signal to credit for each listed product."""

import numpy as np

from shared.ranking.blend import Scores
from shared.ranking.query import Query
from shared.ranking.request import Source
from shared.ranking.scorers import Prior, Range, Scorer
from shared.ranking.sparse import Numbers, Vector

Reason = tuple[Source, str]


def _telling(scorer: Scorer) -> float:
    """The part of a score from which this signal is credited before plain popularity.

    Most products are well reviewed, so even the best is only a little above the shop's mean.
    """
    if scorer.source == "reviews":
        return 0.005
    return np.inf if isinstance(scorer, Prior | Range) else 0.05


class Explainer:
    """Credits the signal without which each product would lose the most. Signals with one reason count as one."""

    def __init__(self, scorers: list[Scorer]) -> None:
        self._scorers = scorers
        self._alike: Vector = np.array([[other.reason == each.reason for other in scorers] for each in scorers], float)
        self._telling = np.array([[_telling(scorer)] for scorer in scorers])

    def explain(self, query: Query, scores: Scores, page: Numbers) -> list[Reason]:
        if not len(page):
            return []
        parts = scores.part_table(page)
        together = self._alike @ parts
        credited = ((together + parts / 1000 + 10 * (together >= self._telling)) * (parts > 0)).argmax(axis=0)
        signals = credited.tolist()
        reasons = {each: iter(self._scorers[each].reasons(query, page[credited == each])) for each in set(signals)}
        return [(self._scorers[signal].source, next(reasons[signal])) for signal in signals]
