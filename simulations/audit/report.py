"""Every measurement on both networks, and the table of results."""

from collections.abc import Callable

import pandas as pd

from simulations.audit import accuracy, baskets, corrections, networks, pairs, people, sales
from simulations.audit.figures import Figure
from simulations.audit.networks import START
from simulations.complete_journey import order_lines

EVERY_NIGHT = range(110)
TWO_WEEKS_AND_A_SEASON = [*range(15), 105]
NINE_MONTHS = [*range(0, 30, 3), *range(30, 277, 35)]
OPT_OUTS, REFUNDS = 30, 50
COHORT_SIZES = 1, 5, 10, 20, 50
COLUMNS = {"guess": "Guess", "default": "Highstreet", "control": "Rules off", "raw": "Raw orders"}


def measure(seed: int, report: Callable[[str], None]) -> tuple[list[Figure], dict[int, float]]:
    report("Running a round in two networks of three shops")
    lines = order_lines()
    departments = networks.observe("Departments", *networks.by_departments(lines), seed)
    stores = networks.observe("Stores", *networks.by_stores(), seed)
    figures: list[Figure] = []
    for network in departments, stores:
        figures += people.membership(network)
        for shop, nights in zip(network.shops, (TWO_WEEKS_AND_A_SEASON, EVERY_NIGHT), strict=True):
            report(f"Watching {shop.name}")
            figures += [people.weights(shop, seed), *people.purchases(shop, seed)]
            figures += [people.beyond_cohorts(shop, NINE_MONTHS, seed), *baskets.nightly(shop, nights, seed)]
            figures += [*corrections.opt_outs(shop, OPT_OUTS, seed), *corrections.refunds(shop, REFUNDS, seed)]
            figures += sales.shares(shop, seed)
    report("Looking for baskets in sums of pairs")
    for shop in stores.shops:
        figures += pairs.differences(shop, START, START + 91, 20, seed)
    report("Scoring lists for each size of cohort")
    return figures, accuracy.cohort_costs(lines, departments.shops[0].network.commons, COHORT_SIZES, seed)


def as_text(figures: list[Figure], costs: dict[int, float]) -> str:
    """Each cell is the range over the shops that were watched."""
    width = max(len(figure.source) for figure in figures) + 2
    lines = []
    for question, rows in pd.DataFrame(figures).groupby("question", sort=False):
        style = ".1%" if question == baskets.BASKETS else ".2f"
        lines += [str(question), " " * (width + 2) + "".join(f"{title:>15}" for title in COLUMNS.values())]
        for source, shops in rows.groupby("source", sort=False):
            ends = (dict.fromkeys(f"{end:{style}}" for end in shops[column].agg(["min", "max"])) for column in COLUMNS)
            lines.append(f"  {source!s:{width}}" + "".join(f"{'-'.join(cell):>15}" for cell in ends))
        lines.append("")
    lines.append("What does the size of a cohort cost? (visitors' NDCG@10, as a multiple of best sellers')")
    lines.append("  " + "   ".join(f"{size}: {gain:.3f}" for size, gain in costs.items()))
    return "\n".join(lines)
