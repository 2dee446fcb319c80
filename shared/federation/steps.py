"""The requests of a round and their answers. The limits, bounds and noise here are enforced by the agent's own copy."""

from typing import Annotated, ClassVar

from pydantic import Field

from shared.catalogue import Catalogue
from shared.federation.bncf_shape import EMBEDDING, TOWERS
from shared.federation.commons import Commons, Rows
from shared.federation.protocol import Cells, Request, SumRequest
from shared.federation.taste_table import MAX_SLOTS, TASTE, WIDTH, TasteTable
from shared.packing import Packed
from shared.ranking.model import Model
from shared.ranking.policy import NO_POLICY, Policy

MIN_BUYERS = 10
"""The fewest customers behind a vector that is averaged, a product that is published, and a shop that contributes."""
COHORT_SIZE = 10
MIN_BATCH = 10
"""The fewest customers whose new orders may make the difference between two rounds."""
HELD_BACK_DAYS = 14
NOISE = 0.2
SEASON_DAYS = 91
"""How long a shop repeats its cohorts' means, by its own clock."""
TASTE_NOISE = 0.02
"""On each dimension of a cohort's taste: about what one product of one customer adds along its own direction."""
MIN_SHARERS = 2
"""The fewest members who must have bought a product for it to count among their cohort's purchases."""
MAX_SHARED_PRODUCTS = 20_000
MAX_WORDS = 20_000
MAX_PAIRED_PRODUCTS = 3000
MAX_PAIR_SUMS = 4
"""The most sums of pairs that one order may enter in its life."""
MAX_SALES_SUMS = 30
"""The most sums of best sellers that a shop enters between two batches. Each has fresh noise, which a mean lessens."""
MAX_VOTERS = 2000
"""A larger shop's statistics for the shared read-out are scaled down to those of this many customers."""

SHARD_WIDTHS = {"pp2vec": 2 * TASTE, "bncf_products": EMBEDDING, "bncf_towers": TOWERS}
"""The parts that are averaged, and the length of a row in each."""

Keys = Annotated[list[str], Field(max_length=MAX_SHARED_PRODUCTS)]


class Census(Request):
    step: ClassVar = "catalogue"
    purpose: ClassVar = "List the products that are not private, so that those that several shops sell can be found"


class Headcount(SumRequest):
    step: ClassVar = "headcount"
    purpose: ClassVar = "Add up the shops' numbers of customers, in tens, to size the taste table"

    def layout(self) -> dict[str, Cells]:
        return {"tens": Cells((1,), 1e5)}


class Shard(SumRequest):
    """Train on from `weights`. For each name in `tokens` and `products`, give a row and then a vote of 1, or zeros."""

    step: ClassVar = "shard"
    purpose: ClassVar = "Average PP2Vec's and BNCF's weights, for products and words with at least 10 buyers here"
    number: int
    products: Keys
    tokens: list[str] = Field(max_length=MAX_SHARED_PRODUCTS + MAX_WORDS + 100)
    weights: dict[str, Rows]

    @property
    def names(self) -> dict[str, list[str]]:
        return {"pp2vec": self.tokens, "bncf_products": self.products, "bncf_towers": ["towers"]}

    def layout(self) -> dict[str, Cells]:
        return {part: Cells((len(names), SHARD_WIDTHS[part] + 1), 16) for part, names in self.names.items()}


class Sales(SumRequest):
    step: ClassVar = "best sellers"
    purpose: ClassVar = "Add up noised shares of sales, for products that several shops sell"
    products: Keys

    def layout(self) -> dict[str, Cells]:
        return dict.fromkeys(("usual", "first", "again"), Cells((len(self.products),), 1000, NOISE))


class Pairs(SumRequest):
    """The cells above the diagonal, row by row."""

    step: ClassVar = "pairs"
    purpose: ClassVar = "Add up, with noise, how often products that several shops sell are bought together"
    products: list[str] = Field(max_length=MAX_PAIRED_PRODUCTS)

    def layout(self) -> dict[str, Cells]:
        count = len(self.products)
        return {"pairs": Cells((count * (count - 1) // 2,), 2000, NOISE)}


class Tastes(SumRequest):
    step: ClassVar = "tastes"
    purpose: ClassVar = "Add the mean tastes and purchases of cohorts of at least 10 customers into the taste table"
    products: Keys
    vectors: Rows
    salt: bytes = Field(min_length=16, max_length=32)
    slots: int = Field(ge=2, le=MAX_SLOTS)

    def layout(self) -> dict[str, Cells]:
        return {
            "table": Cells((self.slots, WIDTH), 64),
            "gram": Cells((TASTE, TASTE), MAX_VOTERS),
            "moments": Cells((len(self.products), TASTE), 256),
        }


class Publish(Request):
    """The round's results. The answer is the shop's `Storefront`."""

    step: ClassVar = "storefront"
    purpose: ClassVar = "Publish the catalogue, the cold-start order, the read-out and related products, for serving"
    round: int
    commons: Commons
    table: TasteTable | None
    contributors: list[str]
    """The shops whose parts are in `table`."""


class Storefront(Packed):
    """All that the coordinator holds of a shop. The model leaves out the network's own signals, which it adds."""

    catalogue: Catalogue
    model: Model
    policy: Policy = NO_POLICY
