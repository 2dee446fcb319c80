"""The network: a tower for customers and one for products, and each customer's leanings."""

from itertools import pairwise

import torch
from torch import nn

from merchant_client.models.bncf.settings import Settings
from shared.ranking.sparse import Numbers


class Tower(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        layers = [nn.Linear(*pair) for pair in pairwise(settings.layers)]
        parts = [part for layer in layers for part in (layer, nn.ReLU())]
        self.residual = settings.residual
        if self.residual:
            parts.pop()
            for weights in layers[-1].parameters():
                nn.init.zeros_(weights)
        self.layers = nn.Sequential(*parts)

    def forward(self, embeddings: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = self.layers(embeddings)
        return embeddings + outputs if self.residual else outputs


class Towers(nn.Module):
    factors: torch.Tensor

    def __init__(self, customers: int, factors: torch.Tensor, settings: Settings) -> None:
        super().__init__()
        self.towers = nn.ModuleList(Tower(settings) for _ in range(2))  # first, so that all shops start alike
        self.customers = nn.Parameter(0.05 * torch.randn(customers, settings.layers[0]))
        self.products = nn.Parameter(0.05 * torch.randn(len(factors), settings.layers[0]))
        self.leanings = nn.Parameter(torch.zeros(customers, factors.shape[1]))
        self.register_buffer("factors", factors)

    def forward(self, customers: Numbers, products: Numbers) -> tuple[torch.Tensor, torch.Tensor]:
        """Vectors whose dot product is the score."""
        who, what = (torch.as_tensor(ids, device=self.factors.device) for ids in (customers, products))
        return (
            torch.cat([self.towers[0](self.customers.index_select(0, who)), self.leanings.index_select(0, who)], dim=1),
            torch.cat([self.towers[1](self.products.index_select(0, what)), self.factors.index_select(0, what)], dim=1),
        )
