"""A shop's lists: from a request to the customer's history and taste, and through the pipeline."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING

from merchant_client.artefacts import ShopModel
from merchant_client.serving import Edition, Serving
from merchant_client.store import Store
from merchant_client.store.sql import scalar
from shared.catalogue import Catalogue
from shared.errors import WouldWaitError
from shared.federation.taste_table import TasteTable
from shared.identity import IdentityField, normalise
from shared.ranking.blend import Blend
from shared.ranking.pipeline import NO_HISTORY
from shared.ranking.query import LookUp
from shared.ranking.request import Answer, Customer, Item, ListRequest, ShopRequest
from shared.ranking.sparse import Vector

if TYPE_CHECKING:
    from merchant_client.network.link import Link

BEST_SELLERS = Blend(weights={"best_sellers": 1, "range": 1e-6})

Identities = Mapping[IdentityField, Mapping[int, str]]
"""For each field, the customers who have it."""


class Shop:
    """An order, a product or a training shows in the next list."""

    def __init__(self, store: Store, link: "Link | None" = None) -> None:
        """Without a `link`, that of the shop's own membership is opened if a list needs it."""
        self._store, self._given_link, self._serving = store, link, Serving(store)

    @cached_property
    def _link(self) -> "Link | None":
        from merchant_client.network.link import open_link  # slow to import

        return self._given_link or open_link(self._store)

    @property
    def model(self) -> ShopModel | None:
        return self._serving.trained()

    @property
    def edition(self) -> Edition:
        return self._serving.edition(self._store.catalogue_revision())

    @property
    def catalogue(self) -> Catalogue:
        return self.edition.recommender.catalogue

    def recommend(self, request: ShopRequest, plain: bool = False, wait: bool = True) -> Answer:
        """`plain` gives what a shop would show without Highstreet: best sellers, under the same rules.

        Without `wait`, a list that needs the coordinator or a model to be loaded raises WouldWaitError.
        """
        revision, number, stamp = self._store.glance(customer := request.customer)
        edition = self._serving.edition(revision, wait)
        if request.products or request.exclude:
            request = self._with_current_ids(request, edition.recommender.catalogue)
        afresh = plain or self._brings_more_identities(edition, number, customer)
        items = None if afresh else self._kept(edition, request, number, stamp)
        if items is None:
            items = self._scored(edition, request, number, None if plain else customer, plain, wait)
        return Answer(items=items)

    def lists_for(
        self, request: ShopRequest, customers: Iterable[int], identities: Identities
    ) -> Iterator[tuple[int, list[Item]]]:
        with self._store.reading() as db:
            stamps = dict(db.execute("SELECT customer, stamp FROM unchanged"))
        edition = self.edition
        request = self._with_current_ids(request, edition.recommender.catalogue)
        for number in customers:
            if (items := self._kept(edition, request, number, stamps.get(number))) is None:
                items = self._scored(edition, request, number, named(identities, number))
            yield number, items

    def look_up(self, edition: Edition, number: int | None, customer: Customer | None, wait: bool) -> LookUp | None:
        table = edition.trained.elsewhere if edition.trained else None
        return partial(self._taste, table, number, customer, wait) if table and customer else None

    def _kept(self, edition: Edition, request: ListRequest, number: int | None, stamp: int | None) -> list[Item] | None:
        """A customer's list from those worked out ahead, if it is there and nothing of theirs has changed."""
        ahead = edition.ahead
        if ahead is None or number is None or stamp != ahead.stamp or request.products:
            return None
        shortlist = ahead.lists["discover" if request.kind == "discover" else "customer"].get(number)
        return shortlist and edition.recommender.from_shortlist(shortlist, request)

    def _brings_more_identities(self, edition: Edition, number: int | None, customer: Customer | None) -> bool:
        """Beside the one that the store knows, it may have the one that the network links by, or one opted out."""
        several = customer is not None and len(customer.model_fields_set) > 1
        if not (customer and several and edition.trained and edition.trained.elsewhere):
            return False
        return not (self._token(number) and self._store.may_look_up(customer))

    def _token(self, number: int | None) -> bytes | None:
        with self._store.glancing as db:
            token: bytes | None = scalar(db, "SELECT max(token) FROM slot_token WHERE customer = ?", number)
        return token

    def _scored(
        self,
        edition: Edition,
        request: ListRequest,
        number: int | None,
        customer: Customer | None,
        plain: bool = False,
        wait: bool = True,
    ) -> list[Item]:
        recommender = edition.recommender
        history = NO_HISTORY if number is None else self._store.history(number, len(recommender.catalogue))
        if request.kind == "similar" and edition.ahead and not plain:
            query = recommender.query(request, history)
            shortlist = edition.ahead.lists["similar"].get(query.products.item()) if len(query.products) == 1 else None
            if shortlist and (items := recommender.from_shortlist(shortlist, request, query)) is not None:
                return items
        look_up = self.look_up(edition, number, customer, wait)
        return recommender.recommend(request, history, number, look_up, BEST_SELLERS if plain else None)

    def _with_current_ids(self, request: ShopRequest, catalogue: Catalogue) -> ShopRequest:
        if all(id_ in catalogue for id_ in (*request.products, *request.exclude)):
            return request
        current = {field: self._store.product_ids(getattr(request, field)) for field in ("products", "exclude")}
        return request.model_copy(update=current)

    def _taste(self, table: TasteTable, number: int | None, customer: Customer, wait: bool) -> Vector | None:
        if not self._store.may_look_up(customer):
            return None
        token = self._token(number)
        if token is None and self._link and (given := getattr(customer, self._link.field)):
            if not wait:
                raise WouldWaitError
            identity = normalise(self._link.field, given, self._store.settings().phone_region)
            token = self._link.visitor_token(identity, number) if identity else None
        return table.taste(token) if token else None


def named(identities: Identities, number: int) -> Customer:
    return Customer.model_validate({field: holders.get(number) for field, holders in identities.items()})
