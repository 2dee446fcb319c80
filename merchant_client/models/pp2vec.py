"""PP2Vec (Lee et al. 2021): Word2Vec over each customer's purchases in time order, for products, places and times.

Shops do not share product codes, so a purchase is read now as its product and now as one word of its name. Words are
what shops have in common, and a product that never sold gets a vector from its words.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from merchant_client.data import stable_order
from merchant_client.models.lesson import Lesson, Matrix, link_table, scale_rows, unit_rows
from shared.federation.steps import MIN_BUYERS
from shared.federation.taste_table import TASTE
from shared.federation.vocabulary import HOURS_IN_SLOT, TIME_SLOTS, word_tokens
from shared.packing import Floats
from shared.ranking.scorers import Neighbours
from shared.ranking.sparse import Numbers, Vector, best

TOKENS_A_PASS = 300_000
"""Each pass reads about this many purchases: the latest of each customer's, or all of them several times."""
MAX_EPOCHS = 5
WORD_SHARE = 0.5

Vectors = dict[str, Floats]
"""For each token, Word2Vec's input vector and then its output vector."""


@dataclass(frozen=True)
class Profile:
    """For each customer, the mean vector of their products, places and time slots."""

    products: Vector
    places: Vector
    times: Vector


class PP2Vec:
    def __init__(self, lesson: Lesson, tokens_a_pass: int = TOKENS_A_PASS) -> None:
        self._lesson, self._tokens_a_pass = lesson, tokens_a_pass
        self._random = np.random.default_rng(lesson.seed)
        self.vectors: Vectors = {}
        if shared := lesson.network.commons.weights.get("pp2vec"):
            self.vectors |= shared.as_dict()
        catalogue = lesson.data.catalogue
        spelt = [
            [key or f"id:{product.id}", *word_tokens(product)]
            for key, product in zip(catalogue.keys, catalogue.products, strict=True)
        ]
        self._lengths = np.array([len(tokens) for tokens in spelt], np.intp)
        self._starts = self._lengths.cumsum() - self._lengths
        self._spelling, self._tokens = pd.factorize(np.array([token for tokens in spelt for token in tokens], object))

    def train(self) -> None:
        """One pass of each of the three models, from the vectors as they stand."""
        rows = self._recent
        product = self._lesson.product[rows]
        words = self._lengths[product] - 1
        epochs = int(np.clip(self._tokens_a_pass // max(len(rows), 1), 1, MAX_EPOCHS))
        sentences = []
        for _ in range(epochs):
            as_word = (self._random.random(len(rows)) < WORD_SHARE) & (words > 0)
            choice = as_word * (1 + self._random.integers(np.maximum(words, 1)))
            sentences += self._sentences(rows, self._tokens[self._spelling[self._starts[product] + choice]])
        self.vectors |= self._embed(sentences)
        visits = rows[~pd.Index(self._lesson.order[rows]).duplicated()]
        place, places = self._places
        for tokens in places[place[visits]], np.array(TIME_SLOTS, object)[self._slot[visits]]:
            self.vectors |= self._embed(self._sentences(visits, tokens))

    def product_to_product(self) -> Vector:
        """The paper's fourth model, over products alone. A product that never sold gets zeros."""
        rows = self._recent
        own = self._tokens[self._spelling[self._starts]]
        epochs = int(np.clip(2 * self._tokens_a_pass // max(len(rows), 1), 1, 2 * MAX_EPOCHS))
        return _look_up(self._embed(self._sentences(rows, own[self._lesson.product[rows]]) * epochs), own)

    def well_attested(self) -> Vectors:
        """The vectors that may be averaged: those of products, words and time slots with enough buyers here."""
        lesson = self._lesson
        bought = lesson.by_customer(np.ones(len(lesson.product)))
        attested = []
        for tokens, used in (self._tokens, bought @ self._spelt), (TIME_SLOTS, self._uses(self._slot, len(TIME_SLOTS))):
            attested += [tokens[column] for column in ((used > 0).sum(axis=0) >= MIN_BUYERS).nonzero()[0]]
        return {token: self.vectors[token] for token in attested if token in self.vectors}

    def product_vectors(self) -> Vector:
        """Half a product's own vector and half the mean of its words'."""
        return unit_rows(self._spelt @ _look_up(self.vectors, self._tokens))

    def profile(self, interest: Matrix, product_vectors: Vector) -> Profile:
        """`interest` weighs each customer's products."""
        place, places = self._places
        parts = (
            (interest, product_vectors),
            (self._uses(place, len(places)), _look_up(self.vectors, places)),
            (self._uses(self._slot, len(TIME_SLOTS)), _look_up(self.vectors, np.array(TIME_SLOTS))),
        )
        return Profile(*(scale_rows(uses, 1 / (uses.sum(axis=1) + 1e-12)) @ vectors for uses, vectors in parts))

    @cached_property
    def _spelt(self) -> Matrix:
        """Products by tokens."""
        weights = (1 / np.maximum(self._lengths - 1, 1) ** 0.5).repeat(self._lengths).astype(np.float32)
        weights[self._starts] = 1
        starts = np.append(self._starts, len(weights))
        return Matrix((weights, self._spelling, starts), (self._lesson.size, len(self._tokens)))

    @cached_property
    def _places(self) -> tuple[Numbers, NDArray[np.object_]]:
        """Each sale's place, and the token of each place."""
        place, names = pd.factorize(self._lesson.data.sales["place"])
        return place.astype(np.int32), np.array([f"place:{name}" for name in names], object)

    @cached_property
    def _slot(self) -> Numbers:
        sale, days = pd.factorize(self._lesson.day)
        local = pd.to_datetime(days, unit="D", utc=True).tz_convert(self._lesson.data.timezone)
        return np.asarray((local.day_of_week * 24 + local.hour) // HOURS_IN_SLOT, np.int32)[sale]

    @cached_property
    def _recent(self) -> Numbers:
        """The sales that a pass reads, by customer and then by time. An order's products come in random order."""
        lesson = self._lesson
        counts = np.bincount(lesson.voter)
        deeper = len(counts) - np.bincount(counts).cumsum()[:-1]  # how many have over 0 sales, over 1, and so on
        depth = max(20, int(np.searchsorted(deeper.cumsum(), self._tokens_a_pass)))
        taken = np.minimum(counts, depth)
        places = (counts.cumsum() - taken.cumsum()).repeat(taken) + np.arange(taken.sum())
        rows = np.sort(stable_order(lesson.voter)[places])[-4 * self._tokens_a_pass :]
        return rows[np.lexsort((self._random.random(len(rows)), lesson.day[rows], lesson.voter[rows]))]

    def _uses(self, column: Numbers, width: int) -> Matrix:
        lesson = self._lesson
        cells = lesson.voter[lesson.known], column[lesson.known]
        weights = (1 / lesson.order_size[lesson.known]).astype(np.float32)
        return Matrix((weights, cells), (len(lesson.customers), width))

    def _sentences(self, rows: Numbers, tokens: NDArray[np.object_]) -> list[list[str]]:
        pieces = np.split(tokens, np.diff(self._lesson.voter[rows]).nonzero()[0] + 1)
        return [pieces[place].tolist() for place in self._random.permutation(len(pieces)) if len(pieces[place])]

    def _embed(self, sentences: list[list[str]]) -> Vectors:
        from gensim.models import Word2Vec

        if not sentences:
            return {}
        frequent = max(1e-3, 2 / len(set().union(*sentences)))  # gensim's 0.001 would thin out all of a small catalogue
        model = Word2Vec(  # one worker, since more would make a seed unrepeatable
            vector_size=TASTE, window=10, sample=frequent, min_count=1, sg=1, workers=1, seed=self._lesson.seed
        )
        model.build_vocab(sentences)
        tokens = model.wv.index_to_key
        start = np.array([self.vectors[token] if token in self.vectors else _untrained(token) for token in tokens])
        model.wv.vectors[:], model.syn1neg[:] = start[:, :TASTE], start[:, TASTE:]
        if len(tokens) > 1:
            model.train(sentences, total_examples=len(sentences), epochs=1)
        return dict(zip(tokens, np.hstack([model.wv.vectors, model.syn1neg]), strict=True))


def signature(token: str) -> Floats:
    """Small random numbers that are the same for this token in every shop."""
    return (np.random.default_rng(zlib.crc32(token.encode())).random(TASTE, np.float32) - 0.5) / TASTE


def _untrained(token: str) -> Floats:
    return np.append(signature(token), np.zeros(TASTE, np.float32))


def _look_up(vectors: Vectors, tokens: NDArray[np.generic]) -> Vector:
    """Centred unit vectors, and zeros for tokens that have none."""
    found = np.array([token in vectors for token in tokens.tolist()], bool)
    table = np.zeros((len(tokens), TASTE), np.float32)
    if found.any():
        rows = np.array([vectors[token][:TASTE] for token in tokens[found].tolist()])
        table[found] = unit_rows(rows - rows.mean(axis=0))
    return table


def trained(lesson: Lesson, tokens_a_pass: int = TOKENS_A_PASS) -> PP2Vec:
    model = PP2Vec(lesson, tokens_a_pass)
    model.train()
    return model


def related(lesson: Lesson) -> Neighbours:
    """The products whose vectors are nearest, among those that have sold often enough to have a meaningful one."""
    vectors = PP2Vec(lesson).product_to_product()
    sold = lesson.by_product(np.ones(len(lesson.product)))
    (rows,) = (sold >= 10).nonzero()
    columns = best(sold, min(len(rows), 5000))

    def block(part: slice) -> Vector:
        closeness: Vector = np.exp(10 * vectors[rows[part]] @ vectors[columns].T) * sold[columns] ** 0.5
        closeness *= rows[part, None] != columns
        closeness /= closeness.sum(axis=1, keepdims=True) + 1e-9
        return closeness

    return Neighbours(source="related", reason="Goes with", table=link_table(lesson.size, rows, columns, 50, block))
