"""What a shop serves from. It follows the store and the model's file, so that a change shows in the next list."""

import logging
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np

from merchant_client.artefacts import Ahead, ShopModel
from merchant_client.counters import product_counters
from merchant_client.store import Store
from shared.catalogue import Catalogue
from shared.errors import WouldWaitError
from shared.files import FileVersion, version_of
from shared.packing import UnreadableError
from shared.ranking.blend import Blend
from shared.ranking.model import Model
from shared.ranking.pipeline import Recommender
from shared.ranking.query import Situation
from shared.ranking.scorers import Namesakes, Range, Repeats

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Edition:
    """One model with one state of the catalogue and the rules."""

    trained: ShopModel | None
    recommender: Recommender
    file_version: FileVersion
    catalogue_revision: int
    counted_at: int | None
    """For the behaviour method, whose list for guests changes with every event: the store's revision."""

    @cached_property
    def ahead(self) -> Ahead | None:
        """The lists that were worked out ahead, if they still hold."""
        ahead = self.trained.ahead if self.trained else None
        return ahead if ahead and ahead.fingerprint == self.recommender.fingerprint else None

    @property
    def lacks_lists(self) -> bool:
        return self.trained is not None and self.counted_at is None and self.ahead is None


class Serving:
    def __init__(self, store: Store) -> None:
        self._store, self._file = store, str(store.home / ShopModel.file)
        self._lock = threading.RLock()
        self._trained: ShopModel | None = None
        self._loaded: FileVersion = None
        self._edition: Edition | None = None

    def trained(self) -> ShopModel | None:
        with self._lock:
            if (version := version_of(self._file)) != self._loaded:
                self._loaded = version
                try:
                    self._trained = ShopModel.find(self._store.home)
                except UnreadableError as error:
                    log.warning("%s: `train` makes a new one", error)
            return self._trained

    def edition(self, catalogue_revision: int, wait: bool = True) -> Edition:
        if edition := self._if_current(catalogue_revision):
            return edition
        if not wait:
            raise WouldWaitError
        with self._lock:
            self._edition = self._if_current(revision := self._store.catalogue_revision()) or self._made(revision)
            return self._edition

    def _if_current(self, catalogue_revision: int) -> Edition | None:
        edition = self._edition
        if (
            edition
            and edition.catalogue_revision == catalogue_revision
            and edition.file_version == version_of(self._file)
        ):
            return edition if edition.counted_at is None or edition.counted_at == self._store.revision() else None
        return None

    def _made(self, revision: int) -> Edition:
        trained, counted_at = self.trained(), None
        model = trained.model if trained else _untrained()
        if behaviour := model.scorers.get("behaviour"):
            counted_at, guest_list = self._store.revision(), product_counters(self._store).guest_list()
            model = model.with_scorers(
                model.scorers | {"behaviour": behaviour.model_copy(update={"guest_list": guest_list})}
            )
        recommender = Recommender(model, self._catalogue(revision), self._store.policy())
        return Edition(trained, recommender, self._loaded, revision, counted_at)

    def _catalogue(self, revision: int) -> Catalogue:
        if self._edition is None:
            return self._store.catalogue()
        before = self._edition.recommender.catalogue
        return before if self._edition.catalogue_revision == revision else self._store.catalogue().following(before)


def _untrained() -> Model:
    """What can be said from the live catalogue and the customer's history alone."""
    return Model(
        scorers={
            "range": Range(source="cold_start", reason="From our range"),
            "favourites": Repeats(source="history", reason="Bought before", half_life=180),
            "same_kind": Namesakes(
                source="related", reason="Similar to", sharpness=2, popularity=np.zeros(0, np.float32)
            ),
        },
        blends=dict.fromkeys(get_args(Situation), Blend(weights={"range": 0.01, "favourites": 1, "same_kind": 0.2})),
        now=0,
    )
