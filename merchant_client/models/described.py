"""Products whose reviews use the same words. It finds a product's kind where names and sales are too few to tell."""

import numpy as np

from merchant_client.models.lesson import Lesson, Matrix, link_table, scale_rows
from shared.ranking.scorers import Neighbours
from shared.ranking.sparse import Vector, best

MAX_PRODUCTS = 4000
REVIEWS = 30
"""How many of a product's latest reviews are read."""
LINKS = 100


def alike(lesson: Lesson) -> Neighbours | None:
    """By the cosine of TF-IDF vectors. A link is worth its lead over the first product that misses the list."""
    readings, reviews = lesson.data.readings, lesson.data.reviews
    if not readings or not (written := reviews["text"] != "").any():
        return None
    from merchant_client.reviews import text  # a shop without written reviews never loads it

    reviews = reviews[written].groupby("product").tail(REVIEWS)
    counts = np.bincount(reviews["product"], minlength=lesson.size)
    products = np.sort(best(counts.astype(float), min(int(np.count_nonzero(counts)), MAX_PRODUCTS)))
    reviews, vocabulary = reviews[reviews["product"].isin(products)], readings.reader.vocabulary
    used = [np.unique(vocabulary.content(text.words(review[: text.MAX_CHARACTERS]))) for review in reviews["text"]]
    rows = np.searchsorted(products, reviews["product"]).repeat(list(map(len, used)))
    shape = len(products), len(vocabulary.vectors)
    uses = Matrix((np.ones(len(rows), np.float32), (rows, np.concatenate(used))), shape).log1p()
    uses.data *= np.log(len(products) / np.bincount(uses.indices)[uses.indices])
    vectors = scale_rows(Matrix(uses), 1 / np.sqrt(uses.power(2).sum(axis=1) + 1e-12))

    def block(part: slice) -> Vector:
        cosines = (vectors @ vectors[part].T.toarray()).T * (products[part, None] != products)
        floor = np.sort(cosines, axis=1)[:, -min(LINKS + 1, len(products) // 2 + 1), None]
        leads = np.maximum(cosines - floor, 0)
        return np.asarray(leads / leads.sum(axis=1, keepdims=True).clip(1e-9))

    table = link_table(lesson.size, products, products, LINKS, block)
    return Neighbours(source="related", reason="Similar to", table=table)
