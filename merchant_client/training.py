"""From the store to the model that the agent serves."""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from filelock import FileLock
from threadpoolctl import ThreadpoolController

from merchant_client.artefacts import RoundResults, ShopModel
from merchant_client.blend.keeping import LearntBlends, current_blends
from merchant_client.blend.learning import learn_blends
from merchant_client.blend.priors import of_method
from merchant_client.data import ShopData
from merchant_client.models import fit_rater, fit_signals
from merchant_client.models.lesson import ALONE, Lesson, Network
from merchant_client.reviews.reading import read
from merchant_client.store import Store, dataset
from shared.files import delete_drafts
from shared.ranking.blend import Blend
from shared.ranking.model import Model
from shared.ranking.query import Situation


class Training(NamedTuple):
    trained: ShopModel
    data: ShopData
    network: Network


def load(store: Store) -> ShopData:
    """The store's data, with its reviews read."""
    return read(dataset.load(store), store.home, store.settings().language_model)


def fit(
    data: ShopData,
    network: Network = ALONE,
    method: str | None = None,
    seed: int = 0,
    learn: Callable[[ShopData, Network, int], dict[Situation, Blend]] = learn_blends,
) -> Model:
    """Learn the blends on the latest days, then fit the signals that they use on everything."""
    with _thread_pools().limit(limits=1):  # the matrices are small, and the agent is serving meanwhile
        blends = of_method(method) if method else learn(data, network, seed)
        signals = (name for blend in blends.values() for name in blend.signals)
        lesson = Lesson(data, network, seed)
        return Model(
            scorers=fit_signals(lesson, signals) | fit_rater(lesson, method),
            blends=blends,
            now=data.now,
            pace=data.pace,
        )


def train(store: Store, method: str | None = None, seed: int = 0) -> ShopModel:
    """Train with what the latest round gave, and switch the model in. It asks the network for nothing."""
    return run(store, method, seed).trained


def run(store: Store, method: str | None = None, seed: int = 0) -> Training:
    """`train`, for a caller that goes on to use what it read."""
    with _lock(store):
        delete_drafts(store.home / ShopModel.file)  # they may hold a customer who has been forgotten
        revision, data, results = store.revision(), load(store), RoundResults.find(store.home)
        network = network_of(store, data, results)
        trained = ShopModel(
            model=fit(data, network, method, seed, partial(current_blends, store, revision)),
            elsewhere=results.elsewhere if results else None,
            round=results.round if results else None,
            revision=revision,
            timestamp=time.time(),
        )
        trained.keep(store.home)
    return Training(trained, data, network)


def network_of(store: Store, data: ShopData, results: RoundResults | None) -> Network:
    if results is None:
        return ALONE
    if results.elsewhere is None:
        return Network(results.commons)
    with store.reading() as db:
        rows = db.execute("SELECT customer, token FROM slot_token WHERE customer NOT NULL ORDER BY rowid")
        tokens = {customer: token for customer, token in rows if customer not in data.opted_out}
    tastes, known = results.elsewhere.read(list(tokens.values()))
    return Network(
        results.commons, {who: taste for who, taste, found in zip(tokens, tastes, known, strict=True) if found}
    )


def forget_network(store: Store) -> None:
    """Delete all that a network gave. The record of pair sums stays, since it limits future ones."""
    with _lock(store):
        joined = (store.home / RoundResults.file).exists()
        for file in (LearntBlends.file, RoundResults.file) if joined else ():
            (store.home / file).unlink(missing_ok=True)
    if joined:
        train(store)


def _lock(store: Store) -> FileLock:
    return FileLock(store.home / "training.lock")


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding them takes longer than training a small shop."""
    return ThreadpoolController()
