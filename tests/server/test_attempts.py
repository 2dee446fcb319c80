from datetime import timedelta

import pytest

from server import attempts
from server.tables import Attempt, Shop, State, now
from shared.errors import UserError
from tests.server.live import check_in, client

DAY = timedelta(days=1)


def started_ago(store, attempt, hours):
    with store.writing() as session:
        session.get_one(Attempt, attempt.id).started_at = now() - timedelta(hours=hours)


def test_an_empty_network_has_no_rounds(coordinator):
    assert not attempts.is_due(coordinator.store, timedelta(0))
    with pytest.raises(UserError, match="no shop has joined"):
        attempts.request(coordinator.store)


def test_waiting_requests_share_a_round_but_not_one_that_has_started(coordinator):
    coordinator.join("first")
    store = coordinator.store
    asked = attempts.request(store)
    assert attempts.is_due(store, DAY)
    assert attempts.request(store).id == asked.id == attempts.start(store).id
    assert attempts.request(store).id != asked.id


@pytest.mark.parametrize(
    ("state", "hours", "due"),
    [(State.DONE, 23, False), (State.DONE, 25, True), (State.FAILED, 0.5, False), (State.FAILED, 2, True)],
)
def test_the_schedule_tries_again_sooner_after_a_failure(coordinator, state, hours, due):
    coordinator.join("first")
    store = coordinator.store
    assert not attempts.is_due(store, DAY)
    assert attempts.is_due(store, timedelta(0))
    attempt = attempts.start(store)
    attempts.finish(store, attempt.id, state=state)
    started_ago(store, attempt, hours)
    assert attempts.is_due(store, DAY) is due


def test_only_shops_that_held_a_place_and_the_key_are_called(coordinator):
    first, waiting = coordinator.join("first"), coordinator.join("waiting")
    attempt = attempts.start(coordinator.store)
    late = coordinator.join("late")
    assert [notice.round for notice in check_in(waiting, first)] == [None, attempt.id]
    check_in(waiting, late)
    assert [notice.round for notice in check_in(waiting, late)] == [attempt.id, None]
    attempts.fail(coordinator.store, "a test")
    following = attempts.start(coordinator.store)
    assert [notice.round for notice in check_in(first, first)] == [None, following.id]


def test_following_stops_when_the_coordinator_has(coordinator):
    coordinator.join("first")
    with pytest.raises(UserError, match="coordinator stopped"):
        attempts.follow(coordinator.store, attempts.request(coordinator.store), print)


def test_once_the_call_is_over_only_an_agent_that_is_still_answering_stays_in_the_round(coordinator):
    agent = client(coordinator.join("first"))
    attempt = attempts.start(coordinator.store)
    assert agent.check_in().round == attempt.id
    attempts.seat(coordinator.store, attempt.id, {2**64 - 1: "first"})
    assert attempts.wait_until_seated(coordinator.store, attempt.id) == {2**64 - 1: "first"}
    assert [agent.check_in(claim).round for claim in (attempt.id, None, None)] == [attempt.id, None, None]
    assert coordinator.store.shops()[0].called_to is None


def test_a_round_is_brought_forward_for_a_shop_that_is_online_only_by_day(coordinator):
    store, shop = coordinator.store, coordinator.join("by day")
    with store.writing() as session:
        session.get_one(Shop, 1).sqlmodel_update({"joined_at": now() - 3 * DAY, "seen_at": now() - DAY / 2})
    night = attempts.start(store)
    attempts.finish(store, night.id)
    started_ago(store, night, 7)
    assert not attempts.is_due(store, DAY)
    check_in(shop)
    started_ago(store, night, 5)
    assert not attempts.is_due(store, DAY)
    started_ago(store, night, 7)
    assert attempts.is_due(store, DAY)
    morning = attempts.start(store)
    assert check_in(shop)[0].round == morning.id
    attempts.finish(store, morning.id)
    started_ago(store, morning, 7)
    assert not attempts.is_due(store, DAY)
