"""A shop's side of a round: one handler for each step."""

import logging
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from merchant_client import training
from merchant_client.artefacts import PairSums, RoundResults, Stored
from merchant_client.contribution import Contribution, shareable
from merchant_client.cut_offs import CutOffs, used_up_pair_sums
from merchant_client.data import ShopData
from merchant_client.network.link import Link
from merchant_client.season import Cohorts
from merchant_client.store import Store
from merchant_client.store.customers import opted_out
from merchant_client.storefront import storefront
from shared.catalogue import Catalogue
from shared.federation import steps
from shared.federation.member import Arrays, Member
from shared.federation.protocol import RefusedError
from shared.federation.taste_table import TasteTable
from shared.packing import UnreadableError

R = TypeVar("R")
S = TypeVar("S", bound=Stored)

log = logging.getLogger(__name__)


class Participant:
    """`method` and `seed` are for the training that ends the round."""

    def __init__(self, store: Store, link: Link, member: Member, method: str | None = None, seed: int = 0) -> None:
        self._store, self._link, self._name, self._method, self._seed = store, link, member.name, method, seed
        self._entropy = member.noise_entropy
        self._contribution: Contribution | None = None
        self._own_part: TasteTable | None = None
        member.answers(steps.Census, self._census)
        member.contributes(steps.Headcount, self._if_safe(lambda contribution, _: contribution.headcount()))
        member.contributes(steps.Shard, self._if_safe(Contribution.shard))
        member.contributes(steps.Sales, self._if_safe(self._sales), self._count_sales_sum)
        member.contributes(steps.Pairs, self._if_safe(self._pairs), self._count_pair_sum)
        member.contributes(steps.Tastes, self._if_safe(self._tastes))
        member.answers(steps.Publish, self._publish)

    def _census(self, _: steps.Census) -> Catalogue:
        data, cut_offs = self._shareable(training.load(self._store))
        cohorts = self._kept(Cohorts)
        self._contribution, self._own_part = Contribution(data, self._seed, cut_offs.sums, cohorts, self._entropy), None
        return data.catalogue

    def _shareable(self, data: ShopData) -> tuple[ShopData, CutOffs]:
        data = shareable(data)
        cut_offs = self._cut_offs().advanced(data)
        cut_offs.keep(self._store.home)
        return cut_offs.priced(data), cut_offs

    def _if_safe(self, handler: Callable[[Contribution, R], Arrays | None]) -> Callable[[R], Arrays | None]:
        """A shop with too few customers to hide any of them among abstains from every sum."""

        def guarded(request: R) -> Arrays | None:
            if self._contribution is None:
                raise RefusedError("out_of_turn")
            return handler(self._contribution, request) if self._contribution.is_safe else None

        return guarded

    def _sales(self, contribution: Contribution, request: steps.Sales) -> Arrays | None:
        may_enter = contribution.sales_are_safe and self._cut_offs().sales_sums < steps.MAX_SALES_SUMS
        return contribution.sales(request) if may_enter else None

    def _count_sales_sum(self, _: steps.Sales) -> None:
        cut_offs = self._cut_offs()
        cut_offs.model_copy(update={"sales_sums": cut_offs.sales_sums + 1}).keep(self._store.home)

    def _pairs(self, contribution: Contribution, request: steps.Pairs) -> Arrays | None:
        if not contribution.sales_are_safe:
            return None
        latest = sorted([*self._pair_sums().until, *[-np.inf] * steps.MAX_PAIR_SUMS], reverse=True)
        return contribution.pairs(request, latest[steps.MAX_PAIR_SUMS - 1], latest[0])

    def _count_pair_sum(self, _: steps.Pairs) -> None:
        assert self._contribution
        PairSums(until=[*self._pair_sums().until, self._contribution.cut_off.day]).keep(self._store.home)

    def _pair_sums(self) -> PairSums:
        return self._kept(PairSums, used_up_pair_sums()) or PairSums()

    def _cut_offs(self) -> CutOffs:
        return self._kept(CutOffs) or CutOffs()

    def _kept(self, kind: type[S], if_damaged: S | None = None) -> S | None:
        """A damaged file would otherwise keep the shop out of every later round."""
        try:
            return kind.find(self._store.home)
        except UnreadableError as error:
            log.warning("%s: going on without it", error)
            if if_damaged:
                if_damaged.keep(self._store.home)
            return if_damaged

    def _tastes(self, contribution: Contribution, request: steps.Tastes) -> Arrays:
        identities = self._store.identities(self._link.field)
        customers = [customer for customer in contribution.lesson.customers.tolist() if customer in identities]
        arrays = contribution.tastes(
            request, self._link.customer_tokens({each: identities[each] for each in customers})
        )
        assert contribution.cohorts
        contribution.cohorts.keep(self._store.home)
        self._own_part = TasteTable(salt=request.salt, cells=arrays["table"])
        return arrays

    def _publish(self, request: steps.Publish) -> steps.Storefront:
        self._keep_results(request)
        trained, data, network = training.run(self._store, self._method, self._seed)
        blends = trained.model.blends
        del trained  # a large shop needs the room
        public, cut_offs = self._shareable(data)
        return storefront(public, network, blends, self._store.policy(), cut_offs)

    def _keep_results(self, request: steps.Publish) -> None:
        """And the tokens with which training will read the table, for the latest customers too."""
        elsewhere = request.table
        if elsewhere and self._name in request.contributors:
            if self._own_part is None or self._own_part.salt != elsewhere.salt:
                raise RefusedError("out_of_turn")
            elsewhere = elsewhere.without(self._own_part)
        self._contribution = self._own_part = None
        if elsewhere:
            with self._store.reading() as db:
                refusing = opted_out(db)
            identities = self._store.identities(self._link.field)
            self._link.customer_tokens({who: name for who, name in identities.items() if who not in refusing})
        RoundResults(round=request.round, commons=request.commons, elsewhere=elsewhere).keep(self._store.home)
