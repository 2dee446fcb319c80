"""BNCF with its ablations and baselines, and the composite ranking against later sales."""

from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from merchant_client.blend import cases
from merchant_client.data import NOBODY
from merchant_client.models import bncf, composite
from shared.errors import UserError
from shared.ranking.sparse import Vector
from simulations.reports.findings import Part, Report
from simulations.reports.league import League
from simulations.research import Method, Score, Scores, Shops, Split, evaluate, method, run_round
from simulations.research.baselines import lists
from simulations.research.rounds import NoNetworkError
from simulations.research.shops import customers_of, only_customers
from simulations.research.splits import Trial, cut_day, only, trial_of
from simulations.studies.running import Run, Step, Study

BRANCHES = 4
SERVED, SERVED_NCF = "served BNCF", "served NCF"
Changes = dict[str, dict[str, Any]]
BIASES: Changes = {
    "NCF": {"bias": False},
    "without Vol": {"factors": (False, True, True)},
    "without Per": {"factors": (True, False, True)},
    "without Sat": {"factors": (True, True, False)},
}
SHAPES: Changes = {
    "32-64-32": {"layers": (32, 64, 32)},
    "32-64-64-64-32": {"layers": (32, 64, 64, 64, 32)},
    "64-128-64": {"layers": (64, 128, 64)},
    "1 negative": {"negatives": 1},
    "8 negatives": {"negatives": 8},
}
PAPER = {  # Tables 6 to 9. Its NCF is a layer shallower than its BNCF
    "hit@10": {"BNCF": 0.1969, "NCF": 0.0807, "BiasedMF": 0.0198, "LightGCN": 0.1973}
    | {"without Vol": 0.1941, "without Per": 0.1941, "without Sat": 0.1983}
    | {"32-64-32": 0.0637, "32-64-64-64-32": 0.1926, "64-128-64": 0.0524, "1 negative": 0.1856, "8 negatives": 0.1967}
}
PUBLISHED = "Vol × Per × Sat, as published"
COLD_START: dict[str, Method] = {
    PUBLISHED: lambda lesson: _for_all(np.prod(composite.as_published(lesson), axis=0)),
    "Vol alone": lambda lesson: _for_all(composite.as_published(lesson).volume),
    "composite, as served": method("composite"),
    "best sellers": method("best-sellers"),
}


def _for_all(scores: Vector) -> Score:
    return lambda _: scores


def _variants(settings: bncf.Settings, changes: Changes, quick: bool) -> dict[str, Method]:
    settings = replace(settings, max_steps=10) if quick else settings
    return {
        name: method("bncf", partial(bncf.fit, settings=replace(settings, **each))) for name, each in changes.items()
    }


def _groups(quick: bool) -> dict[str, dict[str, Method]]:
    """The paper's claims are tested on its own form and settings, which take the longest."""
    return {
        "served and baselines": {
            **_variants(bncf.SERVED, {SERVED: {}, SERVED_NCF: BIASES["NCF"]}, quick),
            "BiasedMF": lists.biased_mf,
            "BPR-MF": lists.bpr,
            "LightGCN": partial(lists.light_gcn, steps=10) if quick else lists.light_gcn,
            "best sellers": method("best-sellers"),
        },
        "biases": _variants(bncf.PAPER, {"BNCF": {}, **BIASES}, quick),
        "shapes": _variants(bncf.PAPER, SHAPES, quick),
    }


def _held_out(shops: Shops, seed: int) -> Split:
    return only({name: trial_of(*cases.split(data, seed), seed) for name, data in shops.items()}, "discover")


def _models(shops: Shops, methods: dict[str, Method], seed: int) -> Scores:
    return evaluate(_held_out(shops, seed), methods, seed=seed)


def _federated(shops: Shops, fit: Method, seed: int) -> Scores:
    """One shop is dealt out among branches; several are taken as they are."""
    split = _held_out(shops, seed)
    if len(split) == 1:
        [(name, whole)] = split.items()
        parts = np.array_split(np.random.default_rng(seed).permutation(customers_of(whole.past)), BRANCHES)
        split = {
            f"{name} {number}": Trial(
                only_customers(whole.past, part), {"discover": [c for c in whole.cases["discover"] if c.who in part]}
            )
            for number, part in enumerate(parts)
        }
    scores = evaluate(split, {"local": fit, "best sellers": method("best-sellers")}, seed=seed)
    with suppress(NoNetworkError):
        scores += evaluate(split, {"federated": fit}, run_round(split, seed).networks, seed)
    return scores


def _later_sales(shops: Shops, seed: int) -> Scores:
    """Whoever came later is asked for as a stranger. Reviews without dates give no scores."""
    try:
        cut, split = cut_day(shops), {}
    except UserError:
        return Scores.joined([])
    for name, data in shops.items():
        past, later = data.before(cut), data.sales[data.sales["day"] >= cut]
        strangers = later.assign(customer=later["customer"] + customers_of(data).max(initial=0) + 1)
        split[name] = trial_of(past, strangers[later["customer"] != NOBODY], seed)
    return evaluate(only(split, "visitor"), COLD_START, seed=seed)


def _run(run: Run) -> Report:
    steps: dict[str, Step] = {}
    served = _variants(bncf.SERVED, {SERVED: {}}, run.quick)[SERVED]
    for seed in run.seeds:
        for group, methods in _groups(run.quick).items():
            steps[f"Models, {group}, seed {seed}"] = partial(_models, run.shops, methods, seed)
        steps[f"Federation, seed {seed}"] = partial(_federated, run.shops, served, seed)
    scores = run.steps(steps | {"Cold start": partial(_later_sales, run.shops, run.seeds[0])})
    models, network, cold = (
        League(scores.where(step=step), ["NDCG@10", "hit@10"]) for step in ("Models", "Federation", "Cold start")
    )
    held = "One review of each customer is held out or, where there are orders, the latest weeks. All products compete."
    rivals = ["BNCF", "NCF", "BiasedMF", "BPR-MF", "LightGCN", "best sellers", SERVED, SERVED_NCF]
    variants = ["BNCF", *BIASES, *SHAPES]
    dealt = f"Served BNCF, alone or from a round's averaged weights. One shop is dealt out among {BRANCHES} branches."
    later = "One list for all, against the latest tenth of sales. The paper's NDCG of 0.567 is against a survey."
    parts: list[Part] = [
        *models.table("baselines", "BNCF and its baselines", held, rivals, "BNCF", PAPER),
        *models.table("ablations", "Factors, depth, width and negatives", "", variants, "BNCF", PAPER),
        *network.table("federation", "Local against federated", dealt, ["local", "federated", "best sellers"], "local"),
        *cold.table("cold-start", "The composite ranking against later sales", later, COLD_START, "best sellers"),
    ]
    claims = [
        models.beats("The bias improves NCF (here, at equal depth).", "BNCF", "NCF"),
        models.beats("BNCF beats BiasedMF.", "BNCF", "BiasedMF"),
        models.beats("BNCF ranks better than LightGCN.", "BNCF", "LightGCN"),
        models.beats("Volume and satisfaction each add something.", "BNCF", "without Vol", "without Sat"),
        models.beats("Two hidden layers are best.", "BNCF", "32-64-32", "32-64-64-64-32"),
        models.beats("Four negatives beat one.", "BNCF", "1 negative"),
        models.beats("Narrow towers beat wide ones.", "32-64-32", "64-128-64"),
        models.beats("BNCF beats best sellers.", "BNCF", "best sellers", source="us"),
        models.beats("Served BNCF beats the paper's, and best sellers.", SERVED, "BNCF", "best sellers", source="us"),
        models.beats("Served BNCF ranks better than LightGCN.", SERVED, "LightGCN", source="us"),
        models.beats("The bias improves the served form.", SERVED, SERVED_NCF, source="us"),
        network.beats("Averaged weights help a shop's served BNCF.", "federated", "local", source="us"),
        cold.beats("Period and satisfaction add to volume.", PUBLISHED, "Vol alone", source="us"),
    ]
    notes = [
        "BNCF and its variants have the paper's form and settings: 32-64-64-32, BPR loss, 4 negatives and 200 epochs. "
        "Served BNCF has residual towers and a sampled softmax. The paper's NDCG exceeds its hit rate, so it is not "
        "the standard one and is not shown.",
        "BiasedMF and BPR-MF are Cornac's and LightGCN is PyTorch Geometric's, each with one fixed setting.",
    ]
    settings = {"BNCF": asdict(bncf.PAPER), SERVED: asdict(bncf.SERVED)}
    return Report("BNCF and the composite ranking", parts, claims, notes, settings)


STUDY = Study(_run, needs="reviews", seeds=1, libraries=("cornac", "torch_geometric"))
