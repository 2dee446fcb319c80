"""BNCF: neural collaborative filtering, with each customer's leaning toward volume, period and satisfaction."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from merchant_client.models import composite
from merchant_client.models.bncf.losses import LOSSES
from merchant_client.models.bncf.settings import PAPER, SERVED, Settings
from merchant_client.models.bncf.towers import Towers
from merchant_client.models.device import as_array, fastest_device
from merchant_client.models.lesson import Lesson
from shared.federation.commons import Rows
from shared.federation.steps import MIN_BUYERS
from shared.packing import Floats
from shared.ranking.scorers import Factors

__all__ = ["PAPER", "SERVED", "Bncf", "Settings", "fit"]


class Bncf:
    def __init__(self, lesson: Lesson, settings: Settings = SERVED) -> None:
        self._lesson, self._settings = lesson, settings
        self._random = np.random.default_rng(lesson.seed)
        self._bought = lesson.by_customer(np.ones(len(lesson.product)))
        factors = np.stack(lesson.once(composite.as_served), axis=1)
        factors[:, 0] = np.log1p(factors[:, 0] * lesson.size)
        factors /= factors.max(axis=0, initial=1e-9)
        factors *= settings.factors
        with torch.random.fork_rng([]):
            torch.manual_seed(lesson.seed)
            self.network = Towers(len(lesson.customers), torch.tensor(factors * settings.bias).float(), settings)
        self.network.to(fastest_device())
        if (settings.layers, settings.residual) == (SERVED.layers, SERVED.residual):
            self.adopt(lesson.network.commons.weights)

    def train(self, part: float = 1.0) -> None:
        """Do this part of a whole training."""
        for _ in self.steps(part):
            pass

    def steps(self, part: float = 1.0) -> Iterator[float]:
        """Train, and after each step yield how many epochs are done."""
        if not self._bought.nnz:
            return
        torch.set_num_threads(1)  # the layers are small, and threads that wait for each other starve a busy machine
        settings, network = self._settings, self.network
        loss = LOSSES[settings.loss](self._bought, settings)
        steps = max(1, round(part * min(settings.epochs * loss.steps_an_epoch, settings.max_steps or np.inf)))
        groups = [
            {"params": list(network.parameters(recurse=False)), "lr": settings.rate},
            {"params": list(network.towers.parameters()), "lr": settings.tower_rate},
        ]
        optimiser = torch.optim.Adam(groups, weight_decay=settings.decay, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0 if settings.anneal else 1, steps)
        for step in range(1, steps + 1):
            optimiser.zero_grad()
            torch.autograd.backward(loss(network, self._random))
            optimiser.step()
            schedule.step()
            yield step / loss.steps_an_epoch

    def shared_parts(self) -> dict[str, dict[str, Floats]]:
        """The towers, and the embeddings of products with enough buyers. Nothing of a customer's."""
        data, embeddings = self._lesson.data, as_array(self.network.products)
        attested = (data.buyers >= MIN_BUYERS).nonzero()[0]
        return {
            "bncf_towers": {"towers": as_array(nn.utils.parameters_to_vector(self.network.towers.parameters()))},
            "bncf_products": {data.catalogue.keys[product]: embeddings[product] for product in attested},
        }

    @torch.no_grad()
    def adopt(self, weights: dict[str, Rows]) -> None:
        """Take the network's averages in place of this shop's own."""
        embeddings = self.network.products
        if (towers := weights.get("bncf_towers")) and towers.names:
            nn.utils.vector_to_parameters(embeddings.new_tensor(towers.values[0]), self.network.towers.parameters())
        if products := weights.get("bncf_products"):
            positions = self._lesson.data.catalogue.positions_in(products.names)
            (shared,) = (positions >= 0).nonzero()
            embeddings[shared] = embeddings.new_tensor(products.values[positions[shared]])

    @torch.no_grad()
    def scorer(self) -> Factors:
        left, right = self.network(np.arange(len(self._lesson.customers)), np.arange(self._lesson.size))
        return Factors(
            source="related",
            reason="Bought by customers with similar orders",
            customers=self._lesson.customers,
            customer_vectors=as_array(left),
            product_vectors=as_array(right),
        )


def fit(lesson: Lesson, settings: Settings = SERVED) -> Factors:
    model = Bncf(lesson, settings)
    model.train()
    return model.scorer()
