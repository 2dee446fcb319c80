"""Joining the signals into one score for each product."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shared.catalogue import Catalogue
from shared.packing import Packed
from shared.ranking.query import Query
from shared.ranking.scorers import Prior, Scorer
from shared.ranking.scorers.base import padded
from shared.ranking.scorers.repeats import doubt
from shared.ranking.sparse import Numbers, Vector

MAX_LOG_FACTOR = 30.0


class Blend(Packed):
    """score = (sum of weight × share) × (product of factor ^ power), over signals named as in `Model.scorers`."""

    weights: dict[str, float]
    powers: dict[str, float] = {}
    agreement: dict[str, float] = {}
    """Powers for shares that also act as factors, which favours products that several signals agree on."""

    @property
    def signals(self) -> list[str]:
        return list(self.weights | self.powers | self.agreement)


def as_log_factor(shares: Vector) -> Vector:
    return np.log1p(3000 * shares) / 3


class Mixer:
    """A blend over its scorers and one catalogue, with what is the same for everyone worked out once.

    A signal whose scorer is absent is passed over.
    """

    def __init__(self, blend: Blend, scorers: Mapping[str, Scorer], catalogue: Catalogue) -> None:
        self.blend, self.size = blend, len(catalogue)
        present = {name: scorers[name] for name in blend.signals if name in scorers}
        fading = {name for name, scorer in present.items() if isinstance(scorer, Prior) and scorer.fades}
        steady = {name for name, scorer in present.items() if scorer.steady}
        steady -= fading & (blend.powers | blend.agreement).keys()
        self.signals = sorted(present, key=lambda name: name not in steady)
        self.scorers = [present[name] for name in self.signals]
        parts = blend.weights, blend.powers, blend.agreement
        terms = np.array([[part.get(name, 0) for name in self.signals] for part in parts], np.float32)
        self.weights, self.powers, self.agreement = terms[..., None]
        self.fades = np.array([name in fading for name in self.signals[: len(steady)]], bool)

        stranger = Query("customer", catalogue, 0)
        rows = [padded(scorer.score(stranger), self.size) for scorer in self.scorers[: len(steady)]]
        self.steady = np.array(rows, np.float32).reshape(len(steady), self.size)
        weights, powers, agreement = terms[:, : len(steady)]
        self._share = (weights * ~self.fades) @ self.steady
        self._fading_share = (weights * self.fades) @ self.steady
        self._log_factor = powers @ self.steady + agreement[agreement != 0] @ as_log_factor(self.steady[agreement != 0])
        self._factor = _as_factor(self._log_factor)
        self._varying = list(zip(self.scorers, *terms.tolist(), strict=True))[len(steady) :]

    def score(self, query: Query) -> "Scores":
        left = doubt(query)
        total, log_factor, varying = self._fading_share * left, self._log_factor, []
        total += self._share
        for scorer, weight, power, agreement in self._varying:
            if len(values := scorer.score(query)):
                values = padded(values.astype(np.float32, copy=False), self.size)
                if weight:
                    total += weight * values
                if power:
                    log_factor = log_factor + power * values
                if agreement:
                    log_factor = log_factor + agreement * as_log_factor(values)
            varying.append(values)
        total *= self._factor if log_factor is self._log_factor else _as_factor(log_factor)
        return Scores(total, self, varying, left)


def _as_factor(log_factor: Vector) -> Vector:
    return np.asarray(np.exp(log_factor.clip(-MAX_LOG_FACTOR, MAX_LOG_FACTOR)))


@dataclass(frozen=True)
class Scores:
    """Each product's score, and the signals that it was made from."""

    total: Vector
    mixer: Mixer
    varying: list[Vector]
    doubt: float

    def parts(self, products: Numbers) -> dict[str, Vector]:
        return dict(zip(self.mixer.signals, self.part_table(products), strict=True))

    def part_table(self, products: Numbers) -> Vector:
        """For each signal, the part of each product's score that would be lost without it.

        A factor with a negative power has none: it lifts a product for lacking what the signal stands for.
        """
        mixer = self.mixer
        values = np.zeros((len(mixer.signals), len(products)))
        values[: len(mixer.steady)] = mixer.steady.take(products, axis=1)
        if self.doubt != 1:
            values[: len(mixer.steady)][mixer.fades] *= self.doubt
        for row, signal in enumerate(self.varying, len(mixer.steady)):
            if len(signal):
                values[row] = signal[products]
        shares = values * mixer.weights
        shares /= np.maximum(shares.sum(axis=0), 1e-30)
        log_factors = values * np.maximum(mixer.powers, 0)
        if mixer.blend.agreement:
            log_factors += mixer.agreement * as_log_factor(np.maximum(values, 0))
        parts: Vector = shares + (shares - 1) * np.expm1(-np.maximum(log_factors, 0))
        return parts
