"""The parts that the networks over text have in common."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
import torch
from torch import nn

from merchant_client.reviews.records import Vocabulary
from shared.ranking.sparse import Numbers


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        yield


def minimise(
    network: nn.Module, loss: Callable[[int], torch.Tensor | None], steps: int, rate: float, decay: float = 0
) -> None:
    """AdamW on the loss of each step, until there is none. Adam's own decay wipes out weights of small slope."""
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=decay, fused=True)
    for step in range(steps):
        if (error := loss(step)) is None:
            return
        optimiser.zero_grad()
        torch.autograd.backward(error)
        optimiser.step()


def masked_softmax(scores: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
    """Over the last axis. Where nothing is present, all weights are zero."""
    return scores.masked_fill(~present, -1e9).softmax(dim=-1) * present


def latest(owners: Numbers, count: int, width: int) -> torch.Tensor:
    """For each of `count` owners, the last `width` places in `owners` that are theirs, and then −1."""
    age = pd.Series(owners).groupby(owners).cumcount(ascending=False).to_numpy()
    table, (places,) = np.full((count, width), -1), (age < width).nonzero()
    table[owners[places], age[places]] = places
    return torch.as_tensor(table)


def padded_rows(rows: Sequence[Numbers], width: int) -> torch.Tensor:
    """The start of each row, and zeros after its end."""
    table = np.zeros((len(rows), width), np.int64)
    for padded, row in zip(table, rows, strict=True):
        padded[: len(row)] = row[:width]
    return torch.as_tensor(table)


class TextCnn(nn.Module):
    """A convolution over each three words' fixed CBOW vectors, and each filter's greatest answer."""

    def __init__(self, vocabulary: Vocabulary, filters: int) -> None:
        super().__init__()
        width = vocabulary.vectors.shape[1]
        self.vectors = torch.tensor(vocabulary.vectors) * width**0.5
        self.convolution = nn.Conv1d(width, filters, 3, padding=1)

    def forward(self, words: torch.Tensor) -> torch.Tensor:
        answers: torch.Tensor = self.convolution(nn.functional.embedding(words, self.vectors).transpose(1, 2))
        return answers.max(dim=2).values.relu()
