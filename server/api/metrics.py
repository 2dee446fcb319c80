"""The network's figures for Prometheus. None of them names a shop."""

from collections.abc import Iterator
from contextlib import suppress

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from server import attempts, published
from server.status import is_online
from server.store import Store
from server.tables import State
from shared.errors import UserError


class NetworkMetrics(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[GaugeMetricFamily]:
        snapshot = published.serving(self._store.home).current()
        number = snapshot.number if snapshot else 0
        yield GaugeMetricFamily("highstreet_snapshot_round", "The round that this process serves; 0 for none", number)
        recorded = []
        with suppress(UserError):
            recorded = list(self._from_database())
        yield GaugeMetricFamily("highstreet_database_up", "Whether the database answers", bool(recorded))
        yield from recorded

    def _from_database(self) -> Iterator[GaugeMetricFamily]:
        shops = self._store.shops()
        yield GaugeMetricFamily("highstreet_shops", "Shops in the network", len(shops))
        yield GaugeMetricFamily("highstreet_shops_online", "Shops whose agent checks in", sum(map(is_online, shops)))
        ended = GaugeMetricFamily("highstreet_round_ended_seconds", "When the latest round ended", labels=["state"])
        took = GaugeMetricFamily("highstreet_round_seconds", "How long the latest round took", labels=["state"])
        with self._store.reading() as session:
            troubles = attempts.troubles(session)
            for state in (State.DONE, State.FAILED):
                if (attempt := attempts.latest(session, state)) and attempt.started_at and attempt.ended_at:
                    ended.add_metric([state], attempt.ended_at.timestamp())
                    took.add_metric([state], (attempt.ended_at - attempt.started_at).total_seconds())
        yield from (ended, took)
        left_out = sum(is_online(shop) and shop.handle in troubles for shop in shops)
        yield GaugeMetricFamily("highstreet_shops_left_out", "Online shops that the latest round left out", left_out)
