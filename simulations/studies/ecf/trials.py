"""The ECF study's measurements."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from merchant_client.data import ShopData
from simulations.research import Scores, Shops, Split, Synthetic, evaluate, load_shops, method, run_round
from simulations.research.rounds import NoNetworkError
from simulations.research.shops import customers_of, only_customers, since
from simulations.research.splits import Trial, ask, by_time, cut_day, last_product, only, pasts, trial_of
from simulations.studies.ecf.pooled import Pooled

VARIANTS = "user", "item", "hybrid"
SINGLE, POOLED, FEDERATED = "single hybrid", "pooled hybrid", "federated hybrid"
BEST_SELLERS, ECF, ECF_ALONE, COORDINATOR = "best sellers", "ecf", "ecf alone", "coordinator"
SERVED, SERVED_ALONE = "served", "served alone"
OWN_RANGE, SAME_RANGE = "other shops sell other products", "three shops sell the same products"
SIZES, WEEKS = (30, 100, 300), (2, 6, 18)


def paper_protocol(shops: Shops, seed: int) -> Scores:
    """Tables 2 and 3."""
    split = last_product(shops, seed)
    pooled, federated = Pooled(pasts(split), seed), {FEDERATED: method("ecf-hybrid"), ECF: method("ecf")}
    scores = evaluate(split, {SINGLE: method("ecf-hybrid"), BEST_SELLERS: method("best-sellers")}, seed=seed)
    scores += evaluate(split, federated, run_round(split, seed).networks, seed) + _pooled(split, pooled, seed)
    variants = {name: pooled.variant(name) for name in VARIANTS} | {"pooled best sellers": method("best-sellers")}
    return scores + evaluate(_as_one(shops, split, pooled.data), variants, seed=seed)


def time_split(shops: Shops, seed: int, served: bool) -> Scores:
    split = by_time(shops, seed)
    round_, customers = run_round(split, seed), only(split, "visitor", "returning")
    alone = {BEST_SELLERS: method("best-sellers"), SINGLE: method("ecf-hybrid"), ECF_ALONE: method("ecf")}
    scores = evaluate(customers, alone, seed=seed) + _pooled(customers, Pooled(pasts(split), seed), seed)
    scores += evaluate(customers, {ECF: method("ecf")}, round_.networks, seed)
    for shop, trial in only(split, "visitor").items():
        scores += evaluate({shop: trial}, {COORDINATOR: round_.coordinator(shop)}, seed=seed)
    if served:
        scores += evaluate(customers, {SERVED: method()}, round_.networks, seed)
        scores += evaluate(customers, {SERVED_ALONE: method()}, seed=seed)
    return scores


def growth(shops: Shops, name: str, seed: int, quick: bool) -> Scores:
    """A newcomer, made of two fifths of that shop's customers, with fewer of them or fewer weeks behind it.

    It only receives, so one round serves all its sizes and ages and none of its withheld sales can come back to it.
    """
    cut, shop = cut_day(shops), shops[name]
    past, fifths = shop.before(cut), np.array_split(np.random.default_rng(seed).permutation(customers_of(shop)), 5)
    ours = np.concatenate(fifths[:2])
    others = {
        OWN_RANGE: {each: data.before(cut) for each, data in shops.items() if each != name},
        SAME_RANGE: {f"{name} {number}": only_customers(past, part) for number, part in enumerate(fifths[2:])},
    }
    rounds = {}
    for kind, members in others.items():
        with suppress(NoNetworkError):
            members[name] = past.before(-np.inf)
            rounds[kind] = run_round({each: Trial(data, {}) for each, data in members.items()}, seed)
    later, parts = shop.sales[(shop.sales["day"] >= cut) & shop.sales["customer"].isin(ours)], []
    for stage, data in _stages(only_customers(past, ours), cut, seed, quick):
        cases = trial_of(data, later, seed).cases
        lists = [*cases.get("returning", []), *cases.get("visitor", [])]
        split = {name: Trial(data, {"customer": lists, "basket": cases["basket"][:1000]})}
        scores = evaluate(split, {SERVED_ALONE: method()}, seed=seed)
        for kind, round_ in rounds.items():
            scores += evaluate(split, {kind: method()}, round_.networks, seed)
        parts.append(scores.labelled(stage=stage))
    return Scores.joined(parts)


def control(link: float, seed: int, quick: bool) -> Scores:
    split = only(
        by_time(load_shops(Synthetic(customers=300 if quick else 1000, link=link, seed=seed)), seed), "visitor"
    )
    scores = evaluate(split, {ECF: method("ecf")}, run_round(split, seed).networks, seed)
    return (scores + evaluate(split, {ECF_ALONE: method("ecf")}, seed=seed)).labelled(link=link)


def _pooled(split: Split, pooled: Pooled, seed: int) -> Scores:
    return Scores.joined(
        evaluate({shop: trial}, {POOLED: pooled.at(shop)}, pooled.networks, seed) for shop, trial in split.items()
    )


def _as_one(shops: Shops, split: Split, past: ShopData) -> Split:
    """Of the products that the shops held out, each customer's latest."""
    held, first = [], 0
    for name, data in shops.items():
        days = data.purchases.groupby("customer")["day"].max().to_dict()
        held += [(days[case.who], case.who, case.orders[0] + first) for case in split[name].cases["returning"]]
        first += len(data.catalogue)
    latest = {who: product for _, who, product in sorted(held, key=lambda each: each[0])}
    return {"all shops": Trial(past, {"returning": [ask(past, who, product) for who, product in latest.items()]})}


def _stages(whole: ShopData, cut: float, seed: int, quick: bool) -> Iterator[tuple[str, ShopData]]:
    customers = np.random.default_rng(seed).permutation(customers_of(whole))
    for size in SIZES[: 1 if quick else None]:
        if size < len(customers):
            yield f"{size} customers", only_customers(whole, customers[:size])
    for weeks in WEEKS[: 1 if quick else None]:
        if len(whole.before(cut - 7 * weeks).sales):
            yield f"{weeks} weeks", since(whole, cut - 7 * weeks)
    yield "whole", whole
