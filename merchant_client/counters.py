"""What everyone has done with each product, as of the latest event."""

import numpy as np

from merchant_client.store import Store
from merchant_client.store.terms import SOLD
from shared.ranking.history import Action
from shared.ranking.scorers.behaviour import Counters
from shared.ranking.scorers.reviews import CONTENT
from shared.ranking.sparse import Numbers

_COUNTS = f"""
SELECT product, {Action.PURCHASE}, count(DISTINCT order_number), 0
    FROM orders CROSS JOIN line ON order_number = orders.number WHERE {SOLD} GROUP BY product
UNION ALL SELECT product, {Action.REVIEW}, count(*), ifnull(avg(rating), 0) FROM review GROUP BY product
UNION ALL SELECT product, action, count(*), 0 FROM event GROUP BY product, action"""


def product_counters(store: Store) -> Counters:
    with store.reading() as db:
        (size,) = db.execute("SELECT count(*) FROM product").fetchone()
        rows = db.execute(_COUNTS).fetchall()
    counters = Counters(np.zeros((size, len(Action)), np.int64), np.zeros(size))
    for product, action, count, rating in rows:
        counters.actions[product, action] = count
        counters.rating[product] += rating
    return counters


def poorly_rated(store: Store, customer: int) -> Numbers:
    query = "SELECT product FROM contact JOIN review ON contact = contact.number WHERE customer = ? AND rating < ?"
    with store.reading() as db:
        return np.array([product for (product,) in db.execute(query, [customer, CONTENT])], np.intp)
