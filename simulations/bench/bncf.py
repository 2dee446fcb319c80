"""How soon the served BNCF ranks as well as the paper's ever does, on one thread and the same real orders.

The paper's loop runs all its 200 epochs. It gets the same code, with fused Adam and each tower run once for each id.
The clock stops while either is validated, and neither pays for torch's first step.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from merchant_client.metrics import ndcg
from merchant_client.models import bncf
from merchant_client.models.lesson import Lesson
from shared.ranking.scorers import Factors
from shared.ranking.sparse import best
from simulations.bench.measuring import Bench, Figure
from simulations.complete_journey import order_lines, write_shops
from simulations.research.shops import load_shops
from simulations.research.splits import by_time

SAME = 0.99
"""The goal is this part of the paper's best NDCG, so that it is not timed to a lucky epoch on a plateau."""
EPOCHS_A_CHECK = 2
STEPS = 10, 15, 20, 30, 40, 60, 80, 100, 150, 200, 300, 400


def measure(bench: Bench) -> Iterator[Figure]:
    quick = bench.scale == "quick"
    lesson, validate = _fresh_food(bench, households=60 if quick else 1000)
    bncf.fit(lesson, replace(bncf.SERVED, max_steps=1))

    curve = list(_as_it_learns(lesson, replace(bncf.PAPER, epochs=4) if quick else bncf.PAPER, validate))
    goal = SAME * max(score for _, score in curve)
    theirs = next(seconds for seconds, score in curve if score >= goal)

    def trained(settings: bncf.Settings) -> tuple[float, float]:
        start = time.perf_counter()
        model = bncf.fit(lesson, settings)
        return time.perf_counter() - start, validate(model)

    tries = (trained(replace(bncf.SERVED, epochs=steps, max_steps=steps)) for steps in STEPS)  # the rate anneals
    if ours := next((seconds for seconds, score in tries if score >= goal), None):
        work = f"BNCF, to a validation NDCG@10 of {goal:.4f}"
        yield Figure(work=work, value=ours, unit="s", peer="the paper's loop", peer_value=theirs, target=1 / 20)
    else:
        yield Figure(
            work=f"The paper's loop, to {goal:.4f}, which BNCF never reached", value=theirs, unit="s", target=0
        )

    (seconds, score), (their_seconds, their_score) = trained(bncf.SERVED), curve[-1]
    work, peer = f"BNCF, a whole training, ending at {score:.4f}", f"the paper's, ending at {their_score:.4f}"
    yield Figure(work=work, value=seconds, unit="s", peer=peer, peer_value=their_seconds)


def _fresh_food(bench: Bench, households: int) -> tuple[Lesson, Callable[[Factors], float]]:
    """The Complete Journey's fresh food. The latest tenth of it validates lists of products new to each customer."""
    lines = order_lines().query("shop == 'L2'")
    lines = lines[lines["email"].isin(lines["email"].drop_duplicates().sample(households, random_state=bench.seed))]
    folder = bench.made(f"fresh-food-{households}", lambda folder: write_shops(lines, folder))
    trial = by_time(load_shops(folder), bench.seed, visitors=False)["L2"]

    def validate(model: Factors) -> float:
        found = []
        for case in trial.cases["discover"]:
            scores = model.score(case.query)
            scores[case.query.history.product] = -1
            found.append(ndcg(best(scores, 10).tolist(), [set(order.tolist()) for order in case.orders]))
        return float(np.mean(found))

    return Lesson(trial.past, seed=bench.seed), validate


def _as_it_learns(
    lesson: Lesson, settings: bncf.Settings, validate: Callable[[Factors], float]
) -> Iterator[tuple[float, float]]:
    """The seconds of training so far, and the NDCG by then."""
    start, seconds, due = time.perf_counter(), 0.0, EPOCHS_A_CHECK
    model = bncf.Bncf(lesson, settings)
    for epochs in model.steps():
        if epochs > due - 0.01:
            seconds += time.perf_counter() - start
            yield seconds, validate(model.scorer())
            start, due = time.perf_counter(), due + EPOCHS_A_CHECK
