"""What a shop keeps of its cohorts from one round to the next."""

from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from merchant_client.artefacts import Stored
from merchant_client.cohorts import averaging, cohort_means
from merchant_client.models.ecf import habits
from merchant_client.models.lesson import Lesson, unit_rows
from shared.federation import steps
from shared.federation.masking import gaussian
from shared.packing import Floats, Ints
from shared.ranking.sparse import Numbers, Sparse, Vector

UNPLACED = -1
PLACED_AT_ONCE = 256


class Cohorts(Stored):
    """Customers stay in their cohort, or the means of their changing cohorts could be solved for them. The means are
    worked out once a season, or each new order would show as the difference between two nights.
    """

    file: ClassVar = "cohorts.npz"
    day: float
    tastes: Floats
    products: list[str]
    """The shop's own ids for the columns of `bought`."""
    bought: Sparse
    customers: Ints
    first_days: Ints
    """The day of each customer's first order. It changes if their number comes to stand for another history."""
    cohort: Ints
    counted: Ints
    """1 for a customer who is in their cohort's means, and 0 for one who has joined it since."""

    @property
    def purchases(self) -> csr_array:
        """Cohorts by `products`: each product's mean share of what the members buy."""
        bought = self.bought
        return csr_array((bought.values, bought.columns, bought.starts), (len(bought), bought.width))

    def continued(self, lesson: Lesson, individuals: Vector) -> Self | None:
        """The same cohorts for today's customers, or None once there are customers enough for twice as many.

        A cohort that has lost a member is dissolved: corrected for them, it would show just what they had bought.
        Its other members, like new customers, join the nearest cohort.
        """
        first_days = _first_days(lesson)
        rows = pd.Index(lesson.customers).get_indexer(pd.Index(self.customers))
        present = (rows >= 0) & (first_days[rows] == self.first_days)
        whole = np.setdiff1d(self.cohort, self.cohort[(self.counted == 1) & ~present])
        if len(individuals) >= 2 * len(whole) * steps.COHORT_SIZE:
            return None
        staying = present & np.isin(self.cohort, whole)
        cohort, counted = np.full(len(individuals), UNPLACED), np.zeros(len(individuals), int)
        cohort[rows[staying]] = np.searchsorted(whole, self.cohort[staying])
        counted[rows[staying]] = self.counted[staying]
        directions = unit_rows(self.tastes[whole])
        unplaced = np.flatnonzero(cohort == UNPLACED)
        for some in np.array_split(unplaced, 1 + len(unplaced) // PLACED_AT_ONCE):
            cohort[some] = (individuals[some] @ directions.T).argmax(axis=1)
        members = {"customers": lesson.customers, "first_days": first_days, "cohort": cohort, "counted": counted}
        means = {"tastes": self.tastes[whole], "bought": _packed(self.purchases[whole])}
        return self.model_validate(dict(self) | members | means)

    def is_stale(self, lesson: Lesson) -> bool:
        withdrawn = set(self.products) - set(lesson.data.catalogue.ids)
        return bool(withdrawn) or abs(lesson.now - self.day) >= steps.SEASON_DAYS


def cohorts_for(lesson: Lesson, individuals: Vector, earlier: Cohorts | None, noise_seed: bytes) -> Cohorts:
    continued = earlier and earlier.continued(lesson, individuals)
    if continued and not continued.is_stale(lesson):
        return continued
    cohort = continued.cohort if continued else cohort_means(individuals, steps.COHORT_SIZE)[1]
    means, shares = averaging(cohort), habits(lesson)
    tastes = means @ individuals
    return Cohorts.model_validate(
        {
            "day": lesson.now,
            "tastes": tastes + steps.TASTE_NOISE * gaussian(noise_seed, 0, tastes.size).reshape(tastes.shape),
            "products": lesson.data.catalogue.ids,
            "bought": _packed(csr_array((means @ shares) * (means.sign() @ shares.sign() >= steps.MIN_SHARERS))),
            "customers": lesson.customers,
            "first_days": _first_days(lesson),
            "cohort": cohort,
            "counted": np.ones(len(cohort), int),
        }
    )


def _packed(matrix: csr_array) -> Sparse:
    return Sparse(starts=matrix.indptr, columns=matrix.indices, values=matrix.data, width=matrix.shape[1])


def _first_days(lesson: Lesson) -> Numbers:
    _, first = np.unique(lesson.voter[lesson.known], return_index=True)
    return np.asarray(lesson.day[lesson.known][first], int)
