"""HAER's first part: three self-attention blocks turn a customer's actions into a preference, which is trained to
point at the products that they go on to want.
"""

import numpy as np
import torch
from torch import nn

from merchant_client.models.lesson import Lesson
from merchant_client.reviews.networks import latest, masked_softmax, minimise
from shared.ranking.history import Action

WIDTH = 32
BLOCKS = 3
ACTIONS = 16
"""How many of a customer's latest actions are read."""
SHARPNESS = 8.0
BATCH, NEGATIVES = 256, 256
EPOCHS, MAX_STEPS = 12, 500

Tastes = tuple[torch.Tensor, torch.Tensor]
"""Unit vectors for customers and for products, or zeros for those without an action."""


class SelfAttention(nn.Module):
    """The paper's equations 2 to 4, averaged over the actions."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project, self.relate = nn.Linear(width, width), nn.Linear(width, width, bias=False)

    def forward(self, actions: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        projected = self.project(actions).relu()
        weights = masked_softmax(self.relate(projected) @ actions.transpose(1, 2), present[:, None])
        attended: torch.Tensor = (weights @ projected * present[..., None]).sum(dim=1)
        return attended / present.sum(dim=1, keepdim=True).clamp(min=1)


class Encoder(nn.Module):
    def __init__(self, products: int) -> None:
        super().__init__()
        self.products = nn.Parameter(0.1 * torch.randn(products, WIDTH))
        self.kinds = nn.Parameter(torch.zeros(len(Action), WIDTH))
        self.blocks = nn.ModuleList(SelfAttention(WIDTH) for _ in range(BLOCKS))
        self.latent, self.features = _two_layers(BLOCKS * WIDTH), _two_layers(WIDTH)

    def preferences(self, products: torch.Tensor, kinds: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        actions = (nn.functional.embedding(products, self.products) + nn.functional.embedding(kinds, self.kinds)).relu()
        joined = torch.cat([block(actions, present) for block in self.blocks], dim=1)
        return nn.functional.normalize(self.latent(joined))

    def targets(self, products: torch.Tensor) -> torch.Tensor:
        return nn.functional.normalize(self.features(nn.functional.embedding(products, self.products)))


def _two_layers(width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH))


def none(shape: tuple[int, int]) -> Tastes:
    return torch.zeros(shape[0], WIDTH), torch.zeros(shape[1], WIDTH)


def encode(lesson: Lesson, shape: tuple[int, int]) -> Tastes:
    """The first rows of customers are those of `lesson.customers`.

    The paper's loss, minus the log of a cosine, is least when all vectors are the same. Here the cosine with the
    wanted product is set against those with products drawn at random.
    """
    customers, products = none(shape)
    histories = [lesson.data.history(customer) for customer in lesson.customers.tolist()]
    if not histories:
        return customers, products
    owner = np.arange(len(histories)).repeat(list(map(len, histories)))
    product = torch.tensor(np.concatenate([history.product for history in histories]))
    kind = torch.tensor(np.concatenate([history.action for history in histories])).long()
    recent, encoder = latest(owner, len(histories), ACTIONS), Encoder(shape[1])
    whose = torch.tensor(owner)
    (wanted,) = torch.where(kind != Action.DISLIKE)

    def loss(_: int) -> torch.Tensor:
        chosen = wanted[torch.randint(len(wanted), (BATCH,))]
        rows = recent[whose[chosen]]
        present = (rows >= 0) & (product[rows] != product[chosen, None]) & (torch.rand(rows.shape) > 0.3)
        preference = encoder.preferences(product[rows], kind[rows], present)
        own = (preference * encoder.targets(product[chosen])).sum(dim=1, keepdim=True)
        others = preference @ encoder.targets(torch.randint(lesson.size, (NEGATIVES,))).T
        return -(SHARPNESS * torch.cat([own, others], dim=1)).log_softmax(dim=1)[:, 0].mean()

    minimise(encoder, loss, min(-(-EPOCHS * len(wanted) // BATCH), MAX_STEPS), rate=0.003)
    with torch.no_grad():
        parts = [encoder.preferences(product[rows], kind[rows], rows >= 0) for rows in torch.split(recent, 4096)]
        customers[: len(histories)], products[:-1] = torch.cat(parts), encoder.targets(torch.arange(lesson.size))
    return customers, products
