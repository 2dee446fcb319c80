"""What is asked of a list and what is answered, alike on the agent, the coordinator and the command line."""

import os
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_LIST = 1000
MAX_IDS = 10_000

Kind = Literal["customer", "discover", "basket", "similar"]
Source = Literal["history", "related", "network", "reviews", "cold_start"]
Text = Annotated[str, Field(max_length=1000)]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class ListRequest(Strict):
    """Everything about a list except whom it is for, which the agent and the coordinator name differently."""

    kind: Kind | None = Field(None, description="By default `basket` if `products` are given, else `customer`.")
    products: list[Text] = Field(
        default_factory=list, max_length=MAX_IDS, description="The basket, or the product to find others like."
    )
    n: int = Field(10, ge=1, le=MAX_LIST)
    offset: int = Field(0, ge=0, le=1_000_000)
    exclude: list[Text] = Field(default_factory=list, max_length=MAX_IDS)
    category: Text | None = None
    min_price: float | None = None
    max_price: float | None = None

    @property
    def wanted(self) -> Kind:
        return self.kind or ("basket" if self.products else "customer")


class Customer(Strict):
    """A customer as the shop knows them."""

    email: Text | None = None
    phone: Text | None = None
    member_id: Text | None = None
    customer_id: Text | None = None
    visitor_id: Text | None = None


class ShopRequest(ListRequest):
    customer: Customer | None = None


@dataclass(slots=True)
class Item:
    product_id: str
    name: str
    score: float
    source: Source
    reason: str


class Answer(BaseModel):
    id: str = Field(default_factory=lambda: os.urandom(12).hex())
    items: list[Item]
