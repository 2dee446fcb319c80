"""Two ways to learn from who bought what. In both, a tower runs once for each distinct id of a batch."""

import numpy as np
import torch
from torch.nn import functional

from merchant_client.models.bncf.settings import Settings
from merchant_client.models.bncf.towers import Towers
from merchant_client.models.lesson import Matrix

MOST_BATCHES, MOST_GROWTH = 12, 4
"""A large shop's batches grow until an epoch has only MOST_BATCHES, but no more than MOST_GROWTH times."""


class Bpr:
    """The paper's: a product that the customer bought should outscore each of a few that they did not."""

    def __init__(self, bought: Matrix, settings: Settings) -> None:
        cells = bought.tocoo()
        self._size, self._negatives = bought.shape[1], settings.negatives
        self._pairs = np.sort(cells.row.astype(np.int64) * self._size + cells.col)
        self._count = min(max(settings.batch // settings.negatives, 1), bought.nnz)
        self.steps_an_epoch = bought.nnz / self._count

    def __call__(self, network: Towers, random: np.random.Generator) -> torch.Tensor:
        customer, bought = np.divmod(random.choice(self._pairs, self._count), self._size)
        others = random.integers(self._size, size=(self._count, self._negatives))
        drawn = customer[:, None] * self._size + others
        unbought = self._pairs.take(np.searchsorted(self._pairs, drawn), mode="clip") != drawn
        customers, who = np.unique(customer, return_inverse=True)
        products, what = np.unique(np.column_stack([bought, others]), return_inverse=True)
        left, right = network(customers, products)
        scores = (left[who][:, None] * right[what]).sum(dim=2)
        return torch.mean(functional.softplus(scores[:, 1:] - scores[:, :1]) * scores.new_tensor(unbought))


class Softmax:
    """All that a customer bought should stand out of the whole range, for which one draw of products stands in.

    The penalty on both towers' outputs acts as a threshold on the strength of a pattern. That of the strongest pattern
    in random purchases is about the sum of the square roots of the mean purchases a customer and buyers a product, so
    one setting fits sparse reviews and dense orders.
    """

    def __init__(self, bought: Matrix, settings: Settings) -> None:
        customers, size = bought.shape
        self._bought, self._buyers = bought, np.bincount(bought.indices, minlength=size)
        odds = np.sqrt(self._buyers + 1)
        self._chances = np.minimum(settings.batch * settings.negatives * odds / odds.sum(), 1)
        self._count = min(max(settings.batch, customers // MOST_BATCHES), MOST_GROWTH * settings.batch, customers)
        self.steps_an_epoch = customers / self._count
        noise = np.sqrt(bought.nnz / customers) + np.sqrt(bought.nnz / np.count_nonzero(self._buyers))
        self._pull = float(settings.pull * noise / 2)

    def __call__(self, network: Towers, random: np.random.Generator) -> torch.Tensor:
        customers = random.choice(self._bought.shape[0], self._count, replace=False)
        theirs, drawn = self._bought[customers], random.random(len(self._chances)) < self._chances
        buyers = np.bincount(theirs.indices, minlength=len(drawn))
        products = np.concatenate([np.flatnonzero(drawn), np.flatnonzero(buyers * ~drawn)])
        places = np.empty(len(drawn), np.int64)
        places[products] = np.arange(len(products))

        left, right = network(customers, products)
        members, starts = (left.new_tensor(ids, dtype=torch.int64) for ids in (places[theirs.indices], theirs.indptr))
        own = (left * functional.embedding_bag(members, right, starts[:-1])).sum(dim=1)
        stands_for = left.new_tensor(-np.log(self._chances[drawn]))
        whole_range = torch.addmm(stands_for, left, right[: len(stands_for)].T).logsumexp(dim=1)
        misfit = left.new_tensor(np.diff(theirs.indptr)) @ functional.softplus(whole_range - own)

        part_of_buyers = left.new_tensor(buyers[products] / self._buyers[products].clip(1))
        spread = (left - left.mean(dim=0)).square().sum() + part_of_buyers @ right[:, :-3].square().sum(dim=1)
        return torch.add(misfit, spread, alpha=self._pull) * (self.steps_an_epoch / self._bought.nnz)


LOSSES: dict[str, type[Bpr | Softmax]] = {"bpr": Bpr, "softmax": Softmax}
