"""The most probable blend, given a prior one and what customers then bought."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from merchant_client.blend.cases import Case
from shared.ranking.blend import Blend, as_log_factor
from shared.ranking.query import Query
from shared.ranking.rules import ruled_out
from shared.ranking.scorers import AnyScorer
from shared.ranking.scorers.base import padded
from shared.ranking.sparse import Vector, best

CANDIDATES = 150
CONTENDERS = 40
WEIGHT_DOUBT, CHALLENGER_DOUBT, POWER_DOUBT = 0.5, 2.0, 0.35
"""The prior's scales: of the log of a weight, of the log of a challenger's, and of a power."""
TAILS = 3
"""The prior is Student's t with these degrees of freedom: it holds against weak evidence and yields to strong."""
EARNED = 2.0
"""A challenger is kept if the fit is this much worse without it, in log likelihood."""

Signals = NDArray[np.float32]


@dataclass(frozen=True)
class Evidence:
    """For each case and each of its candidate products: whether it was bought, and a layer for each share and each log
    factor.
    """

    shares: Signals
    factors: Signals
    gains: Signals

    @classmethod
    def joined(cls, parts: "list[Evidence]") -> "Evidence":
        return cls(*(np.concatenate([vars(part)[field] for part in parts], axis=-2) for field in vars(parts[0])))

    def leading(self, scores: Vector, count: int) -> "Evidence":
        """The best candidates of each case, where any of them was bought: another case says nothing of a blend."""
        places = np.argsort(-scores, axis=1, kind="stable")[:, :count]
        places += np.arange(len(places))[:, None] * scores.shape[1]
        places = places[self.gains.take(places).any(axis=1)]
        shares, factors = (
            layers.reshape(len(layers), self.gains.size).take(places, axis=1) for layers in (self.shares, self.factors)
        )
        return Evidence(shares, factors, self.gains.take(places))


def scores_of(scorers: Mapping[str, AnyScorer], query: Query) -> dict[str, Vector]:
    return {name: padded(scorer.score(query), len(query.catalogue)) for name, scorer in scorers.items()}


class Fitting:
    """A point is the logs of the weights, then the powers of the factors, then those of the agreeing shares."""

    def __init__(self, prior: Blend, challengers: Blend | None = None) -> None:
        self._prior, challengers = prior, challengers or Blend(weights={})
        self._terms = [
            (part, name, value)
            for part in Blend.model_fields
            for name, value in (getattr(challengers, part) | getattr(prior, part)).items()
        ]
        self._weight = np.array([part == "weights" for part, _, _ in self._terms])
        self._agreeing = np.array([part == "agreement" for part, _, _ in self._terms])
        self._challenger = np.array([name not in getattr(prior, part) for part, name, _ in self._terms])
        self._start = np.array([np.log(value) if part == "weights" else value for part, _, value in self._terms])
        self._doubts = np.where(self._weight, np.where(self._challenger, CHALLENGER_DOUBT, WEIGHT_DOUBT), POWER_DOUBT)
        self.signals = list(dict.fromkeys(name for _, name, _ in self._terms))

    def observe(self, scores: Mapping[str, Vector], case: Case) -> Evidence:
        """`scores` has each signal's answer to the case, for those that the shop has."""
        barred, size = ruled_out(case.query), len(case.query.catalogue)
        gains, promise = np.zeros(size, np.float32), np.zeros(size)
        for products in case.orders:
            gains[products] += 1 / np.sqrt(len(products)) / len(case.orders)
        for part, name, weight in self._terms:
            if part == "weights" and name in scores:
                promise += np.float64(weight + 0.1) * scores[name]
        promise[barred] = gains[barred] = 0
        chosen = best(promise, CANDIDATES)
        values = np.zeros((len(self._terms), 1, len(chosen)), np.float32)
        for row, (_, name, _) in zip(values, self._terms, strict=True):
            if name in scores:
                row[0] = scores[name][chosen]
        values[..., np.isin(chosen, barred)] = 0
        values[self._agreeing] = as_log_factor(values[self._agreeing])
        return Evidence(values[self._weight], values[~self._weight], gains[None, chosen])

    def fit(self, observed: Iterable[Evidence]) -> Blend:
        """Fit on all candidates, and again on the few that then contend for the top of a list."""
        parts = [part for part in observed if part.gains.any()]
        if not parts:
            return self._prior
        evidence = Evidence.joined(parts)
        kept = np.ones(len(self._terms), bool)
        point = self._minimise(evidence, self._start, kept)
        evidence = evidence.leading(self._log_chances(evidence, point)[0], CONTENDERS)
        point = self._minimise(evidence, point, kept)
        if self._challenger.any():
            absent, loss = np.where(self._weight, -30, 0), self._misfit(evidence, point)[0]
            for term in np.flatnonzero(self._challenger):
                without = np.where(np.arange(len(point)) == term, absent, point)
                kept[term] = self._misfit(evidence, without)[0] >= loss + EARNED
            point = self._minimise(evidence, np.where(kept, point, absent), kept)
        blend: dict[str, dict[str, float]] = {part: {} for part in Blend.model_fields}
        for (part, name, _), value, keep in zip(
            self._terms, np.where(self._weight, np.exp(point), point), kept, strict=True
        ):
            if keep:
                blend[part][name] = value
        return Blend(**blend)

    def _log_chances(self, evidence: Evidence, point: Vector) -> tuple[Signals, Signals]:
        """The log of each candidate's chance of being bought, and the weighted sum of its shares."""
        point = point.astype(np.float32)
        mixed = np.tensordot(np.exp(point[self._weight]), evidence.shares, 1) + np.float32(1e-12)
        scores = np.log(mixed) + np.tensordot(point[~self._weight], evidence.factors, 1)
        scores -= scores.max(axis=1, keepdims=True)
        scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
        return scores, mixed

    def _misfit(self, evidence: Evidence, point: Vector) -> tuple[float, Vector]:
        """The negative log likelihood of what was bought, and its slope."""
        chances, mixed = self._log_chances(evidence, point)
        excess = np.exp(chances) * evidence.gains.sum(axis=1, keepdims=True) - evidence.gains
        by_weight = np.tensordot(evidence.shares, excess / mixed, 2) * np.exp(point[self._weight])
        slope = np.concatenate([by_weight, np.tensordot(evidence.factors, excess, 2)])
        return -(evidence.gains * chances).sum(dtype=float), slope

    def _minimise(self, evidence: Evidence, point: Vector, free: NDArray[np.bool_]) -> Vector:
        def loss(point: Vector) -> tuple[float, Vector]:
            misfit, slope = self._misfit(evidence, point)
            moved = (point - self._start) / self._doubts * free
            misfit += (TAILS + 1) / 2 * np.log1p(moved**2 / TAILS).sum()
            return misfit, slope + (TAILS + 1) * moved / (TAILS + moved**2) / self._doubts

        bounds = optimize.Bounds(np.where(free, self._start - 8, point), np.where(free, self._start + 8, point))
        return optimize.minimize(loss, point, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60}).x
