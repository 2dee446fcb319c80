"""The customer's own purchases and browsing, at several speeds of forgetting. The blend chooses among them."""

from merchant_client.models.lesson import Lesson
from merchant_client.models.popularity import reordering
from shared.ranking.scorers import Browsing, Due, Lingering, Repeats, Staples

BOUGHT = "Bought before"
LOOKED_AT = "Looked at before"


def favourites(lesson: Lesson) -> Repeats:
    return Repeats(source="history", reason=BOUGHT, half_life=180)


def regulars(lesson: Lesson) -> Repeats:
    return Repeats(source="history", reason=BOUGHT, half_life=180, regulars=True)


def this_month(lesson: Lesson) -> Repeats:
    return Repeats(source="history", reason=BOUGHT, half_life=30)


def last_orders(lesson: Lesson) -> Repeats:
    return Repeats(source="history", reason=BOUGHT, order_half_life=8)


def due(lesson: Lesson) -> Due:
    return Due(source="history", reason=BOUGHT)


def staples(lesson: Lesson) -> Staples:
    return Staples(source="history", reason=BOUGHT, values=lesson.once(reordering).values)


def just_browsed(lesson: Lesson) -> Browsing:
    return Browsing(source="history", reason=LOOKED_AT, half_life=2)


def browsed(lesson: Lesson) -> Browsing:
    return Browsing(source="history", reason=LOOKED_AT, half_life=30)


def lingering(lesson: Lesson) -> Lingering:
    return Lingering(source="history", reason=LOOKED_AT)
