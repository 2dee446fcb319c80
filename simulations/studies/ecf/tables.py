"""The ECF study's report."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from simulations.reports.findings import Cell, Claim, Part, Plot, Point, Report, Table
from simulations.research import Scores, Shops
from simulations.research.evaluation import HITS
from simulations.research.scores import Comparison
from simulations.research.shops import customers_of
from simulations.studies.ecf.trials import (
    BEST_SELLERS,
    COORDINATOR,
    ECF,
    ECF_ALONE,
    FEDERATED,
    OWN_RANGE,
    POOLED,
    SAME_RANGE,
    SERVED,
    SERVED_ALONE,
    SINGLE,
    SIZES,
    VARIANTS,
    WEEKS,
)

NDCG, ALL = "NDCG@10", "Average"
PAPER_SHOPS = {  # purchases, customers, products
    "L1": (13_337_881, 18_547, 2624),
    "L2": (9_379_184, 17_097, 987),
    "M": (5_770_099, 19_113, 630),
    "S": (105_402, 3791, 145),
    "Total": (28_592_566, 19_335, 4386),
}
PAPER_VARIANTS = {"user": (4.567, 6.899, 12.180), "item": (6.879, 9.615, 14.611), "hybrid": (6.863, 9.703, 15.604)}
PAPER_HITS = {  # single and multi, at 3, 5 and 10
    "L1": ((5.30, 5.43), (7.45, 7.31), (11.23, 10.76)),
    "L2": ((9.94, 9.63), (13.92, 13.42), (21.03, 20.72)),
    "M": ((8.32, 6.90), (12.13, 12.74), (19.91, 20.69)),
    "S": ((6.12, 10.25), (10.97, 13.85), (20.86, 23.02)),
    ALL: ((7.42, 8.05), (11.12, 11.83), (18.26, 18.80)),
}


class Results:
    """`shops` run from the largest to the smallest."""

    def __init__(self, shops: Shops, scores: Scores, newcomer: str) -> None:
        self._shops, self._newcomer = shops, newcomer
        self._last, self._time = scores.where(step="Last product"), scores.where(step="Time split")
        self._growth, self._control = scores.where(step="Size and age"), scores.where(step="Synthetic control")

    def report(self) -> Report:
        parts = [
            self._table_1(),
            self._table_2(),
            *self._table_3(),
            *self._visitors(),
            *self._returning(),
            *self._size_and_age(),
            self._synthetic(),
        ]
        notes = [
            "The paper's figures are from Korean shops, so compare the patterns and not the levels.",
            "Single and pooled are the paper's single- and multi-merchant hybrid; pooled sees every shop's raw "
            "purchases. Federated is that hybrid, started from a round's averaged vectors, so it has also trained for "
            "longer. ecf is our federated model: the cold-start list times a read-out from the taste table. "
            "Coordinator is ecf as the coordinator serves it. Served is the blend that an agent learns.",
        ]
        if not any(map(self._linked, self._shops)):
            notes.insert(0, "No email occurs in two shops, so no customer is linked and no taste can carry over.")
        return Report("ECF: single against multi-merchant recommendation", parts, list(self._claims()), notes)

    def _by_shop(self, scores: Scores) -> Iterator[tuple[str, Scores]]:
        yield from ((name, scores.where(shop=name)) for name in self._shops)
        yield ALL, scores.where(shop=list(self._shops))

    def _table_1(self) -> Table:
        rows = []
        for name, shops in [
            *((name, [data]) for name, data in self._shops.items()),
            ("Total", [*self._shops.values()]),
        ]:
            purchases, products = sum(len(each.purchases) for each in shops), sum(len(each.catalogue) for each in shops)
            row = _counts("", purchases, len(customers_of(*shops)), products)
            if name in self._shops:
                row["also elsewhere"] = self._linked(name)
            rows.append({"shop": name} | row | (_counts("paper: ", *PAPER_SHOPS[name]) if name in PAPER_SHOPS else {}))
        note = "A purchase is one product in one order. Also elsewhere counts the customers whom another shop has too."
        return Table("table-1", "Table 1. The shops", note, rows, digits=1)

    def _linked(self, name: str) -> int:
        others = customers_of(*(data for other, data in self._shops.items() if other != name))
        return int(np.isin(customers_of(self._shops[name]), others).sum())

    def _table_2(self) -> Table:
        rows: list[dict[str, Cell]] = [
            {
                "method": name,
                **{hit: _percent(self._last, hit, name) for hit in HITS},
                **{f"paper: {hit}": value for hit, value in zip(HITS, PAPER_VARIANTS.get(name, ()), strict=False)},
            }
            for name in (*VARIANTS, "pooled best sellers")
        ]
        note = "All shops are pooled as one, and each customer's last product is held out. Hit rates are in percent."
        return Table("table-2", "Table 2. User, item and hybrid CF", note, rows, digits=2)

    def _table_3(self) -> Iterator[Part]:
        rows: list[dict[str, Cell]] = []
        points = []
        for shop, scores in self._by_shop(self._last):
            for place, hit in enumerate(HITS):
                single, multi = PAPER_HITS[shop][place] if shop in PAPER_HITS else (None, None)
                gain = scores.compare(hit, POOLED, SINGLE)
                rows.append(
                    {"shop": shop, "metric": hit, "paper: single": single, "paper: multi": multi}
                    | {name: _percent(scores, hit, name) for name in (SINGLE, POOLED, FEDERATED, ECF, BEST_SELLERS)}
                    | {"pooled / single": gain}
                )
                points += [
                    Point(hit, "pooled / single", shop, gain),
                    Point(hit, "federated / single", shop, scores.compare(hit, FEDERATED, SINGLE)),
                    Point(hit, "the paper's multi / single", shop, single and multi and multi / single),
                ]
        note = (
            "Each customer's last product at each shop is held out, so later purchases elsewhere and by others are "
            "seen. Hit rates are in percent."
        )
        yield Table("table-3", "Table 3. Single against multi-merchant", note, rows, digits=2)
        yield Plot("What other shops add to the paper's hybrid", "hit rate, against the single shop's", points)

    def _visitors(self) -> Iterator[Part]:
        note = (
            "NDCG@10 on the latest tenth of sales, trained on what came before. Each seed makes visitors of another "
            "fifth of each shop's customers. The pooled hybrid has only its user half for them. The single one has "
            "nothing to go on, and falls back on best sellers."
        )
        scores = self._time.where(situation="visitor")
        yield from self._against_best_sellers(
            "visitors", "First-time visitors", note, scores, [POOLED, ECF_ALONE, ECF, COORDINATOR], (ECF, ECF_ALONE)
        )

    def _returning(self) -> Iterator[Part]:
        note = "NDCG@10 on the same split by time. The served blends are learnt with the first seed only."
        scores = self._time.where(situation="returning")
        methods = [SINGLE, POOLED, ECF, SERVED_ALONE, SERVED]
        yield from self._against_best_sellers(
            "returning", "Returning customers", note, scores, methods, (SERVED, SERVED_ALONE)
        )

    def _against_best_sellers(
        self, name: str, title: str, note: str, scores: Scores, methods: list[str], pair: tuple[str, str]
    ) -> Iterator[Part]:
        rows: list[dict[str, Cell]] = []
        points = []
        for shop, ours in self._by_shop(scores):
            gains = {each: ours.compare(NDCG, each, BEST_SELLERS) for each in methods}
            points += [Point("", each, shop, gain) for each, gain in gains.items()]
            rows.append(
                {
                    "shop": shop,
                    "cases": len(ours.where(method=BEST_SELLERS).rows),
                    **{each: ours.mean(NDCG, each) for each in (BEST_SELLERS, *methods)},
                    f"{pair[0]} / {BEST_SELLERS}": gains[pair[0]],
                    " / ".join(pair): ours.compare(NDCG, *pair),
                }
            )
        yield Table(name, title, note, rows)
        yield Plot(f"{title}, against best sellers", "NDCG@10, against best sellers", points)

    def _size_and_age(self) -> Iterator[Part]:
        rows: list[dict[str, Cell]] = []
        points: dict[str, list[Point]] = {"customers": [], "weeks": []}
        for situation, lists in ("customer", "customers' lists"), ("basket", "baskets"):
            scores = self._growth.where(situation=situation)
            for stage in scores.rows["stage"].unique() if len(scores.rows) else ():
                ours = scores.where(stage=stage)
                gains = {kind: ours.compare(NDCG, kind, SERVED_ALONE) for kind in (OWN_RANGE, SAME_RANGE)}
                rows.append({"test": lists, "newcomer": stage, "alone": ours.mean(NDCG, SERVED_ALONE), **gains})
                for unit, curve in points.items():
                    if stage.endswith((unit, "whole")):
                        curve += [Point(lists, kind, stage, gain) for kind, gain in gains.items()]
        note = (
            "The served blend's NDCG@10 alone, and in a network against alone, with the first seed. The newcomer has "
            f"two fifths of {self._newcomer}'s customers, and is cut down to fewer of them or to its latest weeks. Its "
            "network is the other shops, or three with the remaining fifths. All stages are tested on the same sales."
        )
        yield Table("size-and-age", "The gain by a shop's size and age", note, rows)
        for title, curve in zip(("size", "age"), points.values(), strict=True):
            yield Plot(f"The gain by a shop's {title}", "NDCG@10, against the shop alone", curve, curves=True)

    def _synthetic(self) -> Table:
        rows: list[dict[str, Cell]] = []
        for link, tastes in (1, "the same in every shop"), (0, "drawn afresh in each shop"):
            scores = self._control.where(link=link)
            rows.append(
                {"a customer's taste is": tastes}
                | {name: scores.mean(NDCG, name) for name in (ECF_ALONE, ECF)}
                | {"ecf / ecf alone": scores.compare(NDCG, ECF, ECF_ALONE)}
            )
        note = "Visitors' NDCG@10 in four made-up shops. It tests the harness, and says nothing about accuracy."
        return Table("synthetic-control", "Synthetic control", note, rows)

    def _claims(self) -> Iterator[Claim]:
        names, hit = list(self._shops), "hit@10"
        last, visitors = self._last.where(shop=names), self._time.where(situation="visitor")
        large, small = names[: len(names) // 2][:2], names[-1]

        def pooling(shops: list[str]) -> dict[str, Comparison | None]:
            return {
                f"pooled / single, {shop}, {hit}": last.where(shop=shop).compare(hit, POOLED, SINGLE) for shop in shops
            }

        yield Claim(
            "The hybrid beats user and item CF.",
            {f"hybrid / {other}, {hit}": self._last.compare(hit, "hybrid", other) for other in ("user", "item")},
        )
        yield Claim(
            "Multi-merchant beats single on average.",
            {f"pooled / single, {each}": last.compare(each, POOLED, SINGLE) for each in HITS},
        )
        yield Claim("The smallest shop gains from other shops' data.", pooling([small]))
        yield Claim("The largest shops do better alone.", pooling(large), "lower")
        least, most = pooling([small, names[0]]).values()
        yield Claim(
            "The less data a shop has, the more it gains.",
            {f"{small}'s gain / {names[0]}'s, {hit}": least and least.over(most)},
        )
        yield Claim(
            "Multi-merchant serves first-time visitors (better than best sellers do).",
            {"pooled / best sellers": visitors.compare(NDCG, POOLED, BEST_SELLERS)},
        )
        ours = partial(Claim, source="us")
        yield ours(
            "The paper's hybrid beats best sellers on its own test.",
            {f"pooled / best sellers, {hit}": last.compare(hit, POOLED, BEST_SELLERS)},
        )
        yield ours(
            "For visitors, federated ecf beats the pooled hybrid, best sellers and itself alone.",
            {f"ecf / {other}": visitors.compare(NDCG, ECF, other) for other in (POOLED, BEST_SELLERS, ECF_ALONE)},
        )
        for kind, where in (SAME_RANGE, "the same products"), (OWN_RANGE, "other products"):
            lists = self._growth.where(situation="customer")
            gains = {
                f"network / alone, {stage}": lists.where(stage=stage).compare(NDCG, kind, SERVED_ALONE)
                for stage in (f"{SIZES[0]} customers", f"{WEEKS[0]} weeks")
            }
            yield ours(f"A small or young shop gains from shops that sell {where}.", gains)
        linked, unlinked = (self._control.where(link=link).compare(NDCG, ECF, ECF_ALONE) for link in (1, 0))
        yield Claim("A planted link between shops is found.", {"ecf / ecf alone": linked}, "higher", "control")
        yield Claim("Without a link, the gain vanishes.", {"ecf / ecf alone": unlinked}, "no gain", "control")


def _counts(prefix: str, purchases: int, customers: int, products: int) -> dict[str, Cell]:
    counts = {"purchases": purchases, "customers": customers, "products": products}
    return {prefix + name: each for name, each in (counts | {"per customer": purchases / max(customers, 1)}).items()}


def _percent(scores: Scores, metric: str, method: str) -> float | None:
    mean = scores.mean(metric, method)
    return None if mean is None else 100 * mean
