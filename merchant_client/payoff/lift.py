"""How much more people spent with recommendations than with best sellers.

A merchant looks every day and acts on the first clear answer, so the interval is a confidence sequence: the normal
mixture of Waudby-Smith et al., "Time-uniform central limit theory and asymptotic confidence sequences".
"""

import math
import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, computed_field

from merchant_client.metrics import Ratio
from merchant_client.payoff import holdout
from merchant_client.store import Store, customers
from merchant_client.store.sql import DAY, Db
from merchant_client.store.terms import NAMES, SOLD

FEWEST_BUYERS = 30
FEWEST_DAYS = 7
ERROR = 0.05
MIXTURE = 1 / 250
"""Makes the interval tightest at about 2,000 orders."""

Floats = NDArray[np.float64]


class Group(BaseModel):
    people: int
    buyers: int
    orders: int
    revenue: float


class Lift(BaseModel):
    share: float
    running: bool
    days: float
    recommended: Group
    held_out: Group
    ratio: Ratio | None
    """Of sales per person, or of orders where the shop has no prices. None while it is too early."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> str:
        if self.ratio is None:
            return "Too early to tell" if self.running else "Stopped too early to tell"
        if self.ratio.low <= 1 <= self.ratio.high:
            return "No clear difference yet" if self.running else "No clear difference"
        return f"Recommendations sell {abs(self.ratio.value - 1):.0%} {'more' if self.ratio.low > 1 else 'less'}"

    def explain(self) -> str:
        if self.ratio is None:
            return (
                f"An answer needs {FEWEST_DAYS} days and {FEWEST_BUYERS} buyers in each group. This is day "
                f"{int(self.days) + 1}, and the smaller group has {min(self.held_out.buyers, self.recommended.buyers)}."
            )
        measure = "sales" if self.recommended.revenue else "orders"
        return (
            f"Against best sellers, the change in {measure} per person is "
            f"between {self.ratio.low - 1:+z.0%} and {self.ratio.high - 1:+z.0%}."
        )


@dataclass
class _Person:
    held_out: bool
    since: int
    spent_before: float
    spent: float = 0
    orders: int = 0


def measure(store: Store) -> Lift | None:
    """None if there has been no holdout. All that a person bought after their first list counts, clicked or not."""
    with store.reading() as db:
        if (latest := holdout.latest(db)) is None:
            return None
        end = latest.ended_at or int(time.time())
        rows = [(p.held_out, p.spent, p.orders, p.spent_before * (end - p.since)) for p in _people(db, latest, end)]
    held, spent, orders, expected = np.array(rows, float).reshape(-1, 4).T
    held_out, days = held > 0, (end - latest.started_at) / DAY

    def group(members: NDArray[np.bool_]) -> Group:
        placed = orders[members]
        return Group(people=len(placed), buyers=np.sum(placed > 0), orders=placed.sum(), revenue=spent[members].sum())

    return Lift(
        share=latest.share,
        running=latest.ended_at is None,
        days=days,
        recommended=group(~held_out),
        held_out=group(held_out),
        ratio=compare(spent if spent.any() else orders, expected, held_out, orders.sum())
        if days >= FEWEST_DAYS
        else None,
    )


def compare(spent: Floats, expected: Floats, held_out: NDArray[np.bool_], orders: int) -> Ratio | None:
    """The others' mean over the holdout's, or None with too few buyers.

    `expected` is anything that foretells spending and that the group cannot have changed. What it explains is taken
    out, which narrows the interval for a shop with regulars.
    """
    groups = ~held_out, held_out
    if min(np.count_nonzero(spent[group]) for group in groups) < FEWEST_BUYERS:
        return None
    spent, expected = _capped(spent), _capped(expected)
    if expected.any():
        expected = expected - expected.mean()
        spent = spent - expected * (expected @ spent) / (expected @ expected or 1)
    ours, theirs = (spent[group] for group in groups)
    if min(ours.mean(), theirs.mean()) <= 0:
        return None
    # A small group that happens to lack big spenders also understates its own spread, so the pooled one is a floor.
    variance = max(
        sum(each.var() / each.mean() ** 2 / len(each) for each in (ours, theirs)),
        spent.var() / spent.mean() ** 2 * (1 / len(ours) + 1 / len(theirs)),
    )
    evidence = orders * MIXTURE
    margin = math.exp(math.sqrt(variance * (1 + 1 / evidence) * math.log((evidence + 1) / ERROR**2)))
    value = ours.mean() / theirs.mean()
    return Ratio(value=value, low=value / margin, high=value * margin)


def _capped(amounts: Floats) -> Floats:
    """One wholesale order must not decide it: nobody counts for more than the top hundredth of buyers begins at."""
    return np.minimum(amounts, np.quantile(amounts[amounts > 0], 0.99, method="lower")) if amounts.any() else amounts


def _people(db: Db, latest: holdout.Holdout, end: int) -> list[_Person]:
    """One for each customer, in the group of their first entry, and one for each entry that is no customer's."""
    shared = customers.placeholders(db)
    owners = {
        name: customer
        for customer, *contact in db.execute(f"SELECT customer, {', '.join(NAMES)} FROM contact ORDER BY number DESC")
        for name in customers.identities(tuple(contact))
        if name not in shared
    }
    by_digest = {digest: owners[name] for digest, name in customers.digests(db, owners).items()}
    people: dict[int | str, _Person] = {}
    for digest, *entry in db.execute("SELECT digest, held_out, at, spent_before FROM holdout_entry ORDER BY number"):
        people.setdefault(by_digest.get(digest, digest), _Person(*entry))
    for customer, at, value in db.execute(
        f"""SELECT customer, orders.at, total({holdout.LINE_VALUE}) FROM orders
        CROSS JOIN contact ON contact.number = contact CROSS JOIN line ON order_number = orders.number
        WHERE orders.at BETWEEN ? AND ? AND {SOLD} GROUP BY orders.number""",
        [latest.started_at, end],
    ):
        if (person := people.get(customer)) and at >= person.since:
            person.spent += value
            person.orders += 1
    return list(people.values())
