"""BNCF: neural collaborative filtering, with each customer's leaning toward volume, period and satisfaction."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from merchant_client.models import composite
from merchant_client.models.lesson import Lesson
from shared.federation.bncf_shape import LAYERS
from shared.federation.commons import Rows
from shared.federation.steps import MIN_BUYERS
from shared.packing import Floats
from shared.ranking.scorers import Factors
from shared.ranking.sparse import Numbers


@dataclass(frozen=True)
class Settings:
    """The served settings: large batches at a high rate, which two cores get through in seconds."""

    layers: tuple[int, ...] = LAYERS
    bias: bool = True
    factors: tuple[bool, bool, bool] = (True, True, True)
    """Which of volume, period and satisfaction the bias has."""
    negatives: int = 4
    batch: int = 8192
    rate: float = 0.01
    anneal: bool = True
    decay: float = 1e-6
    pull: float = 0.03
    """A penalty on the spread of the towers' outputs. Without it, sparse data is learnt by heart within seconds."""
    epochs: int = 50
    max_steps: int | None = 300


SERVED = Settings()
PAPER = Settings(batch=256, rate=0.001, anneal=False, decay=1e-5, pull=0, epochs=200, max_steps=None)


class Towers(nn.Module):
    def __init__(self, customers: int, factors: torch.Tensor, settings: Settings) -> None:
        super().__init__()
        self.towers = nn.ModuleList(_tower(settings.layers) for _ in range(2))  # first, so that all shops start alike
        self.customers = nn.Parameter(0.1 * torch.randn(customers, settings.layers[0]))
        self.products = nn.Parameter(0.1 * torch.randn(len(factors), settings.layers[0]))
        self.leanings = nn.Parameter(torch.zeros(customers, factors.shape[1]))
        self.factors = factors

    def forward(self, customers: torch.Tensor, products: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Vectors whose dot product is the score."""
        return (
            torch.cat([self.towers[0](self.customers[customers]), self.leanings[customers]], dim=1),
            torch.cat([self.towers[1](self.products[products]), self.factors[products]], dim=1),
        )


def _tower(layers: tuple[int, ...]) -> nn.Sequential:
    return nn.Sequential(*(part for pair in pairwise(layers) for part in (nn.Linear(*pair), nn.ReLU())))


def _distinct(ids: Numbers) -> tuple[torch.Tensor, torch.Tensor]:
    """The distinct ids, and where each of `ids` is among them."""
    distinct, places = np.unique(ids, return_inverse=True)
    return torch.from_numpy(distinct), torch.from_numpy(places)


class Bncf:
    def __init__(self, lesson: Lesson, settings: Settings = SERVED) -> None:
        self._lesson, self._settings = lesson, settings
        self._random = np.random.default_rng(lesson.seed)
        bought = lesson.by_customer(np.ones(len(lesson.product))).tocoo()
        self._pairs = np.sort(bought.row.astype(np.int64) * lesson.size + bought.col)
        factors = np.stack(lesson.once(composite.as_served), axis=1)
        factors[:, 0] = np.log1p(factors[:, 0] * lesson.size)
        factors /= factors.max(axis=0, initial=1e-9)
        factors *= settings.factors
        with torch.random.fork_rng([]):
            torch.manual_seed(lesson.seed)
            self.network = Towers(len(lesson.customers), torch.tensor(factors * settings.bias).float(), settings)
        if settings.layers == SERVED.layers:
            self.adopt(lesson.network.commons.weights)

    def train(self, part: float = 1.0) -> None:
        """Minimise the BPR loss, for this part of a whole training."""
        settings, size = self._settings, self._lesson.size
        if not len(self._pairs):
            return
        torch.set_num_threads(1)  # the layers are small, and threads that wait for each other starve a busy machine
        count = min(max(settings.batch // settings.negatives, 1), len(self._pairs))
        steps = min(settings.epochs * len(self._pairs) // count, settings.max_steps or 2**62)
        optimiser = torch.optim.Adam(self.network.parameters(), settings.rate, weight_decay=settings.decay, fused=True)
        steps = max(1, round(steps * part))
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0 if settings.anneal else 1, steps)
        for _ in range(steps):
            customer, bought = np.divmod(self._random.choice(self._pairs, count), size)
            others = self._random.integers(size, size=(count, settings.negatives))
            drawn = customer[:, None] * size + others
            unbought = self._pairs.take(np.searchsorted(self._pairs, drawn), mode="clip") != drawn
            customers, who = _distinct(customer)  # each tower runs once for each id
            products, what = _distinct(np.column_stack([bought, others]))
            left, right = self.network(customers, products)
            scores = (nn.functional.embedding(who, left)[:, None] * nn.functional.embedding(what, right)).sum(dim=2)
            loss = (nn.functional.softplus(scores[:, 1:] - scores[:, :1]) * torch.tensor(unbought)).mean()
            for outputs in left, right[:, :-3], right[what[:, 0], :-3]:
                loss = loss + settings.pull * outputs.var(dim=0, correction=0).sum()
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()

    def shared_parts(self) -> dict[str, dict[str, Floats]]:
        """The towers, and the embeddings of products with enough buyers. Nothing of a customer's."""
        data, embeddings = self._lesson.data, self.network.products.detach().numpy()
        attested = (data.buyers >= MIN_BUYERS).nonzero()[0]
        return {
            "bncf_towers": {"towers": nn.utils.parameters_to_vector(self.network.towers.parameters()).detach().numpy()},
            "bncf_products": {data.catalogue.keys[product]: embeddings[product] for product in attested},
        }

    @torch.no_grad()
    def adopt(self, weights: dict[str, Rows]) -> None:
        """Take the network's averages in place of this shop's own."""
        if (towers := weights.get("bncf_towers")) and towers.names:
            nn.utils.vector_to_parameters(torch.tensor(towers.values[0]), self.network.towers.parameters())
        if products := weights.get("bncf_products"):
            positions = self._lesson.data.catalogue.positions_in(products.names)
            self.network.products[torch.tensor(positions >= 0)] = torch.tensor(
                products.values[positions[positions >= 0]]
            )

    @torch.no_grad()
    def scorer(self) -> Factors:
        left, right = self.network(torch.arange(len(self._lesson.customers)), torch.arange(self._lesson.size))
        return Factors(
            source="related",
            reason="Bought by customers with similar orders",
            customers=self._lesson.customers,
            customer_vectors=left.numpy(),
            product_vectors=right.numpy(),
        )


def fit(lesson: Lesson, settings: Settings = SERVED) -> Factors:
    model = Bncf(lesson, settings)
    model.train()
    return model.scorer()
