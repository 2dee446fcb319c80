"""From a request to a list: score, blend, rules, page, reasons. The agent, the coordinator and the simulations all
serve through this.
"""

import hashlib
import json
from functools import cached_property

import numpy as np

from shared.catalogue import Catalogue
from shared.ranking.blend import Blend, Mixer, Scores
from shared.ranking.history import History
from shared.ranking.model import Model
from shared.ranking.policy import NO_POLICY, Policy
from shared.ranking.query import LookUp, Query
from shared.ranking.reasons import Explainer
from shared.ranking.request import Item, ListRequest
from shared.ranking.rules import Rules
from shared.ranking.shortlists import DEPTH, Shortlist
from shared.ranking.sparse import Numbers

NO_HISTORY = History()
STRANGER_DEPTH = 200


class Recommender:
    """A model over the catalogue as it is now, which may have grown since training."""

    def __init__(self, model: Model, catalogue: Catalogue, policy: Policy = NO_POLICY) -> None:
        self.model, self.catalogue, self._policy = model, catalogue, policy
        self._rules = Rules(catalogue, policy)
        self._explainers: dict[Mixer, Explainer] = {}
        self._for_strangers: dict[Mixer, Shortlist] = {}

    def recommend(
        self,
        request: ListRequest,
        history: History = NO_HISTORY,
        customer: int | None = None,
        look_up: LookUp | None = None,
        blend: Blend | None = None,
    ) -> list[Item]:
        """`blend` replaces the model's own."""
        if not (request.products or len(history) or look_up) and customer is None:
            mixer = self.model.mixer(blend or self.model.blends["visitor"], self.catalogue)
            if mixer not in self._for_strangers:
                self._for_strangers[mixer] = self.shortlist(self.query(ListRequest()), blend, STRANGER_DEPTH)
            if (items := self.from_shortlist(self._for_strangers[mixer], request)) is not None:
                return items
        query = self.query(request, history, customer, look_up)
        scores = self.model.score(query, blend)
        page = self._explained(query, scores, self._rules.page(scores.total, query, request))
        return self._items(page, page.why)

    def query(
        self,
        request: ListRequest,
        history: History = NO_HISTORY,
        customer: int | None = None,
        look_up: LookUp | None = None,
    ) -> Query:
        now = max(self.model.now, history.day[-1]) if len(history) else self.model.now
        products = self.catalogue.numbers(request.products)
        return Query(request.wanted, self.catalogue, now, history, products, customer, look_up, self.model.pace)

    def shortlist(self, query: Query, blend: Blend | None = None, depth: int = DEPTH) -> Shortlist:
        """The head of a list, whatever is in stock. It holds for as long as `fingerprint` stays the same."""
        scores = self.model.score(query, blend)
        among = self._rules.without(np.ones(len(self.catalogue), bool), self._rules.barred(query))
        return self._explained(query, scores, self._rules.ranking(scores.total, among, depth))

    def from_shortlist(
        self, shortlist: Shortlist, request: ListRequest, query: Query | None = None
    ) -> list[Item] | None:
        """What `recommend` would give, or None if that reaches past the shortlist.

        `query` is the asker's, if the shortlist was worked out for nobody in particular.
        """
        eligible = self._rules.eligible(request, self._rules.barred(query) if query else None)
        places = self._rules.cut(shortlist.products, eligible, request, whole=len(shortlist.products) < DEPTH)
        return None if places is None else self._items(shortlist, places)

    @cached_property
    def fingerprint(self) -> str:
        """Of all that the order of a list depends on, beside the model and the customer."""
        products = [(each.id, each.name, each.category, each.parent_id) for each in self.catalogue.products]
        return hashlib.sha256(json.dumps([products, self._policy.model_dump()]).encode()).hexdigest()

    def _explained(self, query: Query, scores: Scores, products: Numbers) -> Shortlist:
        if scores.mixer not in self._explainers:
            self._explainers[scores.mixer] = Explainer(scores.mixer.scorers)
        reasons = self._explainers[scores.mixer].explain(query, scores, products)
        if promoted := self._rules.promoted:
            for place, number in enumerate(products.tolist()):
                if number in promoted:
                    reasons[place] = "cold_start", "Our pick"
        return Shortlist(
            products, scores.total[products] / (scores.total.sum() or 1), np.arange(len(products)), reasons
        )

    def _items(self, shortlist: Shortlist, places: Numbers) -> list[Item]:
        ids, labels, (products, shares, why, reasons) = self.catalogue.ids, self.catalogue.labels, shortlist
        rows = zip(products.take(places).tolist(), shares.take(places).tolist(), why.take(places).tolist(), strict=True)
        return [Item(ids[number], labels[number], share, *reasons[place]) for number, share, place in rows]
