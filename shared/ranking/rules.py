"""Which products a list may show. Every list passes through here."""

import numpy as np

from shared.catalogue import Catalogue
from shared.packing import Flags
from shared.ranking.history import Action
from shared.ranking.policy import Policy
from shared.ranking.query import Query
from shared.ranking.request import ListRequest
from shared.ranking.sparse import Numbers, Vector, best


def ruled_out(query: Query, repeats: bool = True) -> Numbers:
    """What is in the basket, what the customer disliked and, for discovery, what they have already had."""
    if not len(action := query.history.action):
        return query.products
    barred = action == Action.DISLIKE.value
    if query.kind == "discover" or not repeats:
        barred |= action <= Action.REVIEW.value
    return np.concatenate([query.products, query.history.product[barred]])


class Rules:
    def __init__(self, catalogue: Catalogue, policy: Policy) -> None:
        self._catalogue, self._policy = catalogue, policy
        products, hidden = catalogue.products, {category.casefold() for category in policy.hidden_categories}
        self._shown = np.array([each.available and each.category.casefold() not in hidden for each in products], bool)
        self._shown[catalogue.numbers(policy.hidden)] = False
        self._pins = catalogue.numbers(dict.fromkeys(policy.pins))
        self._pinned = np.isin(np.arange(len(products)), self._pins)
        self._boosts = np.ones(len(products), np.float32)
        for id_, boost in policy.boosts.items():
            self._boosts[catalogue.numbers([id_])] = boost
        self.promoted = {*self._pins.tolist(), *np.flatnonzero(self._boosts >= 2).tolist()}
        """Products that owe more to the merchant than to any signal."""
        self._price = np.array([product.price for product in products], float)
        self._categories: dict[str, int] = {}
        self._category = _numbered([product.category.casefold() for product in products], self._categories)
        self._family = _numbered([product.parent_id or product.id for product in products], {})
        self._has_variants = len(np.unique(self._family)) < len(products)

    def page(self, scores: Vector, query: Query, request: ListRequest) -> Numbers:
        """Exactly min(n, what is left) distinct products, cut from one order that no page's size can change."""
        eligible, depth = self.eligible(request, self.barred(query)), request.offset + request.n
        left = np.count_nonzero(eligible)
        while True:
            ranked = self.ranking(scores, eligible, depth)
            if (places := self.cut(ranked, eligible, request, whole=len(ranked) == left)) is not None:
                return ranked[places]
            depth *= 8

    def ranking(self, scores: Vector, among: Flags, depth: int) -> Numbers:
        """The first of these products, in the order that pins, boosts and scores give."""
        merits = scores * self._boosts if self._policy.boosts else scores.copy()
        if len(self._pins):
            merits[self._pins] = (merits.max(initial=0) + 1) * np.arange(len(self._pins) + 1, 1, -1)
        merits[~among] = -np.inf
        ranked = best(merits, depth)
        return ranked[among.take(ranked)]

    def cut(self, ranked: Numbers, eligible: Flags, request: ListRequest, whole: bool) -> Numbers | None:
        """Where the page's products are in a ranking. None if that may depend on products further down."""
        (places,) = eligible.take(ranked).nonzero()
        if self._has_variants:
            places = places[_earlier_of_its_kind(self._family[ranked[places]]) == 0]
        settled, end = len(places), request.offset + request.n
        if cap := self._policy.category_cap:  # a category's surplus waits until every other has had its turn
            categories = self._category[ranked[places]]
            turn = _earlier_of_its_kind(categories) // cap
            turn[self._pinned[ranked[places]] | (categories == self._categories.get("", -1))] = 0
            places, settled = places[turn.argsort(kind="stable")], len(turn) - int(np.count_nonzero(turn))
        return places[request.offset : end] if whole or settled >= end else None

    def barred(self, query: Query) -> Numbers:
        return ruled_out(query, self._policy.repeats)

    def without(self, among: Flags, barred: Numbers) -> Flags:
        """Those that are neither one of `barred` nor a variant of one."""
        if self._has_variants:
            spared = np.ones(len(among), bool)
            spared[self._family[barred]] = False
            return among & spared.take(self._family)
        left = among.copy()
        left[barred] = False
        return left

    def eligible(self, request: ListRequest, barred: Numbers | None = None) -> Flags:
        eligible = self._shown if barred is None else self.without(self._shown, barred)
        if request.exclude:
            eligible = eligible.copy()
            eligible[self._catalogue.numbers(request.exclude)] = False
        if request.category is not None:
            eligible = eligible & (self._category == self._categories.get(request.category.strip().casefold(), -1))
        if request.min_price is not None:
            eligible = eligible & (self._price >= request.min_price)
        if request.max_price is not None:
            eligible = eligible & (self._price <= request.max_price)
        return eligible


def _numbered(labels: list[str], numbers: dict[str, int]) -> Numbers:
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.intp)


def _earlier_of_its_kind(kinds: Numbers) -> Numbers:
    """For each entry, how many before it are the same.

    >>> _earlier_of_its_kind(np.array([7, 3, 7, 7])).tolist()
    [0, 0, 1, 2]
    """
    order = np.argsort(kinds, kind="stable")
    counts = np.empty(len(kinds), np.intp)
    counts[order] = np.arange(len(kinds)) - np.searchsorted(kinds[order], kinds[order])
    return counts
