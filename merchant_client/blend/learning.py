"""Learning a shop's blends: fit every signal on the days before the latest, and see which foretold those."""

from collections import defaultdict

import numpy as np
import pandas as pd

from merchant_client.blend.cases import Case, Cases, split
from merchant_client.blend.fitting import Evidence, Fitting, scores_of
from merchant_client.blend.priors import CHALLENGERS, PRIORS, for_shop
from merchant_client.data import ShopData
from merchant_client.models import fit_signals
from merchant_client.models.lesson import Lesson, Network
from shared.ranking.blend import Blend
from shared.ranking.query import Situation
from shared.ranking.sparse import Numbers

FEWEST_CASES = 30
CASES_FOR_CHALLENGERS = 150
VISITOR_FOLDS = 5


def learn_blends(data: ShopData, network: Network, seed: int) -> dict[Situation, Blend]:
    past, later = split(data, seed)
    blends = for_shop(data.sales["customer"].nunique())
    if len(later) < FEWEST_CASES or not len(past.sales):
        return blends
    for_visitors = _for_visitors(past, later, network, seed)  # first, so that its copies never lie beside the signals
    return blends | _moved(blends, past, later, network, seed) | {"visitor": for_visitors}


def _moved(
    priors: dict[Situation, Blend], past: ShopData, later: pd.DataFrame, network: Network, seed: int
) -> dict[Situation, Blend]:
    """The blends of the situations that came up often enough."""
    cases = Cases(past, later, network, seed).by_situation()
    fittings: dict[Situation, Fitting] = {}
    for situation, asked in cases.items():
        independent = len({case.who for case in asked})
        if situation != "visitor" and independent >= FEWEST_CASES:
            challengers = CHALLENGERS[situation] if independent >= CASES_FOR_CHALLENGERS else None
            fittings[situation] = Fitting(priors[situation], challengers)

    questions: dict[object, list[Case]] = defaultdict(list)
    for case in (case for situation in fittings for case in cases[situation]):
        # A customer's two lists differ in their blends and rules, but each signal has one answer for both.
        questions[("basket", id(case)) if case.query.customer is None else case.who].append(case)
    lesson, observed = Lesson(past, network, seed), defaultdict(list)
    for alike in questions.values():
        signals = (name for case in alike for name in fittings[case.situation].signals)
        scores = scores_of(fit_signals(lesson, signals), alike[0].query)
        for case in alike:
            observed[case.situation].append(fittings[case.situation].observe(scores, case))
    return {situation: fitting.fit(observed[situation]) for situation, fitting in fittings.items()}


def _for_visitors(past: ShopData, later: pd.DataFrame, network: Network, seed: int) -> Blend:
    """Few visitors come in two weeks, so each fifth of the customers in turn is forgotten and asked for as such."""
    customers = np.unique(later["customer"][later["customer"] >= 0])
    if len(customers) < FEWEST_CASES or not network.tastes:
        return PRIORS["visitor"]
    fitting, no_histories = Fitting(PRIORS["visitor"]), past.before(-np.inf)

    def observe(forgotten: Numbers) -> list[Evidence]:
        scorers = fit_signals(Lesson(past.without_customers(forgotten.tolist()), network, seed), fitting.signals)
        cases = Cases(no_histories, later[later["customer"].isin(forgotten)], network, seed)
        return [fitting.observe(scores_of(scorers, case.query), case) for case in cases.of_customers()]

    return fitting.fit(each for fold in range(VISITOR_FOLDS) for each in observe(customers[fold::VISITOR_FOLDS]))
