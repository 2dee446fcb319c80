"""HAER's second part: the stars that a review's text implies, by a bidirectional RNN over its words' vectors."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from torch import nn

from merchant_client.models.device import as_array
from merchant_client.reviews import text
from merchant_client.reviews.language_model import MAX_TOKENS, LanguageModel
from merchant_client.reviews.networks import minimise, padded_rows
from merchant_client.reviews.records import Reader
from shared.ranking.sparse import Numbers, Vector

WIDTH = 32
BATCH, EPOCHS, MAX_STEPS = 64, 4, 600
FEWEST_RATED = 100
BERT_REVIEWS = 1500
"""BERT reads this many of the latest reviews, in over a minute. The others are read from their CBOW vectors."""


class BiRnn(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, WIDTH)
        self.rnn = nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.head = nn.Linear(2 * WIDTH, 5)

    def forward(self, words: torch.Tensor) -> torch.Tensor:
        """The logits of one to five stars. A vector of zeros is no word."""
        present = words.any(dim=2, keepdim=True)
        states = self.rnn(self.narrow(words) * present)[0] * present
        logits: torch.Tensor = self.head(states.sum(dim=1) / present.sum(dim=1).clamp(min=1))
        return logits


def stars_in_text(reviews: pd.DataFrame, reader: Reader, bert: bool) -> Vector:
    """Where too few reviews have stars to train on, the shop's usual sentiment stands in."""
    felt, ratings = 3 + 2 * reviews["sentiment"].to_numpy(), reviews["rating"].to_numpy()
    texts = [" ".join(text.sentences(review)) for review in reviews["text"]]
    (written,) = np.nonzero([bool(review) for review in texts])

    def read(places: Numbers, vectors: Callable[[torch.Tensor], torch.Tensor]) -> None:
        if (~np.isnan(ratings[places])).sum() >= FEWEST_RATED:
            felt[places] = _learn_and_read(vectors, ratings[places])

    vocabulary = reader.vocabulary
    words = padded_rows([vocabulary.rows(text.words(texts[place])) for place in written], MAX_TOKENS)
    table = torch.tensor(vocabulary.vectors) * vocabulary.vectors.shape[1] ** 0.5
    read(written, lambda rows: table[words[rows]])
    if bert and reader.language_model and len(written) >= FEWEST_RATED:
        model = LanguageModel(reader.language_model)
        newest = np.array([place for place in written[-BERT_REVIEWS:] if model.understands(texts[place])], np.intp)
        states = model.states([texts[place] for place in newest])
        read(newest, lambda rows: states[rows])
    return np.asarray(felt)


def _learn_and_read(vectors: Callable[[torch.Tensor], torch.Tensor], ratings: Vector) -> Vector:
    everything, stars = torch.arange(len(ratings)), torch.tensor(ratings).round()
    rated, network = everything[~stars.isnan()], BiRnn(vectors(everything[:1]).shape[2])

    def loss(_: int) -> torch.Tensor:
        rows = rated[torch.randint(len(rated), (BATCH,))]
        return nn.functional.cross_entropy(network(vectors(rows)), stars[rows].long() - 1)

    minimise(network, loss, int(np.clip(EPOCHS * len(rated) // BATCH, 60, MAX_STEPS)), rate=0.005)
    with torch.no_grad():
        chances = torch.cat([network(vectors(rows)).softmax(dim=1) for rows in torch.split(everything, 256)])
    return as_array(chances @ torch.arange(1.0, 6.0))
