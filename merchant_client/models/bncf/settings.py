"""BNCF as it is served, and as its paper gives it."""

from dataclasses import dataclass
from typing import Literal

from shared.federation.bncf_shape import LAYERS


@dataclass(frozen=True)
class Settings:
    layers: tuple[int, ...] = LAYERS
    residual: bool = True
    """A tower adds a correction to its input, and starts at none. One that ends in a ReLU gives everyone one list."""
    bias: bool = True
    factors: tuple[bool, bool, bool] = (True, True, True)
    """Which of volume, period and satisfaction the bias has."""
    loss: Literal["softmax", "bpr"] = "softmax"
    batch: int = 512
    """Customers under the softmax, and triplets under BPR."""
    negatives: int = 4
    """Under the softmax, for each customer of a batch, who all share them. Under BPR, for each purchase."""
    pull: float = 0.65
    """The softmax's penalty on the towers' outputs. At 1, it just erases the patterns that chance alone would make."""
    rate: float = 0.05
    tower_rate: float = 0.002
    anneal: bool = True
    decay: float = 0
    epochs: int = 50
    max_steps: int | None = 100


SERVED = Settings()
PAPER = Settings(
    residual=False,
    loss="bpr",
    batch=256,
    rate=1e-3,
    tower_rate=1e-3,
    anneal=False,
    decay=1e-5,
    epochs=200,
    max_steps=None,
)
