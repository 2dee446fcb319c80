"""The behaviour method against user CF, item CF and purchases alone."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from merchant_client.blend.cases import Case
from merchant_client.data import ShopData
from merchant_client.models.lesson import Matrix
from shared.ranking.history import Action, History
from shared.ranking.scorers.behaviour import Counters, count_visits
from shared.ranking.sparse import Vector
from simulations.reports.findings import Part, Report
from simulations.reports.league import League
from simulations.research import (
    Lesson,
    Method,
    Rater,
    Score,
    Scores,
    Shops,
    evaluate,
    evaluate_ratings,
    method,
)
from simulations.research.baselines.lists import neighbours
from simulations.research.methods import Rate
from simulations.research.shops import customers_of, since
from simulations.research.splits import Trial, ask, cut_day
from simulations.studies.running import Run, Study

OURS, BOUGHT = "behaviour", "purchases only"
PAPER = {  # the averages of its Tables 9 to 11, each against a run of its own
    "RMSE / that of behaviour": {"user CF": 3.5063 / 2.6204, "item CF": 2.7715 / 2.4781, BOUGHT: 2.6706 / 2.2707}
}


def _degree(history: History, size: int) -> Vector:
    return Counters.of(history, size).preference(count_visits(history.day))


def _purchases(history: History) -> History:
    kept = history.action == Action.PURCHASE
    return History(history.product[kept], history.day[kept], history.action[kept])


def _degrees(lesson: Lesson) -> Matrix:
    """Customers by products."""
    rows = (_degree(lesson.data.history(who), lesson.size) for who in customers_of(lesson.data).tolist())
    return Matrix(sparse.vstack([Matrix((0, lesson.size)), *(Matrix(row[None]) for row in rows)]))


def _cf(by_customer: bool, lesson: Lesson) -> Score:
    """The mean degree of the nearest customers or products. To likeness, every action is the same."""
    degrees = lesson.once(_degrees)
    rows = {who: row for row, who in enumerate(customers_of(lesson.data).tolist())}
    nearest = neighbours(Matrix(degrees.sign().T if by_customer else degrees.sign()))
    guesses = Matrix(nearest @ degrees if by_customer else degrees @ nearest.T)
    return lambda query: guesses[[rows[query.customer]]].toarray()[0]


def _on_purchases(lesson: Lesson) -> Score:
    data = replace(lesson.data, events=lesson.data.events[:0], reviews=lesson.data.reviews[:0])
    score = method(OURS)(Lesson(data, seed=lesson.seed))
    return lambda query: score(replace(query, history=_purchases(query.history)))


CF: dict[str, Method] = {"user CF": partial(_cf, True), "item CF": partial(_cf, False)}
LISTS = {OURS: method(OURS), **CF, BOUGHT: _on_purchases, "best sellers": method("best-sellers"), "served": method()}
DEGREES: dict[str, Method] = {
    OURS: lambda lesson: lambda query: _degree(query.history, lesson.size),
    **CF,
    BOUGHT: lambda lesson: lambda query: _degree(_purchases(query.history), lesson.size),
    "always 0": lambda lesson: lambda _: np.zeros(lesson.size),
}


def _as_rater(fit: Method) -> Rater:
    def fitted(lesson: Lesson) -> Rate:
        score = fit(lesson)
        return lambda query, products: score(query)[products]

    return fitted


def _trial(data: ShopData, cut: float) -> Trial:
    """For customers who were there both before the cut and after it."""
    past, later = data.before(cut), since(data, cut)
    cases: dict[str, list[Case]] = {"interest": [], "purchase": []}
    degrees = [pd.DataFrame(columns=["customer", "product", "rating"], dtype=int)]
    for who in np.intersect1d(customers_of(past), customers_of(later)).tolist():
        before, after = (_degree(each.history(who), len(data.catalogue)) for each in (past, later))
        for situation, wanted in ("interest", after.nonzero()[0]), ("purchase", _purchases(later.history(who)).product):
            cases[situation] += [ask(past, who, wanted)] if len(wanted) else []
        (either,) = (before + after).nonzero()
        degrees.append(pd.DataFrame({"customer": who, "product": either, "rating": after[either]}))
    return Trial(past, cases, pd.concat(degrees))


def _measure(shops: Shops, seed: int) -> Scores:
    cut = cut_day(shops)
    split = {name: _trial(data, cut) for name, data in shops.items()}
    raters = {name: _as_rater(fit) for name, fit in DEGREES.items()}
    return evaluate(split, LISTS, seed=seed) + evaluate_ratings(split, raters, seed)


def _run(run: Run) -> Report:
    scores = run.steps({f"Lists and degrees, seed {seed}": partial(_measure, run.shops, seed) for seed in run.seeds})
    interest, purchase = (
        League(scores.where(situation=each), ["F1", "precision", "recall"]) for each in ("interest", "purchase")
    )
    errors = League(scores.where(situation="rating"), ["RMSE", "MAE"])
    later = "Ten products, against all that the customer viewed, liked, rated or bought after the cut, as in the paper."
    degree = "The degree after the cut, over the products that the customer acted well on before it or after."
    parts: list[Part] = [
        *interest.table("interest", "Lists against later interest", later, LISTS, OURS),
        *purchase.table("purchases", "Lists against later purchases", "", LISTS, OURS),
        *errors.table("degrees", "Predicting the preference degree", degree, DEGREES, OURS, PAPER),
    ]
    claims = [
        interest.beats("Its lists beat user and item CF.", OURS, *CF),
        interest.beats("Its lists beat those from purchases alone.", OURS, BOUGHT),
        errors.beats("Its errors are below those of user and item CF.", OURS, *CF),
        errors.beats("Its errors are below those from purchases alone.", OURS, BOUGHT),
        errors.beats("Its errors are below those of always saying 0.", OURS, "always 0", source="us"),
        purchase.beats("The served blend foretells purchases better.", "served", OURS, source="us"),
    ]
    notes = [
        "The latest tenth of sales lies after the cut. Lists may repeat what a customer has seen. Neighbours are "
        "implicit's 50 nearest by cosine. The behaviour method on purchases alone stands in for the paper's FPP."
    ]
    return Report("Behaviour against collaborative filtering", parts, claims, notes)


STUDY = Study(_run, needs="events", seeds=1, libraries=("implicit",))
