"""All that the coordinator serves from, as one round left it."""

from collections.abc import Mapping
from functools import cached_property

from shared.catalogue import Catalogue, Product
from shared.errors import UserError
from shared.federation.commons import Commons
from shared.federation.steps import Publish, Storefront
from shared.federation.taste_table import TasteTable
from shared.membership import Amendment, Shelf
from shared.packing import Packed
from shared.ranking.pipeline import Recommender
from shared.ranking.request import Item, ListRequest


class Snapshot(Packed):
    number: int = 0
    shops: list[str] = []
    """Those that published in this round. Others keep their storefront from an earlier one."""
    contributors: list[str] = []
    note: str = ""
    """Why nothing was summed, if so."""
    commons: Commons = Commons()
    table: TasteTable | None = None
    storefronts: dict[str, Storefront] = {}

    def followed_by(self, results: Publish, published: dict[str, Storefront], note: str) -> "Snapshot":
        kept = {shop: _without_readout(storefront) for shop, storefront in self.storefronts.items()}
        return Snapshot(
            number=results.round,
            shops=sorted(published),
            contributors=results.contributors,
            note=note,
            commons=results.commons,
            table=results.table,
            storefronts=kept | published,
        )

    def without(self, shop: str) -> "Snapshot":
        return self._with({name: storefront for name, storefront in self.storefronts.items() if name != shop})

    def amended(self, amendments: Mapping[str, Amendment]) -> "Snapshot":
        """Other shops keep what has been worked out for them."""
        changed = {
            shop: _amended(self.storefronts[shop], amendments[shop]) for shop in amendments.keys() & self.storefronts
        }
        snapshot = self._with(self.storefronts | changed)
        snapshot._recommenders.update(each for each in self._recommenders.copy().items() if each[0] not in changed)
        snapshot._shelves.update(each for each in self._shelves.copy().items() if each[0] not in changed)
        return snapshot

    def shelf(self, shop: str) -> Shelf:
        """Empty for a shop that has no storefront."""
        if shop not in self._shelves and (storefront := self.storefronts.get(shop)):
            products = [product for product in storefront.catalogue.products if not product.private]
            self._shelves[shop] = Shelf(
                categories={product.id: product.category for product in products},
                unavailable=[product.id for product in products if not product.available],
                policy=storefront.policy,
            )
        return self._shelves.get(shop, Shelf())

    def recommend(self, shop: str, request: ListRequest, token: bytes | None) -> list[Item]:
        """ECF for a customer whose token the taste table knows, and the cold-start list for anyone else."""
        if shop not in self._recommenders:
            self._recommenders[shop] = self._recommender(shop)
        taste = self.table.taste(token) if self.table and token else None
        return self._recommenders[shop].recommend(request, look_up=None if taste is None else lambda: taste)

    @cached_property
    def _recommenders(self) -> dict[str, Recommender]:
        return {}

    @cached_property
    def _shelves(self) -> dict[str, Shelf]:
        return {}

    def _with(self, storefronts: dict[str, Storefront]) -> "Snapshot":
        return Snapshot(**{name: getattr(self, name) for name in Snapshot.model_fields} | {"storefronts": storefronts})

    def _recommender(self, shop: str) -> Recommender:
        if shop not in self.storefronts:
            raise UserError(f"{shop} has no storefront yet: it publishes one in its first round", 404)
        storefront = self.storefronts[shop]
        model = storefront.model.with_scorers(storefront.model.scorers | self.commons.scorers(storefront.catalogue))
        return Recommender(model, storefront.catalogue, storefront.policy)


def _amended(storefront: Storefront, amendment: Amendment) -> Storefront:
    """A withdrawn product leaves a blank, since the model knows the others by their places."""
    withdrawn, products = set(amendment.withdrawn), list(storefront.catalogue.products)
    for number, product in enumerate(products):
        if product.id in withdrawn:
            products[number] = Product(id=f" withdrawn {number}", available=False, private=True)
        elif (available := amendment.available.get(product.id, product.available)) != product.available:
            products[number] = product.model_copy(update={"available": available})
    catalogue = Catalogue(products=products).following(storefront.catalogue)
    policy = (amendment.policy or storefront.policy).within(catalogue)
    return storefront.model_copy(update={"catalogue": catalogue, "policy": policy})


def _without_readout(storefront: Storefront) -> Storefront:
    """A shop's own read-out holds only for the table that it was fitted on."""
    scorers = {name: scorer for name, scorer in storefront.model.scorers.items() if scorer.type != "readout"}
    return storefront.model_copy(update={"model": storefront.model.with_scorers(scorers)})
