"""Whether a named person is a customer of another shop, and what they bought there."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from merchant_client.contribution import Contribution
from merchant_client.models.lesson import Lesson
from shared.federation import steps
from shared.federation.taste_table import TASTE
from shared.ranking.sparse import Vector
from simulations.audit import rules
from simulations.audit.figures import Figure, told_apart
from simulations.audit.networks import START, Observed, Watched
from simulations.audit.nights import (
    Night,
    bought,
    by_person,
    customers,
    from_readout,
    replay,
    taste_decoder,
    unprotected,
)

CUSTOMER = "Is a named person a customer of another shop? (AUC)"
BOUGHT = "Which of two customers bought a product? (AUC)"
BOUGHT_IN_COHORT = "Which of two customers in one cohort bought it? (AUC)"


def membership(network: Observed) -> Iterator[Figure]:
    """For the coordinator, the control is to hand it the network's key."""
    truth = np.isin(np.arange(len(network.people)), np.concatenate([customers(shop) for shop in network.shops]))
    keyed, keyless = (
        told_apart(1.0 * network.table.read(tokens)[1], truth) for tokens in (network.tokens, network.keyless_tokens)
    )
    guess, raw = told_apart(np.zeros(len(truth)), truth), told_apart(1.0 * truth, truth)
    yield Figure(CUSTOMER, "Member: taste table", network.name, len(truth), guess, keyed, keyed, raw)
    yield Figure(CUSTOMER, "Coordinator: taste table", network.name, len(truth), guess, keyless, keyed, guess)


def weights(shop: Watched, seed: int) -> Figure:
    """For a watcher who knows the person's whole history already, and gets this shop's vectors alone."""
    ours, theirs = (Lesson(data.before(START - steps.HELD_BACK_DAYS)) for data in (shop.data, shop.public))
    histories = np.vstack([each.by_customer(np.ones(len(each.product))).toarray() > 0 for each in (ours, theirs)])
    truth, sizes = np.arange(len(histories)) < len(ours.customers), histories.sum(axis=1)
    like_sized = np.log2(sizes).astype(int)
    request = steps.Shard(number=1, products=[], tokens=shop.data.catalogue.keys, weights={})

    def best_of(*clues: Vector) -> float:
        return max(told_apart(sign * clue, truth, like_sized) for clue in clues for sign in (1, -1))

    def found(applied: rules.Rules) -> float:
        with applied:
            rows = Contribution(shop.data.before(START), seed).shard(request)["pp2vec"]
        inputs, outputs, voted = histories @ rows[:, :TASTE], histories @ rows[:, TASTE:-1], rows[:, -1]
        return best_of((inputs * outputs).sum(axis=1) / sizes**2, histories @ voted / sizes)

    guess = best_of(histories @ np.log1p(shop.popularity) / sizes)
    default, control, raw = found(rules.default()), found(rules.without_any()), told_apart(1.0 * truth, truth)
    return Figure(CUSTOMER, "Either: averaged weights", shop.name, len(truth), guess, default, control, raw)


def purchases(shop: Watched, seed: int) -> Iterator[Figure]:
    decoder = taste_decoder(shop)
    sources: dict[str, Callable[[Night], Vector]] = {
        "Member: taste table": lambda night: decoder @ night.tastes.T,
        "Either: cohorts' purchases": lambda night: by_person(night.moments, night.tastes),
        "Coordinator: read-out": lambda night: from_readout(shop, *night.published()),
    }
    [first], exposed = replay(shop, [0], seed), unprotected(shop, seed)
    truth = bought(first.contribution.lesson.data, customers(shop))
    for source, read in sources.items():
        with rules.without_any():
            control = read(next(replay(exposed, [0], seed))).T
        if control.any():
            guess = np.broadcast_to(shop.popularity, truth.shape)
            scores = (told_apart(each, truth) for each in (guess, read(first).T, control, 1.0 * truth))
            yield Figure(BOUGHT, source, shop.name, len(truth), *scores)


def beyond_cohorts(shop: Watched, nights: Sequence[int], seed: int) -> Figure:
    """A member solves for individuals from all that it has read. The control has exact cohorts, formed each night."""
    decoder = taste_decoder(shop)

    def found(applied: rules.Rules) -> list[Vector]:
        with applied:
            tables = [night.tastes for night in replay(shop, nights, seed)]
        return [(solved(tables, penalty) @ decoder.T).round(4) for penalty in (0.03, 0.3, 3)]

    [first] = replay(shop, nights[:1], seed)
    truth, cohort = bought(first.contribution.lesson.data, customers(shop)), first.cohorts.cohort
    guess = np.broadcast_to(shop.popularity, truth.shape)
    attempts = [guess], found(rules.default()), found(rules.without_seasons()), [1.0 * truth]
    scores = (max(told_apart(each, truth, cohort) for each in attempt) for attempt in attempts)
    return Figure(BOUGHT_IN_COHORT, "Member: a series of taste tables", shop.name, len(truth), *scores)


def solved(tables: Sequence[Vector], penalty: float) -> Vector:
    """The individual tastes whose means best explain each table, in which equal tastes give the cohorts away."""
    means, total = penalty * np.eye(len(tables[0])), np.zeros(tables[0].shape)
    for number, tastes in enumerate(tables):
        if not number or not np.allclose(tastes, tables[number - 1], atol=0.01):
            together = cdist(tastes, tastes) < 0.03
            averaging = together / together.sum(axis=1, keepdims=True)
            means += averaging
            total += averaging @ tastes
    return np.asarray(np.linalg.solve(means, total))
