"""Products that share orders more often than chance would have them."""

from collections.abc import Callable

import numpy as np

from merchant_client.models.lesson import Lesson, Matrix, link_table
from shared.ranking.scorers import Neighbours
from shared.ranking.sparse import Sparse, Vector, best

BOUGHT_WITH = "Often bought with"
MAX_TARGETS = 5000


def together(lesson: Lesson) -> Neighbours:
    table = _table(
        lesson, 100, lambda seen, expected, margin: np.maximum(seen - expected, 0) / (margin + 5), unseen=False
    )
    return Neighbours(source="related", reason=BOUGHT_WITH, table=table)


def lift(lesson: Lesson) -> Neighbours:
    """A factor, which also knows what is seldom bought together."""
    table = _table(lesson, 200, lambda seen, expected, _: np.log((seen + 1) / (expected + 1)), unseen=True)
    return Neighbours(source="related", reason=BOUGHT_WITH, table=table)


class _Pairs:
    """From each product that has shared an order, its row, to the best sellers among those, the columns."""

    def __init__(self, lesson: Lesson) -> None:
        weights = lesson.recency(120) / np.maximum(lesson.order_size, 4)
        self.margins = lesson.by_product(weights * (lesson.order_size - 1)).astype(np.float32)
        (self.rows,) = self.margins.nonzero()
        self.columns = best(self.margins, min(len(self.rows), MAX_TARGETS))
        orders = lesson.by_order(weights)
        self.holders, self.contents = orders.T.tocsr(), orders[:, self.columns].sign()


def _table(lesson: Lesson, count: int, link: Callable[[Vector, Vector, Vector], Vector], unseen: bool) -> Sparse:
    """`unseen` says whether a pair that was never bought together can have a link."""
    pairs = lesson.once(_Pairs)
    margins, rows, columns = pairs.margins, pairs.rows, pairs.columns

    def block(part: slice) -> Matrix:
        seen = Matrix(pairs.holders[rows[part]] @ pairs.contents)
        links = _with_likeliest(seen, count + 1) if unseen else seen
        row, column = rows[part].repeat(np.diff(links.indptr)), columns[links.indices]
        margin = margins[row]
        links.data = link(links.data, margin * margins[column] / margins.sum(), margin) * (row != column)
        links.eliminate_zeros()
        return links

    return link_table(lesson.size, rows, columns, count, block)


def _with_likeliest(seen: Matrix, count: int) -> Matrix:
    """With next to nothing in at least the first `count` empty cells of each row: those that chance would fill most."""
    lengths = np.minimum(np.diff(seen.indptr) + count, seen.shape[1])
    starts = np.append(0, lengths.cumsum())
    columns = np.arange(starts[-1]) - starts[:-1].repeat(lengths)
    return Matrix(seen + Matrix((np.full(len(columns), 1e-30, np.float32), columns, starts), seen.shape))
