"""The shapes that a fitted model can take. Many methods share one: EASE and bought-together are both `Neighbours`."""

from typing import Annotated

from pydantic import Field

from shared.ranking.scorers.base import Scorer
from shared.ranking.scorers.behaviour import Behaviour
from shared.ranking.scorers.customers import Factors, LikelyBuyers, Lookalikes
from shared.ranking.scorers.ecf import PaperEcf
from shared.ranking.scorers.lingering import Lingering
from shared.ranking.scorers.network import NetworkPairs, Readout
from shared.ranking.scorers.priors import Prior, Range
from shared.ranking.scorers.related import Namesakes, Neighbours
from shared.ranking.scorers.repeats import Browsing, Due, Repeats, Staples
from shared.ranking.scorers.reviews import NeedFit, Praised, Stars

AnyScorer = Annotated[
    Behaviour
    | Browsing
    | Due
    | Factors
    | LikelyBuyers
    | Lingering
    | Lookalikes
    | Namesakes
    | NeedFit
    | Neighbours
    | NetworkPairs
    | PaperEcf
    | Praised
    | Prior
    | Range
    | Readout
    | Repeats
    | Staples
    | Stars,
    Field(discriminator="type"),
]

__all__ = [
    "AnyScorer",
    "Behaviour",
    "Browsing",
    "Due",
    "Factors",
    "LikelyBuyers",
    "Lingering",
    "Lookalikes",
    "Namesakes",
    "NeedFit",
    "Neighbours",
    "NetworkPairs",
    "PaperEcf",
    "Praised",
    "Prior",
    "Range",
    "Readout",
    "Repeats",
    "Scorer",
    "Staples",
    "Stars",
]
