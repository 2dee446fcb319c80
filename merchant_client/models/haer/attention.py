"""HAER's third part, in the form of NARRE: a customer or a product is what attention draws from its reviews and from
their sentiment words, and a head turns a pair of them into stars.
"""

from copy import deepcopy
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import nn

from merchant_client.models.device import as_array
from merchant_client.models.haer.preference import Tastes
from merchant_client.models.ratings import Cells
from merchant_client.reviews import text
from merchant_client.reviews.networks import TextCnn, latest, masked_softmax, minimise, padded_rows
from merchant_client.reviews.records import Reader, Vocabulary
from shared.ranking.sparse import Vector

WIDTH = 16
WORDS, SENTIMENT_WORDS, REVIEWS = 40, 5, 12
"""How many of a review's words and sentiment words, and of an owner's latest reviews, are read."""
BATCH, CHECK_EVERY, MAX_CHECKS, PATIENCE = 128, 25, 12, 3
DROPOUT, RATE, DECAY = 0.5, 0.003, 0.01
FEWEST_REVIEWS, MAX_CHECKED = 100, 2000


@dataclass(frozen=True)
class Levels:
    reviews: bool
    sentiment_words: bool
    fusion: bool


@dataclass(frozen=True)
class Texts:
    """Rows of the vocabulary for each review."""

    vocabulary: Vocabulary
    words: torch.Tensor
    sentiment_words: torch.Tensor
    polarity: torch.Tensor
    """How each word of the vocabulary goes with the shop's stars."""

    @classmethod
    def of(cls, reviews: pd.DataFrame, reader: Reader | None) -> Self | None:
        if not reader:
            return None
        from merchant_client.reviews.sentiment import features

        vocabulary = reader.vocabulary
        polarity = np.append([0, 0], features(vocabulary.words, [[w] for w in vocabulary.words]) @ reader.sentiment)
        content = [vocabulary.content(text.words(" ".join(text.sentences(review)))) for review in reviews["text"]]
        strongest = [rows[np.argsort(-np.abs(polarity[rows]), kind="stable")] for rows in map(np.unique, content)]
        return cls(
            vocabulary,
            padded_rows(content, WORDS),
            padded_rows(strongest, SENTIMENT_WORDS),
            torch.tensor(polarity).float(),
        )


class Pooling(nn.Module):
    """Additive attention: the mean of the present vectors, weighted by softmax(h · relu(W v + b))."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.worth = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, vectors: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        return (masked_softmax(self.worth(vectors)[..., 0], present)[..., None] * vectors).sum(dim=1)


class Side(nn.Module):
    """Customers or products, from the reviews that each wrote or received."""

    def __init__(self, texts: Texts, levels: Levels) -> None:
        super().__init__()
        self._texts, self._levels = texts, levels
        self.cnn, self.embed = TextCnn(texts.vocabulary, WIDTH), nn.Linear(texts.vocabulary.vectors.shape[1] + 1, WIDTH)
        self.over_reviews, self.over_words, self.over_levels = (Pooling(WIDTH) for _ in range(3))

    def forward(self, reviews: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        found, texts = [], self._texts
        if self._levels.reviews:
            distinct, places = torch.unique(reviews, return_inverse=True)
            found.append(self.over_reviews(nn.functional.embedding(places, self.cnn(texts.words[distinct])), present))
        if self._levels.sentiment_words:
            words = (texts.sentiment_words[reviews] * present[..., None]).flatten(1)
            inputs = torch.cat([self.cnn.vectors[words] / 4, texts.polarity[words, None]], dim=2)
            found.append(self.over_words(self.embed(inputs), words > 0))
        both = torch.stack(found, dim=1)
        fused: torch.Tensor = self.over_levels(both, torch.tensor(True)) if self._levels.fusion else both.mean(dim=1)
        return fused


class Network(nn.Module):
    """Predicts what the factorisation leaves over. The head starts at zero, so text has to earn its say."""

    def __init__(self, texts: Texts | None, cells: Cells, levels: Levels, tastes: Tastes) -> None:
        super().__init__()
        self.cells, self._tastes = cells, tastes
        self._owners = torch.tensor(cells.customer), torch.tensor(cells.product)
        self._latest = latest(cells.customer, cells.shape[0], REVIEWS), latest(cells.product, cells.shape[1], REVIEWS)
        reads = texts and (levels.reviews or levels.sentiment_words)
        self.sides = nn.ModuleList([Side(texts, levels), Side(texts, levels)] if texts and reads else [])
        self.alone = nn.Parameter(torch.zeros(2, WIDTH + tastes[0].shape[1]))
        self.together = nn.Parameter(torch.zeros(WIDTH + tastes[0].shape[1]))

    def forward(self, reviews: torch.Tensor) -> torch.Tensor:
        """For the customer and the product of each of these reviews, blind to what that customer wrote of it."""
        vectors = []
        for side in 0, 1:
            owners, partners = self._owners[side][reviews], self._owners[1 - side]
            rows = self._latest[side][owners]
            vectors.append(self._side(side, owners, (rows >= 0) & (partners[rows] != partners[reviews, None])))
        return (vectors[0] * vectors[1]).sum(dim=1)

    @torch.no_grad()
    def vectors(self) -> tuple[Vector, Vector]:
        """For every customer and product, such that a dot product is the prediction."""
        self.eval()
        left, right = (
            torch.cat([self._side(side, some, rows[some] >= 0) for some in torch.split(torch.arange(len(rows)), 512)])
            for side, rows in enumerate(self._latest)
        )
        return as_array(left), as_array(right)

    def _side(self, side: int, owners: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        read = self.sides[side](self._latest[side][owners], present) if self.sides else torch.zeros(len(owners), WIDTH)
        vector = nn.functional.dropout(torch.cat([read, self._tastes[side][owners]], dim=1), DROPOUT, self.training)
        bias, one = (vector @ self.alone[side])[:, None], torch.ones(len(owners), 1)
        return torch.cat([one, bias, vector] if side else [bias, one, vector * self.together], dim=1)


def train(network: Network, targets: torch.Tensor, seed: int) -> None:
    """Keep the trained state that does best on a fifth of the reviews, and trust its head as far as they bear out."""
    if len(targets) < FEWEST_REVIEWS:
        return
    learning, checking = map(torch.as_tensor, network.cells.folds(5, seed + 1)[0])
    if not (len(learning) and len(checking)):
        return
    checked: list[tuple[float, float, dict[str, torch.Tensor]]] = []

    def loss(step: int) -> torch.Tensor | None:
        if step and step % CHECK_EVERY == 0:
            with torch.no_grad():
                rows = checking[:MAX_CHECKED]
                checked.append((*merit(network.eval()(rows), targets[rows]), deepcopy(network.state_dict())))
            if len(checked) - np.argmax([check[0] for check in checked]) > PATIENCE + 1:
                return None
        rows = learning[torch.randint(len(learning), (BATCH,))]
        return nn.functional.mse_loss(network.train()(rows), targets[rows])

    minimise(network, loss, CHECK_EVERY * MAX_CHECKS + 1, rate=RATE, decay=DECAY)
    _, trust, state = max(checked, key=lambda check: check[0])
    network.load_state_dict(state | {name: trust * state[name] for name in ("alone", "together")})


def merit(guesses: torch.Tensor, targets: torch.Tensor) -> tuple[float, float]:
    """The log evidence for these guesses, and the part of them to believe: Bayes' rule over parts from 0 to 1."""
    parts = torch.linspace(0, 1, 21)
    errors = (targets - parts[:, None] * guesses).square().sum(dim=1)
    fits = -errors / (2 * targets.square().mean() + 1e-9)
    return float(fits.logsumexp(dim=0)), float(fits.softmax(dim=0) @ parts)
